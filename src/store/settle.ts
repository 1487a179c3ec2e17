// How a decision is settled. Its new state, its question's outcome, the thread's message and the audit are written in
// one transaction, so no process has to outlive the answer. Whoever is first under the write lock decides.

import { removeIfPresent } from "../base/files.ts";
import { PERSON } from "../config/names.ts";
import { type Actor, audit, HAIL_ITSELF, type Subject } from "./audit.ts";
import {
  changeState,
  type Decision,
  type DecisionState,
  outlivesQuestion,
  readDecision,
} from "./decisions.ts";
import { BRIEF_WAIT_MS, type Journal } from "./journal.ts";
import { addMessage, masked } from "./messages.ts";
import { recordEvent } from "./missions/events.ts";
import { isId } from "./missions/hai_format.ts";
import { dropPending } from "./pending.ts";
import { answerText, outcomeLine, type QuestionOutcome, viaOf } from "./question_outcome.ts";
import { maskedJson, pendingAnswer, readQuestion, recordedQuestion } from "./questions.ts";

/** Why an owner gate is cancelled, with what its question then says. The names are those of HAI-MCP's events. */
const CANCELLATIONS = {
  denied: "the change was denied",
  too_many_attempts: "too many wrong codes were tried",
  approved_elsewhere: "the change was approved in another way",
  delivery_failed: "its code could not be delivered",
  delivery_interrupted: "its asker has gone",
  not_asked: "it could not be asked",
  not_answered: "it got no answer",
};

export type Cancellation = keyof typeof CANCELLATIONS;

export const ASKER_GONE = "its asker has gone";

/** The subject of an owner gate. The names are those of HAI-MCP's files. */
export interface GateSubject {
  readonly action: string;
  readonly fingerprint: string;
  readonly gate: "nonce" | "question" | "presence";
  readonly summary: string;
  readonly delivery: { readonly channel: string };
  readonly attempts: number;
  /** All that is kept of a code. */
  readonly salt?: string;
  readonly code_hash?: string;
  readonly cancel_reason?: Cancellation;
}

export function amendGate(journal: Journal, id: string, fields: Partial<GateSubject>): void {
  journal.run("UPDATE decisions SET subject = json_patch(subject, :fields) WHERE id = :id", { fields, id });
}

export function codeFile(folder: string, id: string): string {
  return `${folder}/${id}.txt`;
}

export function removeCodeFile({ id, codeFolder }: Decision): void {
  try {
    if (codeFolder !== undefined && isId("C", id)) removeIfPresent(codeFile(codeFolder, id));
  } catch {
    // The owner's folder may let hail add files but not remove them. The code is dead anyway.
  }
}

function recordGateState(journal: Journal, gate: Decision, state: DecisionState, why?: Cancellation): void {
  if (state === "approved") return;
  const event = { challenge_id: gate.id, action: (gate.subject as GateSubject).action };
  const reason = state === "rejected" ? "denied" : why;
  if (reason) amendGate(journal, gate.id, { cancel_reason: reason });
  if (state === "expired") recordEvent(journal, "owner_challenge_expired", event);
  // The event of the last wrong code says that it cancelled the gate.
  if (reason && reason !== "too_many_attempts") {
    recordEvent(journal, "owner_challenge_cancelled", { ...event, reason });
  }
  journal.afterCommit(() => removeCodeFile(gate));
}

/** Who settles a decision, and why an owner gate is cancelled. */
type Cause = { readonly by?: Actor; readonly why?: Cancellation };

/** Changes the state, and records that in the audit or, for an owner gate, in the missions' events. */
function enterState(journal: Journal, decision: Decision, state: DecisionState, { by, why }: Cause): boolean {
  if (!changeState(journal, decision, state)) return false;
  const { kind, subject } = decision;
  // A permission prompt's asker audits a silence, since only the asker knows what then becomes of the prompt.
  const isAudited = state === "approved" || state === "rejected" ||
    (state === "expired" && kind === "approval");
  if (kind === "gate") recordGateState(journal, decision, state, why);
  else if (subject && isAudited) audit(journal, state, by ?? HAIL_ITSELF, subject as Subject);
  return true;
}

