import { globSync } from "node:fs";
import type { Machine } from "./machine.ts";

export const LINES = Array.from({ length: 2500 }, (_, i) => `${`row ${i} `.padEnd(76, ".")} é\n`);
export const promptFiles = ({ root }: Machine) => globSync(`${root}/tmp/hail-prompt-*`);
