import { isLocked } from "../../src/base/files.ts";
import type { Machine } from "./machine.ts";

export const send = async (machine: Machine, ...args: string[]) => (await machine.json(["send", ...args]))[0];
export const statuses = async (machine: Machine) =>
  (await machine.json(["tasks", "-n", "1000"])).map(({ status }) => status);

/** The living workers, and the keeper of the queue. */
export function hailProcesses(machine: Machine) {
  const folder = machine.path(".hail/running");
  return [...Deno.readDirSync(folder)].filter(({ name }) => isLocked(`${folder}/${name}`))
    .map(({ name }) => parseInt(name));
}
