import { settlesBefore, settlesWithin } from "../base/async.ts";
import { asHailError, HailError } from "../base/errors.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Ending, RunOptions } from "../runner/job.ts";
import type { Runner } from "../runner/runner.ts";
import { reachAnsweringDaemon, reachDaemon } from "./client.ts";
import type { DaemonMessage, DaemonRequest, LiveAskResult } from "./protocol.ts";

const STOP_LIMIT_MS = 5000;

function endingOf(last: LiveAskResult, { signal, onOutput }: RunOptions): Ending {
  if ("error" in last) {
    return { kind: "not_started", error: new HailError(last.kind, last.error), isProven: last.isProven };
  }
  const { problem } = last;
  onOutput(JSON.stringify(last));
  if (problem !== undefined && signal.aborted) return { kind: "stopped", isConfirmed: true, stderr: "" };
  return { kind: "exited", code: problem === undefined ? 0 : 1, stderr: problem ?? "" };
}

/**
 * Puts a prompt to a live session, at most once. The daemon says where the transcript stands before it sends the
 * prompt, so after its restart the wait goes on from there. It stops the turn if this process goes.
 * The output is the daemon's messages, for a `LiveReader`.
 */
export async function runLiveTurn(
  prompt: Omit<Extract<DaemonRequest, { op: "live_ask" }>, "op" | "request" | "after">,
  options: RunOptions,
  runner: Runner,
): Promise<Ending> {
  const { signal } = options;
  const last = Promise.withResolvers<LiveAskResult>();
  const request = randomHex(16);
  let after: number | undefined;
  const onMessage = (message: DaemonMessage): void => {
    if ("after" in message) after = message.after;
    if ("need" in message) options.onWaiting?.(message.need !== "");
    if ("step" in message || "draft" in message || "need" in message) {
      options.onOutput(JSON.stringify(message));
    }
    if ("reply" in message || "error" in message) last.resolve(message);
  };
  while (!signal.aborted) {
    const reach = after === undefined ? reachAnsweringDaemon : reachDaemon;
    const connection = await reach(runner.environment, runner, onMessage, signal).catch(asHailError);
    if (connection instanceof HailError) {
      if (signal.aborted) break;
      return { kind: "not_started", error: connection, isProven: after === undefined };
    }
    connection.send({ op: "live_ask", ...prompt, request, after });
    const over = Promise.race([last.promise, connection.closed]);
    if (!await settlesBefore(over, signal)) connection.send({ op: "live_stop" });
    const message = await settlesWithin(over, STOP_LIMIT_MS) ? await over : undefined;
    connection.close();
    if (message) return endingOf(message, options);
  }
  return { kind: "stopped", isConfirmed: false, stderr: "" };
}
