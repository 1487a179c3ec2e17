import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import type { Journal } from "../store/journal.ts";
import { type LiveSession, readSession } from "../store/live_sessions.ts";
import { isConnected, listSessions } from "../store/session_list.ts";

export { isConnected, listSessions };

const SHORTEST_ID = 6;
/** How many sessions an error lists. */
export const MOST_NAMED = 5;

/** Whether it is in the middle of a turn. */
export function isInTurn({ state, isBetweenTurns }: Pick<LiveSession, "state" | "isBetweenTurns">): boolean {
  return state === "busy" || (state === "waiting" && !isBetweenTurns);
}

export function canBeAsked(session: LiveSession): boolean {
  return session.isShared && isConnected(session);
}

/** The session that has or last had the name, with or without `live:`, or else has the id, of which the start will do. */
export function findAnySession(journal: Journal, given: string): LiveSession {
  const name = (given.startsWith(LIVE_PREFIX) ? given.slice(LIVE_PREFIX.length) : given).normalize("NFC");
  const all = listSessions(journal);
  // Whoever types a part of one session's name does not mean another, whose id happens to start so.
  const canBeId = name.length >= SHORTEST_ID && !all.some((at) => at.name.includes(name));
  const started = canBeId ? all.filter(({ id }) => id.startsWith(name)) : [];
  const session = all.find((at) => at.name === name) ?? readSession(journal, name) ??
    (started.length === 1 && !name.includes("/") ? started[0] : undefined);
  if (session) return all.find(({ id }) => id === session.id) ?? session;
  const names = [...new Set(all.map((at) => at.name))];
  const longer = names.filter((whole) => whole.includes(name)).slice(0, MOST_NAMED);
  const hint = longer.length > 0
    ? ` Give its whole name: ${longer.join(", ")}`
    : didYouMean(name, names) || " See: hail sessions";
  throw new HailError("not_found", `there is no live session "${excerpt(name, 140)}".${hint}`);
}

/** As `findAnySession`, but throws `not_found` unless it is shared. */
export function findSession(journal: Journal, given: string): LiveSession {
  const session = findAnySession(journal, given);
  if (session.isShared) return session;
  const { name } = session;
  const ways = `The person can run: hail sessions share ${name}`;
  throw new HailError("not_found", `${name} is not shared. ${ways}`);
}
