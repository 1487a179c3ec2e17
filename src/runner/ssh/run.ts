import { pause } from "../../base/async.ts";
import type { Ending, Job, Remote, RunOptions } from "../job.ts";
import type { SpawnContext } from "../spawn_context.ts";
import type { SshFailure } from "./failure.ts";
import { runPinned, signInOnly } from "./pinned.ts";
import { controlSocket } from "./shared_connection.ts";
import { runSupervised } from "./supervised.ts";

/** Connects again only after a failure that proves that nothing ran. */
export async function withRetries(
  connect: () => Promise<Ending | SshFailure>,
  signal: AbortSignal,
): Promise<Ending> {
  for (let attempt = 1;; attempt++) {
    const result = await connect();
    if ("kind" in result) return result;
    const { error, isProven, attempts } = result;
    if (!isProven || attempt >= attempts) return { kind: "not_started", error, isProven };
    // Spread at random, so that calls that were turned away together do not come back together.
    await pause(attempt * (250 + 500 * Math.random()), signal);
    if (signal.aborted) return { kind: "stopped", isConfirmed: true, stderr: error.message };
  }
}

export function runOverSsh(
  job: Job,
  remote: Remote,
  options: RunOptions,
  context: SpawnContext,
): Promise<Ending> {
  const target = { host: remote.host, socket: controlSocket(remote, context.environment) };
  const run = remote.isPinned ? runPinned : runSupervised;
  return withRetries(() => run(job, target, options, context), options.signal);
}

export function signIn(host: string, signal: AbortSignal, context: SpawnContext): Promise<Ending> {
  return withRetries(() => signInOnly(host, signal, context), signal);
}
