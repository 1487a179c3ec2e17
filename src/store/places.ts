import type { Journal } from "./journal.ts";
import { UNHELD } from "./kept_calls.ts";
import { HAS_STARTED } from "./tries.ts";

/** The running calls whose hosts were tried in vain. Those on the host of the task `?1` are left out. */
const OUT_OF_REACH = `FROM calls INDEXED BY kept_calls WHERE kept_job IS NOT NULL AND state != 'ended'
  AND away_reason != ?2 AND host IS NOT (SELECT host FROM calls WHERE task = ?1 ORDER BY ask DESC)`;

/**
 * How many places under `max_running` are not for this task: those of started tasks, and of earlier ones that want one.
 * Work for a host that is out of reach counts only against that host's other tasks.
 */
export function placesTaken(journal: Journal, id: string): number {
  const sql = `SELECT count(*) FROM tasks WHERE NOT has_ended AND kind = 'sent' AND CASE
    WHEN ${HAS_STARTED} THEN id NOT IN (SELECT task ${OUT_OF_REACH})
    ELSE waits_for IS NULL AND rowid < (SELECT rowid FROM tasks WHERE id = ?1)
      AND NOT EXISTS (SELECT 1 FROM calls WHERE task = tasks.id AND host IN (SELECT host ${OUT_OF_REACH})) END`;
  return journal.value(sql, id, UNHELD)!;
}
