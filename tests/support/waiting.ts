import { setTimeout as delay } from "node:timers/promises";

/** Polls until `look` gives something truthy, and returns that. */
export async function until<T>(what: string, look: () => T | Promise<T>, limitMs = 30_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await delay(20)) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`Gave up waiting until ${what}.`);
}

/** A process that has ended but was not collected yet counts as gone. */
export function isAlive(pid: number) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync();
  return /^[^Z]/.test(new TextDecoder().decode(stdout).trim());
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
