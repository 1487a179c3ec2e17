// Who waits for a decision, a call or a task. The daemon tells from it which live session needs the person.

import type { Journal } from "./journal.ts";

/** A hail that waits on behalf of the program that runs it. */
export interface Waiter {
  readonly holder: string;
  /** The conversation that the program has named as the caller. */
  readonly conversation?: string;
  /** A digest of the MCP call, by which a program that names no conversation can find the caller. */
  readonly toolCall?: string;
  /** When the wait began. */
  readonly since: number;
}

/** An open decision, and one waiter whom it holds up. */
export interface DecisionWait {
  readonly decision: string;
  /** Absent unless the person is being asked a question about it. */
  readonly question?: string;
  readonly waiter: Waiter;
  /** Whether it is a task's, which goes on without its waiter. */
  readonly isInTask: boolean;
}

/** `id` is a task's, a decision's own, or that of its question. */
export function setWaiter(journal: Journal, id: string, waiter: Waiter): void {
  journal.run("UPDATE decisions SET waiter = ?2 WHERE id = ?1 OR question = ?1", id, JSON.stringify(waiter));
  journal.run("UPDATE tasks SET waiter = ?2 WHERE id = ?1", id, JSON.stringify(waiter));
}

/**
 * A decision holds up its own waiter. One without a waiter comes from a call, and holds up whoever waits for the open
 * calls of its thread, or for those above them. The sender of a task does not wait for it until it says so.
 */
export function decisionWaits(journal: Journal): DecisionWait[] {
  const sql = `WITH RECURSIVE
    awaiting AS MATERIALIZED (
      SELECT id AS decision, iif(ended IS NULL, question, NULL) AS question, waiter,
        coalesce(thread, subject ->> 'thread') AS thread, created
      FROM decisions WHERE closed IS NULL AND state = 'awaiting' AND kind != 'notice' AND holder IS NOT :self),
    open AS MATERIALIZED (
      SELECT ask, parent, messages.thread, task IS NOT NULL AS isInTask,
        coalesce(tasks.waiter, iif(tasks.kind = 'sent', NULL, calls.waiter)) AS waiter,
        calls.waiter IS NULL AND tasks.kind IS NOT 'sent' AS isNested
      FROM calls INDEXED BY open_calls CROSS JOIN messages ON messages.id = ask LEFT JOIN tasks ON tasks.id = task
      WHERE calls.state != 'ended' AND EXISTS (SELECT 1 FROM awaiting)),
    held (decision, ask) AS (
      SELECT decision, ask FROM awaiting CROSS JOIN open USING (thread) WHERE awaiting.waiter IS NULL
      UNION SELECT decision, parent FROM held JOIN open USING (ask) WHERE isNested)
    SELECT decision, question, waiter AS waiterJson, 0 AS isInTask, created FROM awaiting WHERE waiter IS NOT NULL
    UNION SELECT decision, question, open.waiter, isInTask, created
      FROM held JOIN open USING (ask) JOIN awaiting USING (decision) WHERE open.waiter IS NOT NULL
    ORDER BY created`;
  return journal.all(sql, { self: journal.locks.id });
}
