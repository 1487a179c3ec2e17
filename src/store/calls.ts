import type { Changes, Patch } from "../base/changes.ts";
import type { CheckReport } from "../base/check.ts";
import { type Cutoff, CutoffError, cutoffOf, type HailError } from "../base/errors.ts";
import type { OutcomeName, ProblemFacts, Shortfall } from "../base/outcome.ts";
import { maskCutSecret } from "../base/text/mask_secrets.ts";
import type { Usage } from "../base/usage.ts";
import { auditCall, HAIL_ITSELF } from "./audit.ts";
import { recordPatch } from "./changes.ts";
import { messageClock } from "./clock.ts";
import {
  type ConversationKey,
  dropConversation,
  keepConversation,
  type KeptConversation,
} from "./conversations.ts";
import { appendCallEvents, dropRepeatedEvents, type MaskedEvent } from "./events.ts";
import type { Journal } from "./journal.ts";
import { addMessage, type Masked, masked, type Message } from "./messages.ts";
import { addToOutbox } from "./outbox.ts";
import { readPending } from "./pending.ts";

/** Longer than the slowest ending: that of an agent behind a dead SSH connection. */
export const ENDING_LIMIT_SECONDS = 12;

/** Bounds the search for calls that started long after they were sent. */
export const LONGEST_WAIT = 30 * 86_400;

export const CANCELLED = "the task was cancelled.";

export function stoppedNotice(thread: string): string {
  return `thread ${thread} was stopped.`;
}

export type CallState = "queued" | "running" | "ended";

/**
 * How a call ended. `refused` is a guard's refusal, and `not_started` any other failure in which the message never
 * reached the agent. `cancelled` is by its task, `stopped` by its thread, and `aborted` by any other order, such as
 * Ctrl-C. `interrupted` is the end of its holder or machine. `unknown` is a call without a reply from a journal that did
 * not record why.
 */
export type CallOutcome =
  | "answered"
  | "failed"
  | "not_started"
  | "refused"
  | "aborted"
  | "unknown"
  | Shortfall
  | Cutoff;

export function outcomeName(outcome: CallOutcome): OutcomeName {
  if (outcome === "stopped" || outcome === "aborted") return "cancelled";
  return outcome === "not_started" || outcome === "refused" || outcome === "unknown" ? "failed" : outcome;
}

/** Whether somebody ended the call, which did not fail by itself. */
export function wasEndedByOthers(outcome: CallOutcome | undefined): boolean {
  return outcome === "cancelled" || outcome === "stopped" || outcome === "aborted";
}

/** Whether the agent got the message, and failed at it. */
export function hasAgentFailed(outcome: CallOutcome | undefined): boolean {
  return ["failed", "timed_out", "limited", "blocked", "cut", "out_of_turns", "check_failed", "interrupted"]
    .includes(outcome ?? "");
}

/** What a call really changed. The names are those of the JSON output. */
export type DriftReport =
  & { readonly mission_id: string; readonly session_id: string }
  & (
    /** `drift` holds the first of the `drift_count` paths. */
    | {
      readonly checked: true;
      readonly changed: number;
      readonly drift_count: number;
      readonly drift: readonly string[];
      /** The first of the `skipped_count` folders that were too large to compare. Absent if none was. */
      readonly skipped?: readonly string[];
      readonly skipped_count?: number;
    }
    | { readonly checked: false; readonly reason: string }
  );

export interface CallEnd {
  readonly outcome: CallOutcome;
  /** The reply or error that the thread shows. */
  readonly text: Masked;
  /** For a call without a whole answer: why, and what the agent had said. */
  readonly reason?: Masked;
  readonly partialReply?: Masked;
  /** With its words masked. */
  readonly facts?: ProblemFacts;
}

/** The end of a call whose agent replied. With a `problem`, the reply is an error or is not whole. */
export function endWithReply(
  reply: string,
  problem: string | undefined,
  shortfall?: Shortfall,
  facts?: ProblemFacts,
): CallEnd {
  if (problem === undefined) return { outcome: "answered", text: masked(reply) };
  const [reason, partialReply] = [masked(problem), masked(maskCutSecret(reply))];
  return {
    outcome: shortfall ?? "failed",
    text: withProblem(partialReply, reason) as Masked,
    reason,
    partialReply,
    facts: facts && { ...facts, flagWords: facts.flagWords && masked(facts.flagWords) },
  };
}

