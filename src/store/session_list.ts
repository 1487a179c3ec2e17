// The live sessions as the person sees them listed.

import { sharedStart } from "../base/text/masked_stream.ts";
import type { Journal } from "./journal.ts";
import { allSessions, type LiveSession } from "./live_sessions.ts";
import { isDaemonRunning } from "./process_locks.ts";
import type { Question } from "./questions.ts";

const SHORT_ID = 8;

export function isConnected({ state }: Pick<LiveSession, "state">): boolean {
  return state !== "offline" && state !== "ended";
}

/**
 * Those that are connected, and then the others, the last seen first. So the first with a name is the one that the name
 * means. One that has lost its name is left out unless it is shared, since it has nothing to read.
 */
export function listSessions(journal: Journal, since?: number): LiveSession[] {
  const all = allSessions(journal, since);
  const names = new Set<string>();
  // A daemon that was killed has left its sessions marked as connected.
  const isUnserved = all.some(isConnected) && !isDaemonRunning(journal.home);
  return all.filter(({ name, isShared }) => (!names.has(name) && names.add(name)) || isShared)
    .map((session) => isUnserved && isConnected(session) ? { ...session, state: "offline" } : session);
}

/** A start of the session's id by which it is found among `all`. */
export function shortSessionId({ id }: LiveSession, all: readonly LiveSession[]): string {
  const common = all.reduce(
    (most, other) => other.id === id ? most : Math.max(most, sharedStart(id, other.id)),
    0,
  );
  const start = id.slice(0, Math.max(SHORT_ID, common + 1));
  return start.includes("/") ? id : start;
}

/** The session's name, or its id once the name means another. `all` is as `listSessions` gives it. */
export function sessionHandle(session: LiveSession, all: readonly LiveSession[]): string {
  const hasName = all.find(({ name }) => name === session.name)?.id === session.id;
  return hasName ? session.name : session.id;
}

/** Whether the question mirrors a dialog of the session, or is one that it has put through hail's own tools. */
export function waitsOn({ state, thread, questions }: LiveSession, question: Question): boolean {
  return state === "waiting" && (question.thread === thread || questions?.includes(question.id) === true);
}
