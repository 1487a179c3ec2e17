// The events of calls and of live sessions, in one order. A reader keeps a cursor, and asks for what came after it.

import { until, type Wakeup } from "../base/async.ts";
import type { Event } from "../base/event.ts";
import { clip } from "../base/text/characters.ts";
import { maskCutSecret } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { Usage } from "../base/usage.ts";
import type { Bindings, Journal } from "./journal.ts";
import { type Masked, masked } from "./messages.ts";

/** How much a live session's transcript keeps of a tool's input or output, or of a notice. */
export const STEP_CHARACTERS = 2000;
const NAME_CHARACTERS = 200;
/** What is read past a limit, so that a secret which the limit would cut is still seen whole. */
export const SECRET_UNITS = 8192;

/** A call by its ask, or a live session by its id. */
export type EventSource = { readonly call: number } | { readonly session: string };
export type MaskedEvent = Event & { readonly text: Masked };
/** `seq` rises in the order in which events were stored, and is never given out again. */
export type StoredEvent = MaskedEvent & { readonly seq: number; readonly ts: number };

function maskedStart(text: string, limit: number): string {
  const start = text.slice(0, 2 * limit + SECRET_UNITS);
  return clip(masked(plainText(start === text ? text : maskCutSecret(start))), limit);
}

/** An event that has come whole, as it may be stored: plain, masked, and with at most `limit` characters of text. */
export function maskedEvent(event: Event, limit = STEP_CHARACTERS): MaskedEvent {
  return {
    ...event,
    ..."tool" in event && { tool: maskedStart(event.tool, NAME_CHARACTERS) },
    ..."id" in event && event.id !== undefined && { id: maskedStart(event.id, NAME_CHARACTERS) },
    text: maskedStart(event.text, limit),
  } as MaskedEvent;
}

function ofSource(source: EventSource): string {
  return "call" in source ? "call = :call" : "session = :session";
}

/** Returns the event's `seq`, or undefined if its session already has one under `key`. */
export function appendEvent(
  journal: Journal,
  source: EventSource,
  { kind, text, ...details }: MaskedEvent,
  key?: string | null,
): number | undefined {
  const sql = `INSERT INTO events (call, session, ts, kind, text, details, key)
    VALUES (:call, :session, :ts, :kind, :text, :details, :key) ON CONFLICT DO NOTHING`;
  const { changes, id } = journal.run(sql, { ...source, ts: journal.clock.now(), kind, text, details, key });
  return changes > 0 ? id : undefined;
}

/** Records that a session's event is the prompt of `call`, or was said in answer to it. */
export function linkToCall(journal: Journal, seq: number, call: number): void {
  journal.run("UPDATE events SET for_call = (SELECT ask FROM calls WHERE ask = ?) WHERE seq = ?", call, seq);
}

/** The ids of the ask and the last message of the call to which a session's event is linked. */
export function linkedMessages(journal: Journal, seq: number): number[] {
  const sql = `SELECT messages.id FROM events JOIN calls ON ask = for_call
    JOIN messages ON messages.id IN (ask, end_message) WHERE seq = ?`;
  return journal.column(sql, seq);
}

/** The rows of a call's text. Joined, they are all that it has said. */
function textRows(journal: Journal, call: number): { seq: number; text: string }[] {
  return journal.all("SELECT seq, text FROM events WHERE call = ? AND kind = 'text' ORDER BY seq", call);
}

/** Text that is taken back may be the start of a secret, or a footer, so it must not stay in an earlier row. */
function eraseTextFrom(journal: Journal, call: number, position: number): void {
  let start = 0;
  for (const { seq, text } of textRows(journal, call)) {
    if (start >= position) journal.run("DELETE FROM events WHERE seq = ?", seq);
    else if (start + text.length > position) {
      journal.run("UPDATE events SET text = ? WHERE seq = ?", text.slice(0, position - start), seq);
    }
    start += text.length;
  }
}

/** Belongs in a transaction. */
export function appendCallEvents(journal: Journal, call: number, events: readonly MaskedEvent[]): void {
  for (const event of events) {
    if (event.kind === "text" && event.at !== undefined) eraseTextFrom(journal, call, event.at);
    appendEvent(journal, { call }, event);
  }
}

/** The answer of a call whose agent got as far as giving one, or else all that the agent had said. */
export function lastWordsOf(journal: Journal, call: number): string {
  const answer = "SELECT text FROM events WHERE call = ? AND kind = 'ending' AND details ->> 'isOk'";
  return journal.value(answer, call) ?? textRows(journal, call).map(({ text }) => text).join("");
}

/** What the call had spent when its last usage was stored. */
export function lastUsageOf(journal: Journal, call: number): Usage | undefined {
  const sql =
    "SELECT details -> 'usage' AS usageJson FROM events WHERE call = ? AND kind = 'usage' ORDER BY seq DESC";
  return journal.value(sql, call);
}

