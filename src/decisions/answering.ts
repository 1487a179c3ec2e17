// The one way to answer a decision, whichever face the answer comes through.

import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import type { ApprovalWay } from "../config/human.ts";
import { PERSON } from "../config/names.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { type Decision, outlivesQuestion, readDecision } from "../store/decisions.ts";
import { isBusy } from "../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { isOverdue } from "../store/listener_health.ts";
import { type Answerer, type QuestionOutcome, viaOf } from "../store/question_outcome.ts";
import { keepPendingAnswer, type Question, readQuestion } from "../store/questions.ts";
import { reapDecision } from "../store/reap_decisions.ts";
import { ASKER_GONE, closeQuestion, type GateSubject, settle } from "../store/settle.ts";
import { keepExactAnswer } from "./question_files.ts";

const WHY_CLOSED: Record<QuestionOutcome["status"], string> = {
  answered: "This question already has its answer.",
  timeout: "This question has expired, so that does not count.",
  canceled: "This question was withdrawn or declined, so that does not count.",
  failed: "This question was given up, so that does not count.",
  delivered: "That is a notice, which takes no answer.",
};

export const CHOICES_ONLY = "This question takes only one of its choices.";
export const NOT_BY_PHONE =
  "approve_via under [human] leaves out the phone, so this cannot be approved here.";

/** The reactions to anything that takes only a yes or a no. */
export const YES: Reaction = { choice: 0 };
export const NO: Reaction = { declines: true };

/** What the settings say of who may approve. */
interface ApprovalRules {
  /** The ids of a messenger's users who may. */
  readonly approvers?: readonly string[];
  /** For an approval that is answered by its own id. A question has the ways that its asker gave it. */
  readonly approveVia?: readonly ApprovalWay[];
}

/** The person at this terminal. Their name is from the system, since a variable could claim any. */
export function personAtTerminal(): Answerer {
  try {
    return { transport: "cli", username: process.getBuiltinModule("node:os").userInfo().username };
  } catch {
    return { transport: "cli", username: `uid ${Deno.uid()}` };
  }
}

/** `via` is as in the audit. */
function wayOf(via: string): ApprovalWay | undefined {
  if (via === "terminal") return via;
  if (/^(?:page|telegram|discord)\b/.test(via)) return "phone";
  return via.endsWith(":form") ? "client" : undefined;
}

/** Why `by` may not give this reaction to a request for approval, if so. */
function whyNotAllowed(reaction: Reaction, by: Answerer, rules: ApprovalRules): string | undefined {
  const { approvers = [], approveVia = [] } = rules;
  const isOnMessenger = by.transport === "telegram" || by.transport === "discord";
  if (isOnMessenger && !approvers.includes(by.user_id ?? "")) {
    return "This is an approval, which only the approvers may give.";
  }
  const way = wayOf(viaOf(by));
  if ("declines" in reaction || (way && approveVia.includes(way))) return undefined;
  return way === "phone" ? NOT_BY_PHONE : "approve_via under [human] does not allow an approval here.";
}

/** The question, if it can be answered here and now. Otherwise why not. */
export function answerable(journal: Journal, id: string): Question | string {
  journal.unlessBusy(BRIEF_WAIT_MS, () => reapDecision(journal, id));
  const question = readQuestion(journal, id);
  if (!question) return `This hail has no question ${excerpt(id, 20)}.`;
  if (question.outcome) return WHY_CLOSED[question.outcome.status];
  const { kind, relayHost } = question.request;
  if (kind === "notice") return WHY_CLOSED.delivered;
  return relayHost ? `This question was passed on to ${relayHost}. Answer it there.` : question;
}

/** An answer may be code, whose first line needs its indent. A lone space before a single line is a keyboard's. */
function trimmedAnswer(text: string): string {
  return text.trimEnd().replace(/^\s*\n/, "").replace(/^ (?=\S[^\n]*$)/, "");
}

function outcomeOf(reaction: Reaction, { request }: Question, by: Answerer): QuestionOutcome | string {
  if ("declines" in reaction) return { status: "canceled", by, reason: "declined" };
  if ("choice" in reaction) {
    return request.choices[reaction.choice]
      ? { status: "answered", choice: reaction.choice, by }
      : "This question has no such choice.";
  }
  if (!request.allowsText) return CHOICES_ONLY;
  const text = trimmedAnswer(reaction.text);
  return text === "" ? "An empty answer does not count." : { status: "answered", text, by };
}

