import type { Usage } from "../agents/usage.ts";
import { HailError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import { addMessage, type Masked, masked, type Message } from "../journal/messages.ts";
import { withoutCutSecret } from "../text/mask_secrets.ts";
import { auditCall, HAIL_ITSELF } from "./audit.ts";
import { addToOutbox } from "./mirror.ts";

/** Longer than the slowest ending: that of an agent behind a dead SSH connection. */
export const ENDING_LIMIT_SECONDS = 12;

export const CANCELLED = "the task was cancelled.";

export function stoppedNotice(thread: string): string {
  return `thread ${thread} was stopped.`;
}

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

/** Why the call must end now, if somebody has stopped its thread or cancelled its task. */
export function orderToEnd(journal: Journal, askId: number): HailError | undefined {
  const order = journal.get<{ thread: string; isStopped: number; isCancelled: number | null }>(
    `SELECT thread, stopping OR stopped AS isStopped, cancelling AS isCancelled
     FROM calls JOIN messages ON id = ask JOIN threads USING (thread) LEFT JOIN task_runs USING (task) WHERE ask = ?`,
    askId,
  );
  if (order?.isCancelled) return new HailError("interrupted", CANCELLED);
  if (order?.isStopped) return new HailError("refused", `${stoppedNotice(order.thread)} Do not retry.`);
}

/** Gives an outcome to each ask whose process was killed before it could record one. */
export function closeAbandonedCalls(journal: Journal): void {
  const owners = journal.all<{ owner: string }>("SELECT DISTINCT owner FROM calls WHERE owner IS NOT NULL");
  for (const { owner } of owners) {
    if (journal.presence.isAlive(owner)) continue;
    // Read again under the lock, since a worker may have taken a call over from its sender.
    journal.transaction(() => {
      const calls = journal.all<{ ask: number; partial: string }>(
        "SELECT ask, partial FROM calls WHERE owner = ?",
        owner,
      );
      for (const { ask, partial } of calls) {
        closeCall(
          journal,
          ask,
          "failed",
          masked(
            withPartial(
              "hail was killed before the agent had answered, or could not record the answer.",
              partial,
            ),
          ),
        );
      }
    });
  }
}
