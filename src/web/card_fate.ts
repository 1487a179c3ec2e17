// How a card stands, or what became of it.

import { asHailError } from "../base/errors.ts";
import { plainText } from "../base/text/plain_text.ts";
import { checkCanRun } from "../calls/approval/in_background.ts";
import { whatWaits } from "../decisions/approvals/waiting.ts";
import { headingOf } from "../decisions/request.ts";
import { type Approval, lookAtApproval } from "../store/approvals.ts";
import { isOpen, readDecision } from "../store/decisions.ts";
import type { Journal } from "../store/journal.ts";
import { masked } from "../store/messages.ts";
import { outcomeLine } from "../store/question_outcome.ts";
import { type Question, readQuestion } from "../store/questions.ts";
import { openingOf } from "../store/thread_contents.ts";
import type { CardFate } from "./card_wire.ts";
import type { PageContext } from "./page_context.ts";

const STILL_WAITS = "It waits for you.";

const APPROVAL_WORDS: Record<Approval["state"], string> = {
  awaiting: STILL_WAITS,
  approved: "Approved. It has not started yet.",
  used: "Approved, and started.",
  rejected: "Denied. Nothing ran.",
  expired: "Its time ran out. Nothing ran.",
};

const UNKNOWN: CardFate = {
  title: "This no longer waits for you",
  words: "hail has no record of it. It may have ended long ago.",
  isFinal: true,
};

/** Why a yes could not run the prepared request, if so. */
async function obstacleTo(id: string, { services }: PageContext): Promise<string | undefined> {
  try {
    await checkCanRun(id, await services());
  } catch (error) {
    return masked(plainText(asHailError(error).message));
  }
}

async function approvalFate(context: PageContext, id: string): Promise<CardFate> {
  const approval = lookAtApproval(context.journal, id);
  const { state, question, subject: { agent, thread } } = approval;
  const waitsAs = whatWaits(context.journal).find((card) => card.id === id || card.id === question)?.id;
  return {
    title: `Let ${agent} execute this?`,
    words: APPROVAL_WORDS[state],
    isFinal: !isOpen(approval),
    waitsAs,
    obstacle: waitsAs === id ? await obstacleTo(id, context) : undefined,
    hasRun: state === "used",
    thread,
  };
}

function questionFate({ id, request, outcome, thread }: Question): CardFate {
  const title = plainText(headingOf(request));
  if (outcome) {
    return {
      title,
      words: plainText(outcomeLine(outcome, request)),
      isFinal: true,
      answer: outcome.text,
      thread,
    };
  }
  const { relayHost } = request;
  const words = relayHost ? `It was passed on to ${relayHost}. Answer it there.` : STILL_WAITS;
  return { title, words, isFinal: false, waitsAs: relayHost ? undefined : id, thread };
}

function ifReadable(journal: Journal, thread: string | undefined): string | undefined {
  return thread !== undefined && openingOf(journal, thread) ? thread : undefined;
}

/** `id` is that of a decision, or of its question. */
export async function fateOf(context: PageContext, id: string): Promise<CardFate> {
  const { journal } = context;
  const decision = readDecision(journal, id);
  const question = readQuestion(journal, decision?.question ?? id);
  const fate = decision?.kind === "approval"
    ? await approvalFate(context, decision.id)
    : question
    ? questionFate(question)
    : UNKNOWN;
  return { ...fate, thread: ifReadable(journal, fate.thread) };
}
