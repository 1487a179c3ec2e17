// Tasks that may write in one git work tree take turns. A task waits only for a call that runs, or for an earlier task
// that waits for nothing but the same turn or a place, so the waits form no circle.

import { openCallsAbove } from "./calls.ts";
import type { Journal } from "./journal.ts";

/** The `work_tree` of a call on another machine, until hail has had a reason to look there. */
export const UNKNOWN_TREE = "";

/** The kind of a task's wait for its turn. */
export const TREE_WAIT = "tree";

/** An open call that may write in a work tree. */
export interface TreeCall {
  readonly ask: number;
  readonly host?: string;
  readonly tree: string;
  readonly worktree?: string;
  readonly parent?: number;
  readonly agent: string;
  readonly thread: string;
  readonly task?: string;
  readonly holder: string;
  readonly isRunning: boolean;
}

const TREE_CALLS =
  `SELECT ask, host, work_tree AS tree, worktree, parent, recipient AS agent, messages.thread, task, holder,
    state = 'running' AS isRunning
  FROM calls INDEXED BY open_calls_by_tree CROSS JOIN messages ON messages.id = ask
  WHERE state != 'ended' AND work_tree IS NOT NULL`;

export function treeCall(journal: Journal, ask: number): TreeCall | undefined {
  const sql = `${TREE_CALLS.replace(" INDEXED BY open_calls_by_tree", "")} AND ask = ?`;
  return journal.get(sql, ask);
}

/**
 * The call that has its turn before `own`, a running one if there is one. A call from inside another waits only for
 * those that the same call has made, since any other may be waiting for it.
 */
export function callAheadInTree(journal: Journal, own: TreeCall): TreeCall | undefined {
  if (own.tree === UNKNOWN_TREE) return undefined;
  const inside = openCallsAbove(journal, own.parent).length > 0 ? own.parent : undefined;
  const others =
    `${TREE_CALLS} AND work_tree = :tree AND host IS :host AND (:inside IS NULL OR parent = :inside)`;
  const isNext = `EXISTS (SELECT 1 FROM tasks WHERE tasks.id = task AND kind = 'sent'
    AND coalesce(waits_for ->> 'kind', '${TREE_WAIT}') = '${TREE_WAIT}')`;
  const find = (condition: string): TreeCall | undefined =>
    journal.get(`${others} AND ${condition} LIMIT 1`, { ...own, inside });
  return find("state = 'running' AND ask != :ask") ?? find(`state = 'queued' AND ask < :ask AND ${isNext}`);
}

/** The holders of the running calls that may write on this machine. */
export function localWriters(journal: Journal): string[] {
  return journal.column(
    "SELECT holder FROM calls WHERE state = 'running' AND work_tree IS NOT NULL AND host IS NULL",
  );
}

/** The folders on its host whose work trees must be known before `own` can tell whether it has to wait. */
export function foldersToLookUp(journal: Journal, own: TreeCall): string[] {
  const onHost =
    "FROM calls INDEXED BY open_calls_by_tree WHERE state != 'ended' AND work_tree IS NOT NULL AND host = :host AND worktree IS NULL";
  const rivals = `${onHost} AND ask != :ask AND (state = 'running' OR ask < :ask)`;
  const sql = `SELECT DISTINCT folder ${onHost} AND work_tree = '${UNKNOWN_TREE}'
    AND (state = 'running' OR ask <= :ask) AND EXISTS (SELECT 1 ${rivals})`;
  return own.host === undefined || own.worktree ? [] : journal.column(sql, own);
}

/** What an open call has found out about that folder. */
export function knownTree(journal: Journal, host: string, folder: string): string | undefined {
  const sql =
    `SELECT work_tree FROM calls INDEXED BY open_calls_by_tree WHERE state != 'ended' AND work_tree IS NOT NULL
    AND host = ? AND folder = ? AND worktree IS NULL LIMIT 1`;
  return journal.value(sql, host, folder);
}

/** Without `tree`, the folder is in none. */
export function recordTree(journal: Journal, host: string, folder: string, tree: string | undefined): void {
  const sql = `UPDATE calls SET work_tree = ? WHERE state != 'ended' AND work_tree = '${UNKNOWN_TREE}'
    AND host = ? AND folder = ?`;
  journal.run(sql, tree, host, folder);
}
