// The worktrees that hail has made. A row has no foreign key, so that unapplied work stays findable after a prune.

import type { Changes } from "../base/changes.ts";
import type { Journal } from "./journal.ts";

export interface NewWorktree {
  readonly name: string;
  readonly thread: string;
  /** The last one that ran in it. */
  readonly task?: string;
  /** Who asked for it, and of which agent. */
  readonly sender: string;
  readonly agent: string;
  readonly host?: string;
  /** The folder that it stands in for. */
  readonly source: string;
}

export interface Worktree extends NewWorktree {
  /** These three are known once it has been made: git's own folder, the worktree, and where its agent runs. */
  readonly repository?: string;
  readonly top?: string;
  readonly folder?: string;
  /** False once its folder is removed, while its applied work is kept for a follow-up. */
  readonly isPresent: boolean;
  /** Also true while a call runs in it, and where hail could not look afterwards. */
  readonly isUnapplied: boolean;
  /** Since its start, as hail last saw them. */
  readonly changes?: Changes;
  readonly updated: number;
}

interface WorktreeUpdate
  extends Pick<Partial<Worktree>, "repository" | "top" | "folder" | "changes" | "updated"> {
  readonly is_present?: boolean;
  readonly is_unapplied?: boolean;
  readonly holder?: null;
}

const SELECT_WORKTREES =
  `SELECT name, thread, task, sender, agent, host, source, repository, top, folder, updated,
  is_present AS isPresent, is_unapplied AS isUnapplied, changes AS changesJson FROM worktrees`;

export function branchOf(name: string): string {
  return `hail-${name}`;
}

/** Of one that exists, only the task is renewed. */
export function addWorktree(journal: Journal, worktree: NewWorktree): void {
  const sql = `INSERT INTO worktrees (name, thread, task, sender, agent, host, source, updated)
    VALUES (:name, :thread, :task, :sender, :agent, :host, :source, :now)
    ON CONFLICT DO UPDATE SET task = excluded.task WHERE excluded.task IS NOT NULL AND task IS NOT excluded.task`;
  journal.run(sql, { ...worktree, now: journal.clock.now() });
}

export function readWorktree(journal: Journal, name: string): Worktree | undefined {
  return journal.get(`${SELECT_WORKTREES} WHERE name = ?`, name);
}

export function updateWorktree(journal: Journal, name: string, update: WorktreeUpdate): void {
  const columns = Object.keys(update).map((column) => `${column} = :${column}`);
  journal.run(`UPDATE worktrees SET ${columns} WHERE name = :name`, { ...update, name });
}

export function dropWorktree(journal: Journal, name: string): void {
  journal.run("DELETE FROM worktrees WHERE name = ?", name);
}

/** Makes this process the worktree's holder. False if it has a living one, or is gone. */
export function holdWorktree(journal: Journal, name: string): boolean {
  const { id } = journal.locks;
  return journal.transaction(() => {
    const holder = journal.value<string>("SELECT holder FROM worktrees WHERE name = ?", name);
    if (holder && (holder === id || journal.locks.isAlive(holder))) return false;
    return journal.run("UPDATE worktrees SET holder = ? WHERE name = ?", id, name).changes > 0;
  });
}

/** Those with work that was never applied, oldest first. */
export function unappliedWorktrees(journal: Journal): Worktree[] {
  return journal.all(`${SELECT_WORKTREES} WHERE is_unapplied ORDER BY updated`);
}

/** Those without such work that were last used before `before`. */
export function idleWorktrees(journal: Journal, before: number): Worktree[] {
  return journal.all(`${SELECT_WORKTREES} WHERE NOT is_unapplied AND updated <= ? ORDER BY random()`, before);
}

export function worktreesOfThread(journal: Journal, thread: string): Worktree[] {
  return journal.all(`${SELECT_WORKTREES} WHERE thread = ? ORDER BY updated`, thread);
}

/** Those with this whole name, branch, thread or last task. */
export function worktreesCalled(journal: Journal, word: string): Worktree[] {
  return journal.all(
    `${SELECT_WORKTREES} WHERE ? IN (name, 'hail-' || name, thread, task) ORDER BY updated`,
    word,
  );
}

/** The calls that run in the worktree or wait to, with those that its agent has made from there. */
export function openCallsIn(
  journal: Journal,
  { name, host, top }: Worktree,
): { ask: number; agent: string; task?: string }[] {
  const sql =
    `SELECT ask, recipient AS agent, task FROM calls INDEXED BY open_calls CROSS JOIN messages ON id = ask
    WHERE state != 'ended' AND (worktree = ? OR host IS ? AND instr(folder || '/', ? || '/') = 1) ORDER BY ask`;
  return journal.all(sql, name, host, top);
}

export interface CallWithChanges {
  readonly ask: number;
  readonly agent: string;
  readonly worktree?: string;
  readonly host?: string;
  readonly isOpen: boolean;
  readonly changes?: Changes;
}

/** The calls of a task or thread, oldest first. */
export function callsWithChanges(
  journal: Journal,
  kind: "task" | "thread",
  id: string,
): CallWithChanges[] {
  const sql =
    `SELECT ask, recipient AS agent, worktree, host, state != 'ended' AS isOpen, changes AS changesJson
    FROM messages JOIN calls ON ask = id WHERE ${kind} = ? ORDER BY ask`;
  return journal.all(sql, id);
}
