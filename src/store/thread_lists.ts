// Lists of threads, newest first, and their unread marks. No one query's cost grows with the journal.

import type { Journal } from "./journal.ts";
import type { MessageKind } from "./messages.ts";

export interface Activity {
  readonly thread: string;
  /** The id, time and kind of its last message. */
  readonly last: number;
  readonly ts: number;
  readonly kind: MessageKind;
  /** The id of the first message from an agent that the person has not seen. */
  readonly unread?: number;
  readonly isStopped: boolean;
}

/** `newest` selects threads and their `last`. */
function list(journal: Journal, newest: string, ...parameters: (string | number)[]): Activity[] {
  const sql = `SELECT listed.thread, listed.last, ts, kind, unread,
      EXISTS (SELECT 1 FROM threads WHERE thread = listed.thread AND stopped) AS isStopped
    FROM (${newest}) AS listed CROSS JOIN thread_activity USING (thread)
    CROSS JOIN messages ON id = (SELECT max(id) FROM messages WHERE thread = listed.thread) ORDER BY listed.last DESC`;
  return journal.all(sql, ...parameters);
}

const THREADS = "SELECT thread, last FROM thread_activity";
const NEWEST = "ORDER BY last DESC LIMIT ?";
const NAMED = "thread IN (SELECT value FROM json_each(?))";

/** With `before`, those whose last message is older than that one. */
export function allThreads(journal: Journal, limit: number, before = Number.MAX_SAFE_INTEGER): Activity[] {
  return list(journal, `${THREADS} WHERE last < ? ${NEWEST}`, before, limit);
}

export function unreadThreads(journal: Journal, limit: number): Activity[] {
  return list(journal, `${THREADS} WHERE unread IS NOT NULL ${NEWEST}`, limit);
}

export function stoppedThreads(journal: Journal, limit: number): Activity[] {
  const stopped = "SELECT thread, last FROM threads CROSS JOIN thread_activity USING (thread) WHERE stopped";
  return list(journal, `${stopped} ${NEWEST}`, limit);
}

export function threadsWith(journal: Journal, agent: string, limit: number): Activity[] {
  return list(journal, `SELECT thread, last FROM thread_members WHERE name = ? ${NEWEST}`, agent, limit);
}

export function namedThreads(journal: Journal, threads: readonly string[]): Activity[] {
  return list(journal, `${THREADS} WHERE ${NAMED}`, JSON.stringify(threads));
}

export interface ThreadSummary {
  readonly thread: string;
  readonly started: number;
  readonly last: number;
  readonly messages: number;
  readonly stopped: number;
}

/** The most recently active first. */
export function latestThreads(journal: Journal, limit: number): ThreadSummary[] {
  const sql = `SELECT thread, (SELECT ts FROM messages WHERE id = active.last) AS last,
      (SELECT ts FROM messages WHERE thread = active.thread ORDER BY id LIMIT 1) AS started,
      (SELECT count(*) FROM messages WHERE thread = active.thread) AS messages,
      EXISTS (SELECT 1 FROM threads WHERE thread = active.thread AND stopped) AS stopped
    FROM thread_activity AS active
    WHERE EXISTS (SELECT 1 FROM messages WHERE thread = active.thread) ORDER BY active.last DESC LIMIT ?`;
  return journal.all(sql, limit);
}

export function runningThreads(journal: Journal): Map<string, "working" | "queued"> {
  const sql = `SELECT thread, iif(max(state = 'running'), 'working', 'queued') AS work
    FROM calls INDEXED BY open_calls CROSS JOIN messages ON id = ask WHERE state != 'ended' GROUP BY thread`;
  const rows = journal.all<{ thread: string; work: "working" | "queued" }>(sql);
  return new Map(rows.map(({ thread, work }) => [thread, work]));
}

const FIRST_FROM_AGENT =
  "SELECT min(id) FROM messages WHERE thread = ?1 AND id > ?2 AND sender NOT IN ('user', 'human')";

/** Clears the mark as far as the message `last`. What an agent has said since then stays unread. */
export function markSeen(journal: Journal, thread: string, last: number): void {
  const sql = `UPDATE thread_activity SET unread = (${FIRST_FROM_AGENT}) WHERE thread = ?1 AND unread <= ?2`;
  journal.run(sql, thread, last);
}

/** For a question or a notice that was dealt with on its card. Any other message that is new keeps the mark. */
export function markCardSeen(journal: Journal, thread: string): void {
  const sql = `SELECT id FROM thread_activity CROSS JOIN messages ON id = unread
    WHERE thread_activity.thread = ? AND kind IN ('question', 'notice')`;
  const first = journal.value<number>(sql, thread);
  if (first !== undefined) markSeen(journal, thread, first);
}

/** Clears the mark of every thread that has had nothing since the message `last`. */
export function markAllSeen(journal: Journal, last: number): void {
  journal.run("UPDATE thread_activity SET unread = NULL WHERE unread IS NOT NULL AND last <= ?", last);
}

/** Takes back the mark that errors after the message `after` have set. A reply since then keeps it. */
export function markErrorsSeen(journal: Journal, thread: string, after: number): void {
  const sql = `UPDATE thread_activity SET unread = (${FIRST_FROM_AGENT} AND kind != 'error')
    WHERE thread = ?1 AND unread > ?2`;
  journal.run(sql, thread, after);
}