/** The end of a call that failed with `error`. `hasReachedAgent` is false only where that is certain. */
export function endWithError(error: HailError, hasReachedAgent: boolean, partial = ""): CallEnd {
  const cutoff = cutoffOf(error);
  const isByOthers = cutoff !== "interrupted" && (error.kind === "interrupted" || error.kind === "refused");
  const outcome = isByOthers || hasReachedAgent || cutoff === "limited"
    ? cutoff ?? (isByOthers ? "aborted" : "failed")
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
  /** What its caller was warned of. */
  readonly warnings?: readonly Masked[];
  /** With its paths masked. */
  readonly changes?: Changes;
  readonly patch?: Patch;
  readonly check?: CheckReport;
  /** The events that have not been stored yet. */
  readonly events?: readonly MaskedEvent[];
  /** These two keep their names, under which a pending file may have them. */
  readonly sessionKey?: ConversationKey;
  readonly session?: KeptConversation;
}

/** Records how a call ended. Only the first end counts. */
export function endCall(journal: Journal, askId: number, result: CallResult): void {
  const { outcome, text, reason = "", partialReply = "", used = {}, warnings = [], sessionKey, session } =
    result;
  journal.transaction(() => {
    const open = `SELECT thread, hop, sender, recipient, mode, is_mirrored AS isMirrored
      FROM calls JOIN messages ON id = ask WHERE ask = ? AND state != 'ended'`;
    const ask = journal.get<Omit<Message, "text"> & { isMirrored: boolean }>(open, askId);
    if (!ask) return;
    const kind = outcome === "answered" ? "reply" : "error";
    const message = addMessage(journal, { ...ask, sender: ask.recipient, recipient: ask.sender, kind, text });
    const heading = `${kind === "reply" ? "💬" : "⚠️"} ${ask.recipient} → ${ask.sender}`;
    if (ask.isMirrored) addToOutbox(journal, { thread: ask.thread, heading, content: message });
    const event = kind === "reply" ? "completed" : wasEndedByOthers(outcome) ? "cancelled" : "failed";
    auditCall(journal, event, HAIL_ITSELF, askId);
    const sql =
      `UPDATE calls SET state = 'ended', outcome = :outcome, end_message = :message, reason = :reason,
      partial_reply = :partialReply, seconds = :seconds, input_tokens = :inputTokens, output_tokens = :outputTokens,
      cost = :cost, warnings = :warnings, changes = :changes, check_report = :check,
      reason_facts = :facts WHERE ask = :askId`;
    journal.run(sql, {
      ...used,
      outcome,
      message,
      reason,
      partialReply,
      warnings,
      changes: result.changes,
      check: result.check,
      facts: result.facts,
      askId,
    });
    if (result.patch) recordPatch(journal, askId, result.patch);
    appendCallEvents(journal, askId, result.events ?? []);
    dropRepeatedEvents(journal, askId, partialReply || text);
    if (sessionKey) dropConversation(journal, sessionKey, askId);
    if (sessionKey && session) keepConversation(journal, sessionKey, session);
  });
}

/** The text of an `error` row. */
export function withPartial(reason: string, partial: string): string {
  return partial === "" ? reason : `${reason}\n\nThe reply so far:\n${partial}`;
}

/** A reply, and why it is not ok if it is not. */
export function withProblem(reply: string, problem: string | undefined): string {
  return problem ? `${reply && `${reply}\n\n`}(${problem})` : reply;
}

/** The open calls among `parent` and those that it was made from, at any depth. */
export function openCallsAbove(journal: Journal, parent?: number): { agent: string; isSent: boolean }[] {
  const sql = `WITH RECURSIVE above (ask) AS (SELECT ? UNION SELECT parent FROM calls JOIN above USING (ask))
    SELECT recipient AS agent, EXISTS (SELECT 1 FROM tasks WHERE id = task AND kind = 'sent') AS isSent
    FROM above CROSS JOIN calls USING (ask) CROSS JOIN messages ON id = ask WHERE state != 'ended'`;
  return parent === undefined ? [] : journal.all(sql, parent);
}

/** Records that a queued call starts now. False if the call has ended in the queue. */
export function markStarted(journal: Journal, askId: number): boolean {
  // `written` is NULL for an ask that is dated in the future.
  const { time, written } = messageClock(journal, LONGEST_WAIT);
  const sql = `UPDATE calls SET state = 'running', has_started = 1,
    waited = max(0, coalesce(:time - (SELECT ${written} FROM messages WHERE id = ask), 0))
    WHERE ask = :askId AND state = 'queued'`;
  return journal.run(sql, { time, askId }).changes > 0;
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
  const sql = `SELECT threads.thread, stopping OR stopped AS isStopped, cancelling AS isCancelled
    FROM calls JOIN messages ON messages.id = ask JOIN threads ON threads.thread = messages.thread
    LEFT JOIN tasks ON tasks.id = task WHERE ask = ?`;
  const order = journal.get<{ thread: string; isStopped: boolean; isCancelled?: boolean }>(sql, askId);
  if (order?.isCancelled) return errorOf({ kind: "cancel" });
  if (order?.isStopped) return errorOf({ kind: "stop", thread: order.thread });
}
