// The short ways in which a person names a live session.

import { HailError, usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { sharedStart } from "../base/text/masked_stream.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import type { Journal } from "../store/journal.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { findAnySession, isConnected, listSessions } from "./sessions.ts";

const MOST_NAMED = 5;
const SHORT_ID = 8;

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

/** A start of the session's id by which `findAnySession` finds it among `all`. */
export function shortSessionId({ id }: LiveSession, all: readonly LiveSession[]): string {
  const common = all.reduce(
    (most, other) => other.id === id ? most : Math.max(most, sharedStart(id, other.id)),
    0,
  );
  const start = id.slice(0, Math.max(SHORT_ID, common + 1));
  return start.includes("/") ? id : start;
}