function answerQuestion(journal: Journal, id: string, reaction: Reaction, by: Answerer): string | undefined {
  const take = (record: (outcome: QuestionOutcome) => string | undefined): string | undefined => {
    const question = answerable(journal, id);
    if (typeof question === "string") return question;
    // An answer from elsewhere may have been given in time, and held up on its way.
    if (by.transport === "cli" && isOverdue(journal, id)) return WHY_CLOSED.timeout;
    const outcome = outcomeOf(reaction, question, by);
    if (typeof outcome === "string") return outcome;
    keepExactAnswer(journal, id, outcome);
    return record(outcome);
  };
  const close = (outcome: QuestionOutcome): undefined => void closeQuestion(journal, id, outcome);
  try {
    return journal.waitingAtMost(SHORT_WAIT_MS, () => journal.transaction(() => take(close)));
  } catch (error) {
    if (!isBusy(error)) throw error;
    // A tap on Discord or the page never comes again.
    return take((outcome) => {
      if (keepPendingAnswer(journal, id, outcome)) return undefined;
      const status = readQuestion(journal, id)?.outcome?.status;
      if (!status) throw error;
      return WHY_CLOSED[status];
    });
  }
}

/** The owner's code answers only a gate that sent one, and their fingerprint only a gate that asked for it. */
function isGatesProof({ kind, subject }: Decision, { transport }: Answerer): boolean {
  const proofs = { nonce: "code", presence: "fingerprint", question: undefined };
  return kind === "gate" && transport !== undefined && proofs[(subject as GateSubject).gate] === transport;
}

/** Settles an approval or an owner gate otherwise than through an open question. */
function answerDirectly(journal: Journal, id: string, reaction: Reaction, by: Answerer): string | undefined {
  return journal.transaction(() => {
    reapDecision(journal, id);
    const state = "choice" in reaction && reaction.choice === 0 ? "approved" : "rejected";
    const isSettled = settle(journal, id, state, { by: { name: PERSON, via: viaOf(by) } });
    return isSettled ? undefined : "This was decided already, or has expired.";
  });
}

/**
 * A holder's death withdraws an approval's question at once, while a tap takes time to arrive. Such a tap still counts,
 * until the approval is asked anew.
 */
function takeTapAfterDeath(journal: Journal, id: string, reaction: Reaction, by: Answerer): boolean {
  const isTap = "declines" in reaction || ("choice" in reaction && reaction.choice === 0);
  const take = (): boolean => {
    const decision = readDecision(journal, id);
    return decision?.kind === "approval" && decision.state === "awaiting" &&
      readQuestion(journal, id)?.outcome?.reason === ASKER_GONE &&
      answerDirectly(journal, decision.id, reaction, by) === undefined;
  };
  let isTaken = false;
  if (isTap) journal.unlessBusy(SHORT_WAIT_MS, () => isTaken = journal.transaction(take));
  return isTaken;
}

/**
 * Answers the decision or the question that has this id, if `by` may. The answer and its effect are one transaction.
 * Returns why the reaction does not count, or nothing if it does.
 */
export function answer(
  journal: Journal,
  id: string,
  reaction: Reaction,
  by: Answerer,
  rules: ApprovalRules = {},
): string | undefined {
  const decision = readDecision(journal, id);
  if (decision?.id === id && outlivesQuestion(decision)) {
    return (isGatesProof(decision, by) ? undefined : whyNotAllowed(reaction, by, rules)) ??
      answerDirectly(journal, id, reaction, by);
  }
  const approveVia = readQuestion(journal, id)?.request.approveVia;
  const refusal = approveVia && whyNotAllowed(reaction, by, { ...rules, approveVia });
  if (refusal) return refusal;
  const objection = answerQuestion(journal, id, reaction, by);
  if (objection && decision?.kind === "approval" && takeTapAfterDeath(journal, id, reaction, by)) return;
  return objection;
}

/** Throws `not_found` unless the question was open. */
export function withdrawQuestion(journal: Journal, id: string, reason = "it was cancelled"): void {
  reapDecision(journal, id);
  if (closeQuestion(journal, id, { status: "canceled", reason })) return;
  throw new HailError("not_found", `there is no open question ${excerpt(id, 20)}. See: hail human pending`);
}
