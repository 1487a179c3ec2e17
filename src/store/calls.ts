import { type Cutoff, CutoffError, cutoffOf, HailError } from "../base/errors.ts";
import { maskCutSecret, withoutCutSecret } from "../base/text/mask_secrets.ts";
import type { Usage } from "../base/usage.ts";
import { auditCall, HAIL_ITSELF } from "./audit.ts";
import { dropSession, keepSession, type KeptSession, type SessionKey } from "./conversations.ts";
import { type Journal, SHORT_WAIT_MS } from "./journal.ts";
import { addMessage, type Masked, masked, type Message } from "./messages.ts";
import { addToOutbox } from "./outbox.ts";
import { dropPending, readPending } from "./pending.ts";

/** Longer than the slowest ending: that of an agent behind a dead SSH connection. */
export const ENDING_LIMIT_SECONDS = 12;

export const CANCELLED = "the task was cancelled.";

export function stoppedNotice(thread: string): string {
  return `thread ${thread} was stopped.`;
}

export type CallState = "queued" | "running" | "ended";

/**
 * How a call ended. `refused` is a guard's refusal, and `not_started` any other failure in which the message never
 * reached the agent. `cancelled` is by its task, `stopped` by its thread, and `interrupted` by anything else outside
 * the agent, such as Ctrl-C. `unknown` is a call without a reply from a journal that did not record why.
 */
export type CallOutcome =
  | "answered"
  | "failed"
  | "not_started"
  | "refused"
  | "interrupted"
  | "unknown"
  | Cutoff;

/** Whether somebody ended the call, which did not fail by itself. */
export function wasEndedByOthers(outcome: CallOutcome | null | undefined): boolean {
  return outcome === "cancelled" || outcome === "stopped" || outcome === "interrupted";
}

/** Whether the agent got the message, and failed at it. */
export function hasAgentFailed(outcome: CallOutcome | null): boolean {
  return outcome === "failed" || outcome === "timed_out" || outcome === "limited";
}

export interface CallEnd {
  readonly outcome: CallOutcome;
  /** The reply or error that the thread shows. */
  readonly text: Masked;
  /** For a call without a whole answer: why, and what the agent had said. */
  readonly reason?: Masked;
  readonly partialReply?: Masked;
}

/** The end of a call whose agent replied. With a `problem`, the reply is an error or is not whole. */
export function endWithReply(reply: string, problem: string | undefined): CallEnd {
  if (problem === undefined) return { outcome: "answered", text: masked(reply) };
  const [reason, partialReply] = [masked(problem), masked(maskCutSecret(reply))];
  return { outcome: "failed", text: withProblem(partialReply, reason) as Masked, reason, partialReply };
}

/** The end of a call that failed with `error`. `hasReachedAgent` is false only where that is certain. */
export function endWithError(error: HailError, hasReachedAgent: boolean, partial = ""): CallEnd {
  const isByOthers = error.kind === "interrupted" || error.kind === "refused";
  const outcome = isByOthers || hasReachedAgent
    ? cutoffOf(error) ?? (isByOthers ? "interrupted" : "failed")
    : "not_started";
  const [reason, partialReply] = [masked(error.message), masked(maskCutSecret(partial))];
  return { outcome, text: withPartial(reason, partialReply) as Masked, reason, partialReply };
}

/** Names a call's pending files. Its number alone may be another call's in a journal that was put back from a copy. */
export function callName(journal: Journal, askId: number): string | undefined {
  const ask = journal.get<{ ts: number }>("SELECT ts FROM messages WHERE id = ?", askId);
  return ask && `${askId}-${Math.round(ask.ts * 1000)}`;
}

/** All that is recorded of a call that has ended. */
export interface CallResult extends CallEnd {
  readonly used?: Usage & { readonly seconds?: number };
  readonly sessionKey?: SessionKey;
  readonly session?: KeptSession;
}

