// Sessions and threads, as the page lists them. All that an agent wrote is cleaned here.

import { excerpt } from "../base/text/characters.ts";
import { plainText, titleOf } from "../base/text/plain_text.ts";
import { PERSON } from "../config/names.ts";
import { needyFirst } from "../live/needs.ts";
import { listSessions } from "../live/sessions.ts";
import { entryOf, type TranscriptEntry } from "../live/transcript.ts";
import { cursorBefore, EventFollower } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { openingOf, runningCalls } from "../store/thread_contents.ts";
import { latestThreads } from "../store/thread_lists.ts";
import type { PageContext } from "./page_context.ts";
import type { SessionRow, ThreadRow } from "./wire.ts";

const PREVIEW_CHARACTERS = 120;
/** Fits one line of a phone, where the newest words must show. */
const TAIL_CHARACTERS = 44;
const THREADS = 30;

/** Only the latest of each name, by which a page that is open moves on to a new conversation. */
export function sharedSessions(journal: Journal): SessionRow[] {
  const latest = [...Map.groupBy(needyFirst(listSessions(journal)), ({ name }) => name).values()].map((
    [first],
  ) => first!);
  return latest.filter(({ isShared }) => isShared).map(({ id, name, dir, thread, state }) => (
    { id, name: plainText(name), dir: plainText(dir), thread, state }
  ));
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

export function recentThreads(journal: Journal): ThreadRow[] {
  return latestThreads(journal, THREADS).flatMap(({ thread, last, stopped }) => {
    const first = openingOf(journal, thread);
    if (!first) return [];
    return {
      id: thread,
      title: titleOf(first.text),
      who: [first.sender, first.recipient].filter((name) => name && name !== PERSON).join(" → "),
      last,
      state: stopped ? "stopped" : runningCalls(journal, thread).length > 0 ? "running" : "quiet",
    };
  });
}
