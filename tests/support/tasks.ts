import type { Machine } from "./machine.ts";

export const send = async (machine: Machine, ...args: string[]) => (await machine.json(["send", ...args]))[0];
export const statuses = async (machine: Machine) =>
  (await machine.json(["tasks", "-n", "1000"])).map(({ status }) => status);