/** Records how a call ended. Only the first end counts. */
export function endCall(journal: Journal, askId: number, result: CallResult): void {
  const { outcome, text, reason = "", partialReply = "", used = {}, sessionKey, session } = result;
  journal.transaction(() => {
    const ask = journal.get<Omit<Message, "text"> & { isMirrored: number }>(
      `SELECT thread, hop, sender, recipient, mode, is_mirrored AS isMirrored
       FROM calls JOIN messages ON id = ask WHERE ask = ? AND state != 'ended'`,
      askId,
    );
    if (!ask) return;
    const kind = outcome === "answered" ? "reply" : "error";
    const message = addMessage(journal, { ...ask, sender: ask.recipient, recipient: ask.sender, kind, text });
    const heading = `${kind === "reply" ? "💬" : "⚠️"} ${ask.recipient} → ${ask.sender}`;
    if (ask.isMirrored) addToOutbox(journal, { thread: ask.thread, heading, content: message });
    const event = kind === "reply" ? "completed" : wasEndedByOthers(outcome) ? "cancelled" : "failed";
    auditCall(journal, event, HAIL_ITSELF, askId);
    journal.run(
      `UPDATE calls SET state = 'ended', outcome = ?, end_message = ?, reason = ?, partial_reply = ?, partial = '',
       seconds = ?, input_tokens = ?, output_tokens = ?, cost = ? WHERE ask = ?`,
      outcome,
      message,
      reason,
      partialReply,
      used.seconds ?? null,
      used.inputTokens ?? null,
      used.outputTokens ?? null,
      used.cost ?? null,
      askId,
    );
    if (sessionKey) dropSession(journal, sessionKey, askId);
    if (sessionKey && session) keepSession(journal, sessionKey, session);
  });
}

/** Keeps the reply so far, so that it outlives this process. */
export function savePartial(journal: Journal, askId: number, partial: string): void {
  const text = masked(withoutCutSecret(partial));
  journal.run("UPDATE calls SET partial = ? WHERE ask = ? AND state != 'ended'", text, askId);
}

/** The text of an `error` row. */
export function withPartial(reason: string, partial: string): string {
  return partial === "" ? reason : `${reason}\n\nThe reply so far:\n${partial}`;
}

/** A reply, and why it is not ok if it is not. */
export function withProblem(reply: string, problem: string | undefined): string {
  return problem ? `${reply}\n\n(${problem})` : reply;
}

export type StopOrder = { readonly kind: "cancel" } | { readonly kind: "stop"; readonly thread: string };

function errorOf(order: StopOrder): HailError {
  return order.kind === "cancel"
    ? new CutoffError("cancelled", "interrupted", CANCELLED)
    : new CutoffError("stopped", "refused", `${stoppedNotice(order.thread)} Do not retry.`);
}

/** Why the call must end now, if somebody has stopped its thread or cancelled its task. With `name`, a file is enough. */
export function orderToEnd(
  journal: Journal,
  askId: number,
  name = callName(journal, askId),
): HailError | undefined {
  const pending = readPending<StopOrder>(journal, `${name}.stop`);
  if (pending) return errorOf(pending);
  const order = journal.get<{ thread: string; isStopped: number; isCancelled: number | null }>(
    `SELECT thread, stopping OR stopped AS isStopped, cancelling AS isCancelled
     FROM calls JOIN messages ON id = ask JOIN threads USING (thread) LEFT JOIN task_runs USING (task) WHERE ask = ?`,
    askId,
  );
  if (order?.isCancelled) return errorOf({ kind: "cancel" });
  if (order?.isStopped) return errorOf({ kind: "stop", thread: order.thread });
}

const KILLED = "hail was killed before the agent had answered, or could not record the answer.";

/** A result that waits in a file. One from before the journal's upgrade has `ending` in the place of `outcome`. */
function pendingResult(journal: Journal, name: string): CallResult | undefined {
  const result = readPending<CallResult & { ending?: CallOutcome | "completed" }>(journal, name);
  if (!result?.ending) return result;
  return { ...result, outcome: result.ending === "completed" ? "answered" : result.ending };
}

/**
 * Ends each call whose holder could not: with the result that the holder left in a file, or else as killed.
 * Under another program's lock that is left to the next look.
 */
export function closeAbandonedCalls(journal: Journal): void {
  const open = journal.all<{ ask: number; holder: string }>(
    "SELECT ask, holder FROM calls WHERE state != 'ended'",
  );
  for (const { ask, holder } of open) {
    // In this order, since a process leaves its result before it exits.
    const isAlive = journal.locks.isAlive(holder);
    const name = `${callName(journal, ask)}.outcome`;
    const result = pendingResult(journal, name);
    if (isAlive && !result) continue;
    const close = (): void => {
      if (result) return endCall(journal, ask, result);
      // Read again under the lock, since a worker may have taken the call over from its sender.
      const call = journal.get<{ state: CallState; partial: string }>(
        "SELECT state, partial FROM calls WHERE ask = ? AND holder = ?",
        ask,
        holder,
      );
      if (!call) return;
      endCall(
        journal,
        ask,
        endWithError(new HailError("other", KILLED), call.state === "running", call.partial),
      );
    };
    if (!journal.unlessBusy(SHORT_WAIT_MS, () => journal.transaction(close))) return;
    if (result) journal.afterCommit(() => dropPending(journal, name));
  }
}
