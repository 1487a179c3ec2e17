// The tasks whose end the person is to be told of, unless somebody sees it first.

import { PERSON } from "../config/names.ts";
import { type Journal, SHORT_WAIT_MS } from "./journal.ts";
import { PAYLOAD_SECONDS } from "./payloads.ts";
import { markSeen } from "./thread_lists.ts";

export function oweNotice(journal: Journal, task: string): void {
  journal.run("UPDATE tasks SET owes_notice = 1 WHERE id = ?", task);
}

/** Whether any task owes a notice. With `hasEnded`, any that has ended, or any that has not. */
export function isNoticeOwed(journal: Journal, hasEnded?: boolean): boolean {
  return journal.has(
    "SELECT 1 FROM tasks WHERE owes_notice AND has_ended = coalesce(?, has_ended)",
    hasEnded,
  );
}

/** Whether the thread of a row of `tasks` has its unread mark. */
const IS_UNREAD = `EXISTS (
  SELECT 1 FROM calls CROSS JOIN messages ON messages.id = ask CROSS JOIN thread_activity USING (thread)
  WHERE task = tasks.id AND unread IS NOT NULL)`;

/** For how long a result waits to be collected. Its exact text lasts no longer. */
export const UNCOLLECTED_SECONDS = PAYLOAD_SECONDS;

/** The tasks with a reply that nobody has collected or read. */
export const UNCOLLECTED_TASKS = `SELECT id FROM tasks WHERE has_ended AND is_unseen
  AND (caller != '${PERSON}' OR ${IS_UNREAD})
  AND EXISTS (SELECT 1 FROM calls WHERE task = tasks.id AND outcome = 'answered')`;

/** The person's tasks that have yet to end, or whose end they have neither collected nor read, oldest first. */
export function tasksToCollect(journal: Journal): string[] {
  const sql =
    `SELECT id FROM tasks WHERE caller = ?1 AND rowid IN (SELECT rowid FROM tasks WHERE NOT has_ended
    UNION ALL SELECT rowid FROM tasks INDEXED BY ended_tasks WHERE has_ended AND updated > ?2 AND is_unseen AND ${IS_UNREAD}
  ) ORDER BY rowid`;
  return journal.column(sql, PERSON, journal.clock.now() - UNCOLLECTED_SECONDS);
}

export interface EndToTell {
  readonly id: string;
  readonly updated: number;
  readonly isRead: boolean;
  /** The latest notice that was to tell of it. */
  readonly notice?: string;
}

/** The ended tasks that owe a notice, in the order of their ends. */
export function endsToTell(journal: Journal): EndToTell[] {
  return journal.all(`SELECT id, updated, notice, NOT has_lost_steer AND NOT ${IS_UNREAD} AS isRead
    FROM tasks WHERE owes_notice AND has_ended ORDER BY updated`);
}

export function linkNotice(journal: Journal, task: string, notice: string): void {
  journal.run("UPDATE tasks SET notice = ? WHERE id = ?", notice, task);
}

/** A notice that was made of ended tasks. One that is tried again has a new id, but the same `lastTask`. */
export interface ToldEnds {
  readonly notice: string;
  readonly lastTask: string;
  readonly ended: number;
  readonly count: number;
}

/** The notices of the tasks that ended after `since`. */
export function toldEnds(journal: Journal, since: number): ToldEnds[] {
  const sql = `SELECT notice, id AS lastTask, max(updated) AS ended, count(*) AS count FROM tasks
    WHERE has_ended AND updated > ? AND EXISTS (SELECT 1 FROM decisions WHERE question = notice) GROUP BY notice`;
  return journal.all(sql, since);
}

export function clearNotice(journal: Journal, task: string): void {
  journal.run("UPDATE tasks SET owes_notice = 0 WHERE id = ?", task);
}

export function markSteerLost(journal: Journal, task: string): void {
  journal.run("UPDATE tasks SET has_lost_steer = 1 WHERE id = ?", task);
}

/** The agent that collects its task does not tell the person of their lost steer. */
const NO_NOTICE = "owes_notice = owes_notice AND has_lost_steer";

/** Such a mark must not cost anybody a task's result, so this never throws. */
function tryToMark(journal: Journal, task: string, changes: string): void {
  try {
    if (!journal.has("SELECT 1 FROM tasks WHERE id = ? AND (owes_notice OR is_unseen)", task)) return;
    journal.unlessBusy(
      SHORT_WAIT_MS,
      () => void journal.run(`UPDATE tasks SET ${changes} WHERE id = ?`, task),
    );
  } catch {
    // On a full disk, the person is told of what they know.
  }
}

/** For whoever waits for the task, and has yet to be shown its end. */
export function waiveNotice(journal: Journal, task: string): void {
  tryToMark(journal, task, NO_NOTICE);
}

/** For whoever has seen that the task has ended. */
export function markEndSeen(journal: Journal, task: string): void {
  tryToMark(journal, task, `is_unseen = 0, ${NO_NOTICE}`);
}

/**
 * Clears the thread's unread mark as far as the person has been shown the ends of their tasks, but not past an end that
 * nobody has seen. Never throws.
 */
export function markCollectedSeen(journal: Journal, thread: string): void {
  const isRetried = "EXISTS (SELECT 1 FROM calls AS later WHERE later.earlier_try = calls.ask)";
  const sql = `SELECT min(max(end_message) FILTER (WHERE NOT is_unseen AND caller = '${PERSON}'),
      coalesce(min(end_message) FILTER (WHERE is_unseen AND NOT ${isRetried}) - 1, max(end_message)))
    FROM thread_activity CROSS JOIN messages USING (thread) CROSS JOIN calls ON end_message = messages.id
    CROSS JOIN tasks ON tasks.id = task WHERE thread_activity.thread = ? AND messages.id >= unread AND has_ended`;
  try {
    const last = journal.value<number>(sql, thread);
    if (last) journal.unlessBusy(SHORT_WAIT_MS, () => markSeen(journal, thread, last));
  } catch {
    // On a full disk, the mark stays.
  }
}

/** The latest ended tasks that a notice has told of, newest first. */
export function tasksToldOf(journal: Journal, limit: number): string[] {
  const sql = `SELECT id FROM tasks INDEXED BY ended_tasks WHERE has_ended AND notice IS NOT NULL
    ORDER BY updated DESC LIMIT ?`;
  return journal.column(sql, limit);
}
