// Finds out when a host for which tasks wait is back. One connection stands for all of that host's tasks.

import { orAfter } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import type { Runner } from "../../runner/runner.ts";
import { markHostBack } from "../../store/host_waits.ts";
import type { Journal } from "../../store/journal.ts";
import type { UnstartedTask } from "../../store/queue.ts";

const PROBE_SECONDS = 60;

/** The pause before the next probe of a host that has been away for so long. */
export function probePauseMs(awaySeconds: number): number {
  return Math.min(60, Math.max(1, awaySeconds / 4)) * 1000;
}

/** Why no connection to the host could be made, if none could. */
export async function connectionError(
  host: string,
  runner: Runner,
  secretVariables: readonly string[],
  signal: AbortSignal,
): Promise<HailError | undefined> {
  const ending = await runner.signIn(host, secretVariables, signal);
  if (ending.kind === "stopped") {
    return new HailError("temporary", ending.stderr || `${host} did not answer.`);
  }
  return ending.kind === "not_started" ? ending.error : undefined;
}

export class HostProbes {
  /** The hosts that are being probed. */
  readonly #busy = new Map<string, Promise<void>>();
  readonly #closed = new AbortController();
  /** When each host is next due, by `performance.now`. */
  readonly #due = new Map<string, number>();

  constructor(private readonly journal: Journal, private readonly onEnd: () => void = () => {}) {}

  /** Probes the host for which the task waits, if that is due. Returns when to call again, unless `onEnd` comes first. */
  look(task: UnstartedTask, openRunner: () => Runner, secretVariables: readonly string[]): number {
    const host = task.host!;
    if (this.#busy.has(host)) return Infinity;
    const due = this.#due.get(host) ?? 0;
    if (performance.now() < due) return due;
    const probing = this.#probe(host, openRunner(), secretVariables).catch(() => {}).then(() => {
      this.#due.set(host, performance.now() + probePauseMs(this.journal.clock.now() - task.awaySince!));
      this.#busy.delete(host);
      this.onEnd();
    });
    this.#busy.set(host, probing);
    return Infinity;
  }

  /** An error that waiting cannot cure also ends the wait, so that each task meets it and fails. */
  async #probe(host: string, runner: Runner, secretVariables: readonly string[]): Promise<void> {
    const { signal } = this.#closed;
    const error = await connectionError(host, runner, secretVariables, orAfter(signal, PROBE_SECONDS))
      .catch(() => undefined).finally(() => runner.close());
    if (error?.kind !== "temporary") markHostBack(this.journal, host);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all(this.#busy.values());
  }
}