/** For a call that has ended with `reply`: deletes its ending, and every event if they tell no more than the reply. */
export function dropRepeatedEvents(journal: Journal, call: number, reply: string): void {
  const kinds = journal.column("SELECT DISTINCT kind FROM events WHERE call = ?", call);
  if (kinds.length === 0) return;
  journal.run("DELETE FROM events WHERE call = ? AND kind = 'ending'", call);
  if (!kinds.every((kind) => ["text", "usage", "ending", "cut"].includes(kind))) return;
  if (!reply.trimStart().startsWith(lastWordsOf(journal, call).trim())) return;
  journal.run("DELETE FROM events WHERE call = ?", call);
}

/** The cursor after which only the last `count` events of `source` are left. 0 if that is all of them. */
export function cursorBefore(journal: Journal, source: EventSource, count: number): number {
  const sql = `SELECT seq FROM events WHERE ${ofSource(source)} ORDER BY seq DESC LIMIT 1 OFFSET ?`;
  return journal.value(sql, source, count) ?? 0;
}

/** The last prompt or ending of a session, which tells how its last turn stands. Only the start of its text is read. */
export function lastTurnEvent(journal: Journal, session: string): StoredEvent | undefined {
  const sql = `SELECT seq, ts, kind, substr(text, 1, 100) AS text, details FROM events
    WHERE session = ? AND kind IN ('prompt', 'ending') ORDER BY seq DESC LIMIT 1`;
  return storedEvents(journal, sql, session)[0];
}

/** The `seq` of each event of a session after `cursor`, for a screen that reads only those in view. */
export function seqsAfter(journal: Journal, session: string, cursor: number): number[] {
  return journal.column("SELECT seq FROM events WHERE session = ? AND seq > ? ORDER BY seq", session, cursor);
}

const STEP_KINDS = "('tool_start', 'tool_end', 'denial')";

function storedEvents(journal: Journal, sql: string, ...bindings: Bindings): StoredEvent[] {
  return journal.all<{ details: string }>(sql, ...bindings)
    .map(({ details, ...row }) => ({ ...JSON.parse(details), ...row }));
}

/** The last `limit` events after `cursor` that tell of a call's steps, without the tools' output. */
export function latestStepEvents(
  journal: Journal,
  call: number,
  cursor: number,
  limit: number,
): StoredEvent[] {
  const sql = `SELECT seq, ts, kind, iif(kind = 'tool_end', '', text) AS text, details FROM events
    WHERE call = ? AND seq > ? AND kind IN ${STEP_KINDS} ORDER BY seq DESC LIMIT ?`;
  return storedEvents(journal, sql, call, cursor, limit).reverse();
}

/** The last `limit` events before the one at `seq`, oldest first. */
export function eventsBefore(
  journal: Journal,
  source: EventSource,
  seq: number,
  limit: number,
): StoredEvent[] {
  const sql = `SELECT seq, ts, kind, text, details FROM events
    WHERE ${ofSource(source)} AND seq < ? ORDER BY seq DESC LIMIT ?`;
  return storedEvents(journal, sql, source, seq, limit).reverse();
}

/** A tool's start and end are no longer paired where so many events lie between them. */
const FARTHEST_PAIR = 2000;

/** The end of a tool's start, or the start of its end. A program may use an id again once its step has ended. */
export function otherHalfOf(
  journal: Journal,
  source: EventSource,
  { seq, kind, id }: StoredEvent & { kind: "tool_start" | "tool_end" },
): StoredEvent | undefined {
  const [side, order] = kind === "tool_start" ? [">", "ASC"] : ["<", "DESC"];
  const near = `SELECT seq FROM events WHERE ${ofSource(source)} AND seq ${side} ?
    ORDER BY seq ${order} LIMIT ${FARTHEST_PAIR}`;
  const sql = `SELECT seq, ts, kind, text, details FROM (${near}) CROSS JOIN events USING (seq)
    WHERE kind IN ('tool_start', 'tool_end') AND details ->> 'id' = ? LIMIT 1`;
  return storedEvents(journal, sql, source, seq, id).find((other) => other.kind !== kind);
}

export function countSteps(journal: Journal, call: number): number {
  return journal.value("SELECT count(*) FROM events WHERE call = ? AND kind = 'tool_start'", call)!;
}

export function lastEventOf(journal: Journal, call: number): Pick<StoredEvent, "kind" | "ts"> | undefined {
  return journal.get(
    "SELECT kind, ts FROM events WHERE call = ? AND kind != 'usage' ORDER BY seq DESC",
    call,
  );
}

/** Reads the events of one source in order, each once. */
export class EventFollower {
  constructor(readonly journal: Journal, readonly source: EventSource, public cursor = 0) {}

  /** The events after the cursor, which moves past them. */
  read(limit = -1): StoredEvent[] {
    const sql = `SELECT seq, ts, kind, text, details FROM events
      WHERE ${ofSource(this.source)} AND seq > ? ORDER BY seq LIMIT ?`;
    const events = storedEvents(this.journal, sql, this.source, this.cursor, limit);
    this.cursor = events.at(-1)?.seq ?? this.cursor;
    return events;
  }

  /** Gives `look` the new events at each look, even if there are none, until it finds something or `signal` aborts. */
  follow<T>(
    look: (events: StoredEvent[]) => T | undefined | Promise<T | undefined>,
    signal: AbortSignal,
    wakeup?: Wakeup,
  ): Promise<T | undefined> {
    return until(() => look(this.read()), signal, wakeup);
  }
}