/** The state that a question's outcome gives its decision, if any. Only the person's first choice is a yes. */
function stateAfter(decision: Decision, { status, choice, by }: QuestionOutcome): DecisionState | undefined {
  const isYesOrNo = decision.kind === "permission" || outlivesQuestion(decision);
  if (isYesOrNo && by) return status === "answered" && choice === 0 ? "approved" : "rejected";
  if (outlivesQuestion(decision)) {
    const hasNoCode = decision.kind === "gate" && (decision.subject as GateSubject).gate === "question";
    return hasNoCode && status === "canceled" ? "withdrawn" : undefined;
  }
  if (status === "canceled") return by ? "rejected" : "withdrawn";
  return status === "timeout" ? "expired" : status;
}

/** Writes a question's outcome, and tells its thread. False if it has one already. */
function endQuestion(journal: Journal, id: string, outcome: QuestionOutcome): boolean {
  const question = recordedQuestion(journal, id);
  if (!question || question.outcome) return false;
  const { status, by } = outcome;
  const sql = "UPDATE decisions SET outcome = ?, ended = ? WHERE question = ?";
  journal.run(sql, maskedJson(outcome), journal.clock.now(), id);
  if (status === "delivered") return true;
  journal.run("UPDATE deliveries SET state = 'dropped' WHERE question = ? AND state = 'queued'", id);
  const { thread, hop, sender, request } = question;
  const kind = status === "answered" ? "answer" : "unanswered";
  const text = masked(kind === "answer" ? answerText(outcome, request) : outcomeLine(outcome, request));
  addMessage(journal, { thread, hop, sender: by ? PERSON : "hail", recipient: sender, kind, mode: "", text });
  return true;
}

function recordOutcome(journal: Journal, id: string, outcome: QuestionOutcome): boolean {
  if (!endQuestion(journal, id, outcome)) return false;
  const decision = readDecision(journal, id)!;
  const state = stateAfter(decision, outcome);
  const by = outcome.by && { name: PERSON, via: viaOf(outcome.by) };
  if (state) {
    enterState(journal, decision, state, { by, why: state === "withdrawn" ? "not_answered" : undefined });
  }
  return true;
}

/** Records an answer that came under another program's lock. False if there is none. */
export function recordPendingAnswer(journal: Journal, id: string): boolean {
  const answer = pendingAnswer(journal, id);
  if (!answer) return false;
  journal.transaction(() => {
    recordOutcome(journal, id, answer);
    journal.afterCommit(() => dropPending(journal, `${id}.answer`));
  });
  return true;
}

/** Ends a question, and settles its decision accordingly. False if the question had an outcome already. */
export function closeQuestion(journal: Journal, id: string, outcome: QuestionOutcome): boolean {
  if (readQuestion(journal, id)?.outcome) {
    journal.unlessBusy(BRIEF_WAIT_MS, () => recordPendingAnswer(journal, id));
    return false;
  }
  return journal.transaction(() => !recordPendingAnswer(journal, id) && recordOutcome(journal, id, outcome));
}

function whyWithdrawn({ kind }: Decision, state: DecisionState, why?: Cancellation): string {
  if (state === "expired") return "its time ran out";
  if (kind !== "gate") return `it was ${state} elsewhere`;
  return CANCELLATIONS[why ?? (state === "rejected" ? "denied" : "approved_elsewhere")];
}

/**
 * Settles an approval or an owner gate in another way than by its question, and withdraws that question. False if the
 * decision has gone too far for `state`.
 */
export function settle(journal: Journal, id: string, state: DecisionState, cause: Cause = {}): boolean {
  return journal.transaction(() => {
    const question = readDecision(journal, id)?.question;
    if (question) recordPendingAnswer(journal, question);
    const decision = readDecision(journal, id);
    if (!decision || !enterState(journal, decision, state, cause)) return false;
    const reason = whyWithdrawn(decision, state, cause.why);
    if (question) endQuestion(journal, question, { status: "canceled", reason });
    return true;
  });
}
