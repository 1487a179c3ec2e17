import { HailError } from "../base/errors.ts";
import { withoutCutSecret } from "../base/text/mask_secrets.ts";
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

/** In SQL, for a call or its absence: it is not in the queue, and did not end there. Older formats cannot tell. */
export const HAS_STARTED = "(waited IS NOT NULL OR runs_in IS NULL)";

/** `not_started` is a failure in which the message never reached the agent. */
export type CallEnding = "completed" | "failed" | "not_started" | "cancelled";

/** Records how an ask ended. Only the first outcome counts. */
export function closeCall(
  journal: Journal,
  askId: number,
  given: CallEnding,
  text: Masked,
  used: Usage & { readonly seconds?: number } = {},
): void {
  journal.transaction(() => {
    const ask = journal.get<Omit<Message, "text"> & { isMirrored: number; isQueued: number }>(
      `SELECT thread, hop, sender, recipient, mode, is_mirrored AS isMirrored,
         EXISTS (SELECT 1 FROM tasks WHERE tasks.id = task AND status = 'submitted') AS isQueued
       FROM calls JOIN messages ON id = ask WHERE ask = ? AND owner IS NOT NULL`,
      askId,
    );
    if (!ask) return;
    const ending = given === "failed" && ask.isQueued ? "not_started" : given;
    const kind = ending === "completed" ? "reply" : "error";
    const outcome = addMessage(journal, { ...ask, sender: ask.recipient, recipient: ask.sender, kind, text });
    const heading = `${kind === "reply" ? "💬" : "⚠️"} ${ask.recipient} → ${ask.sender}`;
    if (ask.isMirrored) addToOutbox(journal, { thread: ask.thread, heading, content: outcome });
    auditCall(journal, ending === "not_started" ? "failed" : ending, HAIL_ITSELF, askId);
    journal.run(
      `UPDATE calls SET outcome = ?, ending = ?, owner = NULL, partial = '', seconds = ?, input_tokens = ?,
       output_tokens = ?, cost = ? WHERE ask = ?`,
      ...[
        outcome,
        ending,
        used.seconds ?? null,
        used.inputTokens ?? null,
        used.outputTokens ?? null,
        used.cost ?? null,
        askId,
      ],
    );
  });
}

/** Names a call's pending files. Its number alone may be another call's in a journal that was put back from a copy. */
export function callName(journal: Journal, askId: number): string | undefined {
  const ask = journal.get<{ ts: number }>("SELECT ts FROM messages WHERE id = ?", askId);
  return ask && `${askId}-${Math.round(ask.ts * 1000)}`;
}

/** All that is recorded of a call that has ended. */
export interface CallResult {
  readonly ending: CallEnding;
  readonly text: Masked;
  readonly used: Usage & { readonly seconds?: number };
  readonly sessionKey?: SessionKey;
  readonly session?: KeptSession;
}

export function recordResult(journal: Journal, askId: number, result: CallResult): void {
  const { ending, text, used, sessionKey, session } = result;
  journal.transaction(() => {
    if (!journal.get("SELECT 1 FROM calls WHERE ask = ? AND owner IS NOT NULL", askId)) return;
    closeCall(journal, askId, ending, text, used);
    if (sessionKey) dropSession(journal, sessionKey, askId);
    if (sessionKey && session) keepSession(journal, sessionKey, session);
  });
}

/** Whether a call that ended with this was ended by somebody, and did not fail by itself. */
export function isCancellation({ kind }: HailError): boolean {
  return kind === "interrupted" || kind === "refused";
}

/** Keeps the reply so far, so that it outlives this process. */
export function savePartial(journal: Journal, askId: number, partial: string): void {
  const text = masked(withoutCutSecret(partial));
  journal.run("UPDATE calls SET partial = ? WHERE ask = ? AND owner IS NOT NULL", text, askId);
}

const PARTIAL_HEADING = "\n\nThe reply so far:\n";

/** The text of an `error` row. */
export function withPartial(reason: string, partial: string): string {
  return partial === "" ? reason : reason + PARTIAL_HEADING + partial;
}

/** A reply, and why it is not ok if it is not. */
export function withProblem(reply: string, problem: string | undefined): string {
  return problem ? `${reply}\n\n(${problem})` : reply;
}

export function splitPartial(text: string): [reason: string, partial: string] {
  const at = text.indexOf(PARTIAL_HEADING);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + PARTIAL_HEADING.length)];
}

export type StopOrder = { readonly kind: "cancel" } | { readonly kind: "stop"; readonly thread: string };

function errorOf(order: StopOrder): HailError {
  return order.kind === "cancel"
    ? new HailError("interrupted", CANCELLED)
    : new HailError("refused", `${stoppedNotice(order.thread)} Do not retry.`);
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

/**
 * Gives an outcome to each ask whose process could not record one: the one that it left, or else that it was killed.
 * Under another program's lock that is left to the next look.
 */
export function closeAbandonedCalls(journal: Journal): void {
  const open = journal.all<{ ask: number; owner: string }>(
    "SELECT ask, owner FROM calls WHERE owner IS NOT NULL",
  );
  for (const { ask, owner } of open) {
    // In this order, since a process leaves its result before it exits.
    const isAlive = journal.locks.isAlive(owner);
    const name = `${callName(journal, ask)}.outcome`;
    const result = readPending<CallResult>(journal, name);
    if (isAlive && !result) continue;
    const close = (): void => {
      if (result) return recordResult(journal, ask, result);
      // Read again under the lock, since a worker may have taken the call over from its sender.
      const call = journal.get<{ partial: string }>(
        "SELECT partial FROM calls WHERE ask = ? AND owner = ?",
        ask,
        owner,
      );
      if (call) closeCall(journal, ask, "failed", masked(withPartial(KILLED, call.partial)));
    };
    if (!journal.unlessBusy(SHORT_WAIT_MS, () => journal.transaction(close))) return;
    if (result) journal.afterCommit(() => dropPending(journal, name));
  }
}
