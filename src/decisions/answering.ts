import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { isBusy } from "../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import type { Answerer, Outcome } from "./question_outcome.ts";
import {
  closeQuestion,
  closeStaleQuestions,
  isOverdue,
  keepPendingAnswer,
  type Question,
  readQuestion,
} from "./questions.ts";

const WHY_CLOSED: Record<Outcome["status"], string> = {
  answered: "This question already has its answer.",
  timeout: "This question has expired, so that does not count.",
  canceled: "This question was withdrawn or declined, so that does not count.",
  failed: "This question was given up, so that does not count.",
  delivered: "That is a notice, which takes no answer.",
};

/** The question, if it can be answered here and now. Otherwise why not. */
export function answerable(journal: Journal, id: string): Question | string {
  journal.unlessBusy(BRIEF_WAIT_MS, () => closeStaleQuestions(journal, id));
  const question = readQuestion(journal, id);
  if (!question) return `This hail has no question ${excerpt(id, 20)}.`;
  if (question.outcome) return WHY_CLOSED[question.outcome.status];
  const { kind, relayHost } = question.request;
  if (kind === "notice") return WHY_CLOSED.delivered;
  return relayHost ? `This question was passed on to ${relayHost}. Answer it there.` : question;
}

export const CHOICES_ONLY = "This question takes only one of its choices.";

function outcomeOf(reaction: Reaction, { request }: Question, by: Answerer): Outcome | string {
  if ("declines" in reaction) return { status: "canceled", by, reason: "declined" };
  if ("choice" in reaction) {
    return request.choices[reaction.choice]
      ? { status: "answered", choice: reaction.choice, by }
      : "This question has no such choice.";
  }
  if (!request.allowsText) return CHOICES_ONLY;
  const text = reaction.text.trim();
  return text === "" ? "An empty answer does not count." : { status: "answered", text, by };
}

/** Returns why the reaction does not count, or nothing if it has closed the question. */
export function answerQuestion(
  journal: Journal,
  id: string,
  reaction: Reaction,
  by: Answerer,
): string | undefined {
  const take = (keep: (outcome: Outcome) => string | undefined): string | undefined => {
    const question = answerable(journal, id);
    // An answer from elsewhere may have been given in time, and held up on its way.
    if (typeof question !== "string" && by.transport === "cli" && isOverdue(journal, id)) {
      return WHY_CLOSED.timeout;
    }
    const outcome = typeof question === "string" ? question : outcomeOf(reaction, question, by);
    return typeof outcome === "string" ? outcome : keep(outcome);
  };
  try {
    return journal.waitingAtMost(
      SHORT_WAIT_MS,
      () => journal.transaction(() => take((outcome) => void closeQuestion(journal, id, outcome))),
    );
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

/** Throws `not_found` unless the question was open. */
export function withdrawQuestion(journal: Journal, id: string, reason = "it was cancelled"): void {
  closeStaleQuestions(journal, id);
  if (closeQuestion(journal, id, { status: "canceled", reason })) return;
  throw new HailError("not_found", `there is no open question ${excerpt(id, 20)}. See: hail human pending`);
}
