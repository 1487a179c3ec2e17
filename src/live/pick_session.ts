// The short ways in which a caller names a live session.

import { HailError, usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { LIVE_PREFIX, namesLiveSession } from "../config/names.ts";
import { findId } from "../store/ids.ts";
import type { Journal } from "../store/journal.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { findAnySession, isConnected, listSessions, MOST_NAMED } from "./sessions.ts";

/** The one that `fits`. Those that have gone count only where no connected one does. */
function onlySession(
  journal: Journal,
  fits: (session: LiveSession) => boolean,
  given: string,
): LiveSession | undefined {
  const all = listSessions(journal).filter(fits);
  const found = all.some(isConnected) ? all.filter(isConnected) : all;
  const names = [...new Set(found.map(({ name }) => name))];
  if (names.length <= 1) return found[0];
  const named = names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? " and more" : "");
  throw usageError(
    `"${excerpt(given, 140)}" fits more than one live session: ${named}. Give its whole name.`,
  );
}

/** As `findAnySession`, but a part of one name will do too, and `.` is the session in `cwd`. */
export function pickSession(journal: Journal, given: string, cwd: string): LiveSession {
  const part = (given.startsWith(LIVE_PREFIX) ? given.slice(LIVE_PREFIX.length) : given).normalize("NFC");
  if (part === ".") {
    const session = onlySession(journal, ({ dir }) => dir === cwd, given);
    if (session) return session;
    throw new HailError("not_found", "no live session runs in this folder. See: hail sessions");
  }
  try {
    return findAnySession(journal, given);
  } catch (error) {
    // A whole name whose session has gone must not come to mean another, such as the same with -2.
    const isPart = error instanceof HailError && error.kind === "not_found" && /^[^/]+$/.test(part);
    const session = isPart && onlySession(journal, ({ name }) => name.includes(part), given);
    if (session) return session;
    throw error;
  }
}

/**
 * Whether the word means a live session, where it might also mean a task or a thread. A bare word has to be the whole
 * of a connected session's name before or after its slash, so that a message whose target was forgotten goes nowhere.
 */
export function meansSession(journal: Journal, word: string): boolean {
  if (namesLiveSession(word)) return true;
  return listSessions(journal).some((at) => isConnected(at) && at.name.split("/").includes(word)) &&
    findId(journal, "task", word) === undefined && findId(journal, "thread", word) === undefined;
}
