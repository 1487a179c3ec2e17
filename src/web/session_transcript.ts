import { TURN_STOPPED } from "../base/event.ts";
import { Steps, type ToolStep } from "../base/steps.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { isInTurn } from "../live/sessions.ts";
import { entryOf, isFailedPrompt } from "../live/transcript.ts";
import { cursorBefore, EventFollower, eventsBefore, otherHalfOf, type StoredEvent } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { allSessions, readSession } from "../store/live_sessions.ts";
import type { PageContext } from "./page_context.ts";
import { ProseDraft, proseParts } from "./prose_parts.ts";
import type { PageLine, SessionState } from "./talk_wire.ts";
import { shownFolder, shownText, type Transcript } from "./transcript.ts";

const EVENTS_A_PAGE = 100;
const UNREAD_CHARACTERS = 300;

function saidLine(event: StoredEvent): PageLine | undefined {
  const { seq, ts, role, text, from, ending } = entryOf(event);
  if (text === "" || !["prompt", "text", "ending", "notice"].includes(event.kind)) return undefined;
  if (role === "assistant") return { seq, ts, role, parts: proseParts(shownText(text)) };
  const isProblem = isFailedPrompt(event) || (ending === "problem" && text !== TURN_STOPPED);
  return { seq, ts, role: isProblem ? "error" : role, who: from, text: shownText(text) };
}

/** Turns a run of a session's events into lines. A step has one line, at the place of its start. */
class EventLines {
  readonly #steps: Steps;
  readonly #places = new WeakMap<ToolStep, { seq: number; ts: number }>();
  /** The starts that have been taken, and whose ends have not. */
  readonly #open = new Map<string, StoredEvent & { kind: "tool_start" }>();

  constructor(readonly journal: Journal, readonly source: { session: string }) {
    this.#steps = new Steps(readSession(journal, source.session)?.dir);
  }

  #lineOf(event: StoredEvent): PageLine | undefined {
    if (event.kind === "tool_start") this.#open.set(event.id, event);
    if (event.kind === "tool_end") {
      const start = this.#open.has(event.id) ? undefined : otherHalfOf(this.journal, this.source, event);
      if (start) this.#lineOf(start);
      this.#open.delete(event.id);
    }
    const step = event.kind === "permission" ? undefined : this.#steps.take(event);
    if (!step) return saidLine(event);
    const { seq, ts } = this.#places.get(step) ?? event;
    this.#places.set(step, { seq, ts });
    return { seq, ts, role: "tool", step: { seq, line: step.line, state: step.state } };
  }

  /** With `looksAhead`, a step that ends after the last of `events` is given as it has ended. */
  take(events: readonly StoredEvent[], looksAhead = false): PageLine[] {
    const lines = events.flatMap((event) => this.#lineOf(event) ?? []);
    for (const start of looksAhead ? [...this.#open.values()] : []) {
      const end = otherHalfOf(this.journal, this.source, start);
      if (end) lines.push(this.#lineOf(end)!);
    }
    return [...new Map(lines.map((line) => [line.seq, line])).values()];
  }
}

function sessionState(context: PageContext, id: string): SessionState | undefined {
  const session = readSession(context.journal, id);
  if (!session?.isShared) return undefined;
  const { name, program, dir, thread, state, started } = session;
  const namesakes = allSessions(context.journal).filter((other) => other.name === name);
  const [current] = namesakes;
  const older = namesakes.filter((other) => other.isShared && other.started < started);
  const unread = isInTurn(session) ? context.hub.linkOf(id)?.prompts.waitingTexts ?? [] : [];
  return {
    name: plainText(name),
    program: plainText(program),
    folder: shownFolder(context, dir),
    thread,
    state,
    unread: unread.map((text) => maskedExcerpt(plainText(text), UNREAD_CHARACTERS)),
    heir: current?.isShared && current.id !== id ? current.id : undefined,
    forerunner: older.sort((a, b) => b.started - a.started)[0]?.id,
  };
}

export function sessionTranscript(context: PageContext, session: string): Transcript {
  const [{ journal, hub }, source] = [context, { session }];
  const draft = new ProseDraft();
  let followed: EventLines | undefined;
  return {
    isReadable: () => readSession(journal, session)?.isShared ?? false,
    state: () => ({ kind: "session", state: sessionState(context, session) }),
    start: () => cursorBefore(journal, source, EVENTS_A_PAGE),
    after(cursor, limit) {
      const follower = new EventFollower(journal, source, cursor);
      const events = follower.read(limit);
      followed ??= new EventLines(journal, source);
      return { lines: followed.take(events), last: follower.cursor, isFull: events.length === limit };
    },
    before(seq) {
      const events = eventsBefore(journal, source, seq, EVENTS_A_PAGE);
      const first = events[0]?.seq ?? 0;
      const lines = new EventLines(journal, source).take(events, true).filter((line) => line.seq >= first);
      return { lines, earlier: events.length === EVENTS_A_PAGE ? first : undefined };
    },
    progress() {
      const patch = draft.patchTo(hub.draftOf(session));
      return patch ? [{ kind: "draft", ...patch }] : [];
    },
  };
}
