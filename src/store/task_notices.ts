// The tasks whose end the person is to be told of, unless somebody sees it first.

import { type Journal, SHORT_WAIT_MS } from "./journal.ts";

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

/** The ended tasks that owe a notice, in the order of their ends. `isRead` is by the unread mark of the thread. */
export function endsToTell(journal: Journal): { id: string; updated: number; isRead: boolean }[] {
  return journal.all(`SELECT id, updated, NOT EXISTS (
      SELECT 1 FROM calls CROSS JOIN messages ON messages.id = ask CROSS JOIN thread_activity USING (thread)
      WHERE task = tasks.id AND unread IS NOT NULL
    ) AS isRead FROM tasks WHERE owes_notice AND has_ended ORDER BY updated`);
}

/** False if the task owed none, as when another process was first. */
export function takeNotice(journal: Journal, task: string): boolean {
  return journal.run("UPDATE tasks SET owes_notice = 0 WHERE id = ? AND owes_notice", task).changes > 0;
}

/** For whoever has seen that the task has ended. That must not cost them its result, so this never throws. */
export function waiveNotice(journal: Journal, task: string): void {
  try {
    if (!journal.has("SELECT 1 FROM tasks WHERE id = ? AND owes_notice", task)) return;
    journal.unlessBusy(SHORT_WAIT_MS, () => void takeNotice(journal, task));
  } catch {
    // On a full disk, the person is told of what they know.
  }
}
