// The calls that try one request form a chain, in which each call has at most one next.

import type { CallOutcome } from "./calls.ts";
import type { Journal } from "./journal.ts";

/** Whether a row of `tasks` has started. One that has waited for a usage limit must start anew. */
export const HAS_STARTED = `EXISTS (SELECT 1 FROM calls WHERE task = tasks.id AND has_started
  AND ask >= (SELECT coalesce(max(ask), 0) FROM calls WHERE task = tasks.id AND earlier_try IS NOT NULL))`;

/** The call that has tried again what `ask` did not get done. */
export function nextTryOf(journal: Journal, ask: number): { task?: string; thread: string } | undefined {
  return journal.get(
    "SELECT task, thread FROM calls CROSS JOIN messages ON id = ask WHERE earlier_try = ?",
    ask,
  );
}

/** Whether the call's agent was seen to say or do anything. */
export function hasShownWork(journal: Journal, ask: number): boolean {
  const sql = `SELECT 1 FROM calls WHERE ask = ?1 AND (partial_reply != ''
    OR EXISTS (SELECT 1 FROM events WHERE call = ?1 AND kind IN ('tool_start', 'denial')))`;
  return journal.has(sql, ask);
}

/** The last of `ask` and the tries before it that may have reached an agent. */
export function lastTryThatRan(
  journal: Journal,
  ask: number,
): { ask: number; outcome: CallOutcome } | undefined {
  const sql =
    `WITH RECURSIVE tries (ask) AS (SELECT ? UNION SELECT earlier_try FROM calls JOIN tries USING (ask))
    SELECT ask, outcome FROM tries CROSS JOIN calls USING (ask) WHERE has_started AND outcome != 'not_started'
    ORDER BY ask DESC`;
  return journal.get(sql, ask);
}
