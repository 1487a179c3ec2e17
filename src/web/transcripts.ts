// Sessions and threads, as the page shows them. All that an agent wrote is cleaned here.

import { changesText } from "../base/changes.ts";
import { outcomeWords } from "../base/outcome.ts";
import { clip, excerpt } from "../base/text/characters.ts";
import { plainText, titleOf } from "../base/text/plain_text.ts";
import { CallOutputs } from "../calls/call_outputs.ts";
import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import { needyFirst } from "../live/needs.ts";
import { listSessions } from "../live/sessions.ts";
import { entryOf, type TranscriptEntry } from "../live/transcript.ts";
import { lastAsk } from "../store/asks.ts";
import { withChanges } from "../store/changes.ts";
import { cursorBefore, EventFollower } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { type Message, messageIdBefore, type MessageKind, messagesAfter } from "../store/messages.ts";
import { openingOf, outcomeEndedBy, runningCalls } from "../store/thread_contents.ts";
import { latestThreads } from "../store/thread_lists.ts";
import { isStopped } from "../store/threads.ts";
import type { PageContext } from "./page_context.ts";
import type { PageLine, SessionRow, ThreadRow, ThreadState } from "./wire.ts";

const LONGEST_LINE = 100_000;
const PREVIEW_CHARACTERS = 120;
/** Fits one line of a phone, where the newest words must show. */
const TAIL_CHARACTERS = 44;
const THREADS = 30;
/** How far back a page starts. */
const FIRST_LINES = 300;

/** One session or thread, to be read in order. */
export interface Transcript {
  /** The `seq` after which a page that has nothing starts. 0 if that is all of it. */
  start(): number;
  linesAfter(seq: number, limit: number): PageLine[];
  draft(): string;
}

function shown(text: string): string {
  const start = clip(text, LONGEST_LINE);
  return plainText(start === text ? text : `${start}\n\n(The rest is too long for this page.)`);
}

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

function entryLine({ seq, ts, role, text }: TranscriptEntry): PageLine {
  return { seq, ts, role, text: shown(text) };
}

export function sessionTranscript({ journal, hub }: PageContext, session: string): Transcript {
  return {
    start: () => cursorBefore(journal, { session }, FIRST_LINES),
    linesAfter: (seq, limit) => entriesAfter(journal, session, seq, limit).map(entryLine),
    draft: () => plainText(hub.draftOf(session)),
  };
}

const ROLES: Partial<Record<MessageKind, PageLine["role"]>> = {
  error: "error",
  refused: "error",
  unanswered: "notice",
};

function messageLine(journal: Journal, message: Message): PageLine {
  const { id, ts, sender, recipient, kind, mode, text, changes } = withChanges(journal, message);
  const isPerson = sender === PERSON || sender === NOTE_AUTHOR;
  const name = isPerson ? "You" : sender;
  const outcome = kind === "error" ? outcomeEndedBy(journal, id) : undefined;
  const label = outcome && outcome !== "failed" ? outcomeWords(outcome) : kind === "human" ? "note" : kind;
  const labelled = kind === "reply" ? name : `${name} · ${label}`;
  const who = kind === "ask" ? `${name} → ${recipient} · ${mode}` : labelled;
  const role = ROLES[kind] ?? (isPerson ? "user" : "assistant");
  return { seq: id, ts, role, who, text: shown(text), changes: changesText(changes, Infinity) || undefined };
}

export function threadTranscript(journal: Journal, thread: string): Transcript {
  const outputs = new CallOutputs(journal);
  const latestCall = (): number[] => runningCalls(journal, thread).slice(-1).map(({ ask }) => ask);
  return {
    start: () => messageIdBefore(journal, thread, FIRST_LINES),
    linesAfter: (seq, limit) =>
      messagesAfter(journal, thread, seq, limit).map((message) => messageLine(journal, message)),
    draft: () => shown(outputs.readTexts(latestCall())[0] ?? ""),
  };
}

export function threadState(journal: Journal, thread: string): ThreadState {
  return {
    isStopped: isStopped(journal, thread),
    running: runningCalls(journal, thread).map(({ recipient }) => recipient),
    lastAsk: lastAsk(journal, thread, { sender: PERSON }),
  };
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
