import type { Machine } from "./machine.ts";

export const CLAUDE = { preset: "claude" };
export const ask = (machine: Machine, ...words: string[]) => machine.ok(["fake", ...words, "--thread=t1"]);

/** The sessions that the calls ran in, numbered in order of first use. */
export function sessionsUsed(machine: Machine) {
  const ids = machine.lines("sessions");
  return ids.map((id) => [...new Set(ids)].indexOf(id) + 1);
}
