import { rethrowIfDropped } from "../base/errors.ts";

/** The ids of the processes above this one, or above `start`, the nearest first. Undefined where `ps` cannot say, as on Windows. */
export function ancestorProcesses(start = Deno.pid): ReadonlySet<number> | undefined {
  try {
    const args = ["-A", "-o", "pid=", "-o", "ppid="];
    const { success, stdout } = new Deno.Command("ps", { args, stderr: "null" }).outputSync();
    const rows = new TextDecoder().decode(stdout).matchAll(/(\d+) +(\d+)/g);
    const parents = new Map(rows.map(([, pid, parent]) => [Number(pid), Number(parent)]));
    if (!success || !parents.has(start)) return undefined;
    const ancestors = new Set<number>();
    for (let pid = parents.get(start); pid && !ancestors.has(pid); pid = parents.get(pid)) {
      ancestors.add(pid);
    }
    return ancestors;
  } catch (error) {
    rethrowIfDropped(error);
    return undefined;
  }
}

/** Sends no signal. Another user's process exists too. */
export function processExists(pid: number): boolean {
  try {
    Deno.kill(pid, 0);
    return true;
  } catch (error) {
    rethrowIfDropped(error);
    return !(error instanceof Deno.errors.NotFound);
  }
}
