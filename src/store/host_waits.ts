// A queued call with an `away_reason` waits for its host. Its `away_since` stays until its start has been ordered there.

import type { Journal } from "./journal.ts";
import type { Masked } from "./messages.ts";

/** The kind of a task's wait for its host. */
export const HOST_WAIT = "host";
/** How long such a wait lasts at most. */
export const HOST_WAIT_SECONDS = 30 * 86_400;

const QUEUED_FOR_HOST = `ask IN (SELECT ask FROM calls INDEXED BY open_calls
  WHERE state != 'ended' AND state = 'queued' AND host = :host)`;

/** Whether anything has ever run there, which shows that the name is no slip. */
export function wasHostReached(journal: Journal, host: string): boolean {
  const sql = `SELECT 1 FROM calls WHERE host = ? AND (kept_progress > 0 OR outcome = 'answered')
    ORDER BY ask DESC LIMIT 1`;
  return journal.has(sql, host);
}

/** Since when the call has found its host out of reach, if it has. */
export function awaySince(journal: Journal, ask: number): number | undefined {
  return journal.value("SELECT away_since FROM calls WHERE ask = ?", ask);
}

/** Undoes the start of a task that has done nothing. `sender` is as for `putInQueue`. */
export function undoStart(journal: Journal, task: string, ask: number, sender: object | undefined): void {
  journal.run("UPDATE calls SET state = 'queued', kept_job = NULL WHERE ask = ? AND state != 'ended'", ask);
  journal.run(
    "UPDATE calls SET has_started = 0 WHERE task = ? AND (ask = ? OR outcome = 'not_started')",
    task,
    ask,
  );
  journal.run("UPDATE tasks SET has_worker = 0, sender = :sender WHERE id = :task", { sender, task });
}

/** Makes `ask` wait for the host, and the other queued tasks for it, but for those that another agent may take. */
export function markHostAway(journal: Journal, host: string, ask: number, reason: Masked): void {
  const sql = `UPDATE calls SET away_since = coalesce(away_since, :now), away_reason = :reason
    WHERE ${QUEUED_FOR_HOST}
      AND (ask = :ask OR EXISTS (SELECT 1 FROM tasks WHERE id = task AND kind = 'sent' AND skill IS NULL))`;
  journal.run(sql, { host, ask, reason, now: journal.clock.now() });
}

export function markHostBack(journal: Journal, host: string): void {
  journal.run(`UPDATE calls SET away_reason = NULL WHERE ${QUEUED_FOR_HOST}`, { host });
}
