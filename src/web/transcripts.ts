// The shared sessions, and what each said last. All that an agent wrote is cleaned here.

import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { needyFirst } from "../live/needs.ts";
import { listSessions } from "../live/sessions.ts";
import { entryOf, type TranscriptEntry } from "../live/transcript.ts";
import { cursorBefore, EventFollower } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import type { PageContext } from "./page_context.ts";

const PREVIEW_CHARACTERS = 120;
/** Fits one line of a phone, where the newest words must show. */
const TAIL_CHARACTERS = 44;

/** Only the latest of each name, by which a page that is open moves on to a new conversation. */
export function sharedSessions(journal: Journal): LiveSession[] {
  const latest = [...Map.groupBy(needyFirst(listSessions(journal)), ({ name }) => name).values()].map((
    [first],
  ) => first!);
  return latest.filter(({ isShared }) => isShared);
}

function entriesAfter(journal: Journal, session: string, cursor: number, limit: number): TranscriptEntry[] {
  return new EventFollower(journal, { session }, cursor).read(limit).map(entryOf);
}

export function previewOf({ journal, hub }: PageContext, session: string): string {
  const draft = hub.draftOf(session);
  if (!draft) {
    const [last] = entriesAfter(journal, session, cursorBefore(journal, { session }, 1), 1);
    return excerpt(plainText(last?.text.slice(0, 2000) ?? ""), PREVIEW_CHARACTERS);
  }
  const end = plainText(draft.slice(-2000)).replace(/\s+/g, " ");
  return end.length > TAIL_CHARACTERS ? `…${end.slice(-TAIL_CHARACTERS).replace(/^\S{0,20} /, "")}` : end;
}
