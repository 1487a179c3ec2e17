// What a live session is doing, and what it needs of the person.

import { readDecision } from "../store/decisions.ts";
import type { Journal } from "../store/journal.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { openQuestions, type Question } from "../store/questions.ts";
import { waitsOn } from "../store/session_list.ts";
import { isInTurn } from "./sessions.ts";
import { isStandIn } from "./stand_in.ts";

/** A session's state, for a person. */
export const STATE_WORDS: Readonly<Record<LiveSession["state"], string>> = {
  idle: "idle",
  busy: "busy",
  waiting: "needs you",
  failed: "failed",
  held: "held",
  offline: "offline",
  ended: "ended",
};

/** Those that need the person, and then the others in their order. */
export function needyFirst(sessions: readonly LiveSession[]): LiveSession[] {
  return sessions.toSorted((a, b) => Number(b.state === "waiting") - Number(a.state === "waiting"));
}

/** The session's prompts, questions and plans that can be answered through hail. */
export function decisionsOf(journal: Journal, session: LiveSession): Question[] {
  return session.state === "waiting" ? openQuestions(journal).filter((at) => waitsOn(session, at)) : [];
}

/** Where to answer a session that waits. */
export function whereToAnswer(journal: Journal, session: LiveSession): string {
  const { name, isShared, questions } = session;
  const inTerminal = `${name} needs you. Answer in its terminal`;
  const approval = questions?.find((id) => readDecision(journal, id)?.kind === "approval");
  if (approval) return `${inTerminal}, or run: hail approve ${approval}`;
  if (decisionsOf(journal, session).length > 0) return `${inTerminal}, or see: hail human pending`;
  return isShared
    ? `${inTerminal}.`
    : `${inTerminal}, or share it to answer here: hail sessions share ${name}`;
}

/** The answer to a stop that has found no turn. */
export function nothingToStop(journal: Journal, session: LiveSession): string {
  return session.state === "waiting"
    ? `No turn runs, so nothing was stopped. ${whereToAnswer(journal, session)}`
    : `${session.name} is not working on anything.`;
}

/** Why a session is `held`, and what ends that. */
export function heldWords({ id, name }: Pick<LiveSession, "id" | "name">): string {
  if (isStandIn({ id })) {
    return `${name} has changed conversations, and hail cannot tell yet which one its terminal shows. ` +
      "Send a prompt there, or wait a minute.";
  }
  return `${name} was stopped in its terminal, and takes no prompt from outside until the person sends ` +
    "something there, such as /hail status on an empty line.";
}

/** What became of a prompt that the session has taken, by its state before that. */
export function takenWords(session: LiveSession, ifBusy: "steer" | "queue"): string {
  const { name, state } = session;
  if (!isInTurn(session)) return `${name} has taken the prompt.`;
  const when = ifBusy === "queue" ? "once its turn is over" : "at its next step";
  return `${name} gets this ${when}.${state === "waiting" ? " It needs an answer from you first." : ""}`;
}
