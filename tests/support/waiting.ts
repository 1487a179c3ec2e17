import { setTimeout as delay } from "node:timers/promises";
import { PROC } from "./system.ts";

/** Polls until `look` gives something truthy, and returns that. A slow look, which starts a program, is made less often. */
export async function until<T>(what: string, look: () => T | Promise<T>, limitMs = 30_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline;) {
    const started = Date.now();
    const seen = await look();
    if (seen) return seen;
    await delay(20 + Math.min(2 * (Date.now() - started), 150));
  }
  throw new Error(`Gave up waiting until ${what}.`);
}

/** A process that has ended but was not collected yet counts as gone, once its other threads (`l`) have too. */
export function isAlive(pid: number) {
  return /^[^Z]|l/.test(stateOf(pid));
}

/** Empty if there is no such process. Polls call this, and starting ps costs a hundred times as much as /proc. */
function stateOf(pid: number) {
  if (Deno.build.os !== "linux") {
    const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync();
    return new TextDecoder().decode(stdout).trim();
  }
  try {
    const stat = Deno.readTextFileSync(`${PROC}/${pid}/stat`);
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] + (Number(fields[17]) > 1 ? "l" : "");
  } catch {
    return "";
  }
}

export function untilGone(...pids: number[]) {
  return until(`processes ${pids} have ended`, () => !pids.some(isAlive));
}

export function signal(pid: number, name: Deno.Signal) {
  try {
    Deno.kill(pid, name);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}
