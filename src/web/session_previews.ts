// The shared sessions, and what each said last. All that an agent wrote is cleaned here.

import { stepLine } from "../base/step_line.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { needyFirst } from "../live/needs.ts";
import { listSessions } from "../live/sessions.ts";
import { entryOf } from "../live/transcript.ts";
import { cursorBefore, EventFollower, otherHalfOf } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { type LiveSession, readSession } from "../store/live_sessions.ts";
import type { PageContext } from "./page_context.ts";
import { gistOf } from "./prose_parts.ts";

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

/** The session's last event as its screen has it: a step's row, or words without their markup. */
function lastWords(journal: Journal, session: string): string {
  const [last] = new EventFollower(journal, { session }, cursorBefore(journal, { session }, 1)).read(1);
  if (!last) return "";
  if (!("tool" in last)) return gistOf(entryOf(last).text);
  const input = last.kind === "tool_end" ? otherHalfOf(journal, { session }, last)?.text ?? "" : last.text;
  return stepLine(last.tool, input, readSession(journal, session)?.dir);
}

export function previewOf({ journal, hub }: PageContext, session: string): string {
  const draft = hub.draftOf(session);
  if (!draft) return excerpt(lastWords(journal, session), PREVIEW_CHARACTERS);
  const end = plainText(draft.slice(-2000)).replace(/\s+/g, " ");
  return end.length > TAIL_CHARACTERS ? `…${end.slice(-TAIL_CHARACTERS).replace(/^\S{0,20} /, "")}` : end;
}
