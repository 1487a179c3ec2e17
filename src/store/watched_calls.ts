// The calls whose work a face shows.

import type { Changes } from "../base/changes.ts";
import type { CheckReport } from "../base/check.ts";
import type { OutcomeName, ProblemFacts } from "../base/outcome.ts";
import { type CallOutcome, type CallState, outcomeName } from "./calls.ts";
import type { Journal } from "./journal.ts";

export interface WatchedCall {
  readonly ask: number;
  /** The call from inside which it was made. */
  readonly parent?: number;
  readonly agent: string;
  readonly thread: string;
  readonly folder?: string;
  /** Where its agent runs: in its worktree once that is made, or else in `folder`. */
  readonly workingFolder: () => string | undefined;
  readonly state: CallState;
  /** When it left the queue, or else when it was asked. */
  readonly started: number;
}

/** A task's calls, a thread's from the ask `from` on, or one call. */
export type CallScope =
  | { readonly task: string }
  | { readonly thread: string; readonly from: number }
  | { readonly ask: number };

function conditionOf(scope: CallScope): string {
  if ("task" in scope) return "calls CROSS JOIN messages ON id = ask WHERE task = :task";
  if ("ask" in scope) return "calls CROSS JOIN messages ON id = ask WHERE ask = :ask";
  return "messages CROSS JOIN calls ON ask = id WHERE thread = :thread AND id >= :from AND kind = 'ask'";
}

export function workingFolderOf(journal: Journal, ask: number): string | undefined {
  const sql = `SELECT coalesce(worktrees.folder, calls.folder)
    FROM calls LEFT JOIN worktrees ON name = worktree WHERE ask = ?`;
  return journal.value(sql, ask);
}

/** Oldest first. */
export function watchedCalls(journal: Journal, scope: CallScope): WatchedCall[] {
  const sql =
    `SELECT ask, parent, recipient AS agent, thread, folder, state, ts + coalesce(waited, 0) AS started
    FROM ${conditionOf(scope)} ORDER BY ask`;
  return journal.all<Omit<WatchedCall, "workingFolder">>(sql, scope)
    .map((call) => ({ ...call, workingFolder: () => workingFolderOf(journal, call.ask) }));
}

export interface WatchedEnd {
  readonly outcome: OutcomeName;
  readonly ts: number;
  /** The reply, or what there is of it. */
  readonly reply: string;
  /** Empty for a call that was answered. */
  readonly reason: string;
  readonly facts?: ProblemFacts;
  readonly warnings: readonly string[];
  readonly changes?: Changes;
  readonly check?: CheckReport;
}

/** Undefined while the call is open, and once it has been pruned. */
export function endOfCall(journal: Journal, ask: number): WatchedEnd | undefined {
  const sql = `SELECT outcome, ts, iif(outcome = 'answered', text, partial_reply) AS reply, reason,
      reason_facts AS factsJson, warnings AS warningsJson, changes AS changesJson, check_report AS checkJson
    FROM calls CROSS JOIN messages ON id = end_message WHERE ask = ?`;
  const end = journal.get<Omit<WatchedEnd, "outcome"> & { outcome: CallOutcome }>(sql, ask);
  return end && { ...end, outcome: outcomeName(end.outcome) };
}

/** The oldest open call of the thread, or else the last that was not made from inside another of the thread's. */
export function firstCallToWatch(journal: Journal, thread: string): number {
  const sql = `SELECT coalesce(min(ask) FILTER (WHERE state != 'ended'), max(ask) FILTER (
      WHERE NOT EXISTS (SELECT 1 FROM messages AS above WHERE above.id = parent AND above.thread = ?1)), 0)
    FROM messages CROSS JOIN calls ON ask = id WHERE thread = ?1`;
  return journal.value(sql, thread)!;
}

/** The ask of the call that the message ends, if it ends one. */
export function callEndedBy(journal: Journal, message: number): number | undefined {
  return journal.value("SELECT ask FROM calls WHERE end_message = ?", message);
}

/** Among the thread's last `limit` calls, the tasks of those that have ended without an answer. */
export function unansweredTasksIn(journal: Journal, thread: string, limit: number): string[] {
  const latest = `SELECT task, outcome FROM messages CROSS JOIN calls ON ask = id
    WHERE thread = ? ORDER BY id DESC LIMIT ?`;
  const sql = `SELECT DISTINCT task FROM (${latest}) WHERE task IS NOT NULL AND outcome != 'answered'`;
  return journal.column(sql, thread, limit);
}
