import type { Clock } from "../base/clock.ts";
import { rethrowIfDropped } from "../base/errors.ts";

/** Empty if the program fails. */
function outputOf(program: string, args: string[], env?: Record<string, string>): string {
  const { success, stdout } = new Deno.Command(program, { args, env, stderr: "null" }).outputSync();
  return success ? new TextDecoder().decode(stdout) : "";
}

/** The ids of the processes above this one, or above `start`, the nearest first. Undefined where `ps` cannot say, as on Windows. */
export function ancestorProcesses(start = Deno.pid): ReadonlySet<number> | undefined {
  try {
    const rows = outputOf("ps", ["-A", "-o", "pid=", "-o", "ppid="]).matchAll(/(\d+) +(\d+)/g);
    const parents = new Map(rows.map(([, pid, parent]) => [Number(pid), Number(parent)]));
    if (!parents.has(start)) return undefined;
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

/** The times between which a process began, in Unix seconds. */
export interface ProcessStart {
  readonly earliest: number;
  readonly latest: number;
}

/** Linux counts a process's start and its own uptime in hundredths of a second. Deno may not read /proc itself. */
function startByProc(pid: number, clock: Clock): ProcessStart {
  const before = clock.now();
  const text = outputOf("cat", ["/proc/uptime", `/proc/${pid}/stat`]);
  const ticks = Number(text.slice(text.lastIndexOf(")") + 2).split(" ")[19]);
  const age = parseFloat(text) - ticks / 100;
  return { earliest: before - age - 0.01, latest: clock.now() - age + 0.01 };
}

/** `ps` gives whole seconds. */
function startByPs(pid: number): ProcessStart {
  const date = outputOf("ps", ["-o", "lstart=", "-p", String(pid)], { LC_ALL: "C", TZ: "UTC" });
  const start = Date.parse(`${date.trim()} UTC`) / 1000;
  return { earliest: start, latest: start + 1 };
}

/** Undefined if the process has gone, or the system cannot say. */
export function processStart(pid: number, clock: Clock, os = Deno.build.os): ProcessStart | undefined {
  try {
    const start = os === "linux" ? startByProc(pid, clock) : startByPs(pid);
    return Number.isFinite(start.earliest) ? start : undefined;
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
