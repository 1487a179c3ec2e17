// A task is a public id for one call or several. What its calls hold is read from them, and not stored again.

import type { Changes } from "../base/changes.ts";
import type { CheckReport } from "../base/check.ts";
import type { ErrorKind } from "../base/errors.ts";
import type { OutcomeName } from "../base/outcome.ts";
import { titleOf } from "../base/text/plain_text.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { type CallOutcome, type DriftReport, markStarted, outcomeName } from "./calls.ts";
import type { Journal } from "./journal.ts";
import type { Masked } from "./messages.ts";
import { HAS_STARTED } from "./tries.ts";

export type TaskStatus = "submitted" | "working" | "completed" | "failed" | "cancelled";
/** `sent` runs in a worker of its own. The others are calls that outlasted their request to a server. */
export type TaskKind = "sent" | "ask" | "council";

export interface NewTask {
  readonly kind: TaskKind;
  /** Who collects the result. */
  readonly caller: string;
  readonly agent?: string;
  readonly skill?: string;
  readonly ref?: string;
}

export interface Task extends NewTask {
  readonly id: string;
  readonly status: TaskStatus;
  /** Present once it has ended. */
  readonly outcome?: OutcomeName;
  /** Those of all its calls, masked. */
  readonly warnings: readonly string[];
  /** The first line of its message, masked. */
  readonly title: string;
  readonly thread: string;
  readonly created: number;
  readonly updated: number;
  /** The reply or, if the task did not complete, what there is of it. */
  readonly result: string;
  readonly error: string;
  /** True where the agent's program reported the error, whose own words are the end of the result. */
  readonly isErrorInResult: boolean;
  /** Whether its result is one agent's reply to a request with a schema. */
  readonly isStructured: boolean;
  /** True while it works on a host with which hail is not in touch. */
  readonly isOutOfReach: boolean;
  /** True for an agent's task that ended without a steer of the person's. */
  readonly hasLostSteer: boolean;
  readonly failure?: ErrorKind;
  /** The task that has tried it again. */
  readonly retriedAs?: string;
  readonly mission?: DriftReport;
  /** Those of its last call. A council has its members' in its thread. */
  readonly changes?: Changes;
  readonly check?: CheckReport;
  /** The id of the race that it runs in. */
  readonly race?: string;
}

export interface TaskEnd<Text extends string = string> {
  readonly status: "completed" | "failed" | "cancelled";
  readonly result?: Text;
  readonly error?: Text;
  readonly failure?: ErrorKind;
}

/** A task's status, result and error as its last call, named `last`, tells them. */
const STATUS_OF_LAST =
  "CASE last.outcome WHEN 'answered' THEN 'completed' WHEN 'cancelled' THEN 'cancelled' ELSE 'failed' END";
const RESULT_OF_LAST =
  "iif(last.outcome = 'answered', (SELECT text FROM messages WHERE id = last.end_message), last.partial_reply)";
/** A call's changes name its worktree as it was when the call ended. */
const CHANGES_OF_LAST = `CASE
  WHEN last.worktree IS NULL OR last.changes -> 'worktree' IS NULL
    OR EXISTS (SELECT 1 FROM worktrees WHERE name = last.worktree AND is_unapplied) THEN last.changes
  ELSE json_patch(last.changes, '{"worktree": null, "worktree_closed": true}') END`;

const SELECT_TASKS = `
  SELECT tasks.id, tasks.kind, caller, skill, ref, race, created, updated, failure, has_lost_steer AS hasLostSteer,
    coalesce(agent, (SELECT recipient FROM messages WHERE id = last.ask)) AS agent,
    coalesce(tasks.thread, first.thread, '') AS thread, substr(coalesce(message, first.text, ''), 1, 2000) AS title,
    CASE WHEN has_ended THEN coalesce(status, ${STATUS_OF_LAST})
      WHEN tasks.kind != 'sent' OR ${HAS_STARTED} THEN 'working' ELSE 'submitted' END AS status,
    iif(has_ended, coalesce(result, ${RESULT_OF_LAST}, ''), '') AS result,
    iif(has_ended, coalesce(error, last.reason, ''), '') AS error,
    has_ended AND last.reason_facts ->> 'isInReply' IS 1 AS isErrorInResult,
    last.reason_facts ->> 'advisedLevel' AS advisedLevel,
    iif(last.state = 'ended', last.drift, NULL) AS missionJson, last.outcome AS lastOutcome,
    iif(tasks.kind = 'council', NULL, ${CHANGES_OF_LAST}) AS changesJson, last.check_report AS checkJson,
    (SELECT task FROM calls WHERE earlier_try = last.ask) AS retriedAs,
    tasks.kind != 'council' AND last.has_schema IS 1 AS isStructured,
    last.state IS 'running' AND last.away_reason IS NOT NULL AS isOutOfReach,
    (SELECT json_group_array(DISTINCT value) FROM calls, json_each(calls.warnings) WHERE task = tasks.id) AS warningsJson
  FROM tasks
  LEFT JOIN messages AS first ON first.id = (SELECT min(ask) FROM calls WHERE task = tasks.id)
  LEFT JOIN calls AS last ON last.ask = (SELECT max(ask) FROM calls WHERE task = tasks.id)`;

/** A task can end apart from its last call: a council has several, and a worker can die between two. */
function outcomeOfTask({ status, kind }: Task, last: CallOutcome | undefined): OutcomeName | undefined {
  if (status === "completed") return "answered";
  if (status !== "failed") return status === "cancelled" ? status : undefined;
  if (last === "interrupted") return last;
  return kind === "council" || last === undefined || last === "answered" ? "failed" : outcomeName(last);
}

/** The task's error, with what became of it or can. It is added here, so that every face has it. */
function withWayOn(
  { id, kind, status, error, retriedAs, race }: Task,
  last: CallOutcome | undefined,
  advisedLevel: string | undefined,
): string {
  if (retriedAs) return `${error}\nIt was retried as ${retriedAs}.`;
  if (kind !== "sent" || status !== "failed") return error;
  if (last === "interrupted") return `${error} To carry on: hail retry ${id}`;
  // A race's table says how to go on.
  if (last === "check_failed" && !race) return `${error}\nTo have the agent fix that: hail retry ${id}`;
  if (last === "blocked" && advisedLevel) {
    return `${error}\nTo carry on: hail retry ${id} --permissions ${advisedLevel}`;
  }
  const needsFlag = last === "blocked" || last === "timed_out";
  return needsFlag ? `${error}\nTo carry on, with other flags: hail retry ${id}` : error;
}

function selectTasks(journal: Journal, condition: string, value: string | number): Task[] {
  return journal.all<Task & { lastOutcome?: CallOutcome; advisedLevel?: string }>(
    `${SELECT_TASKS} WHERE ${condition}`,
    value,
  )
    .map(({ lastOutcome, advisedLevel, ...task }) => ({
      ...task,
      title: titleOf(task.title),
      outcome: outcomeOfTask(task, lastOutcome),
      error: withWayOn(task, lastOutcome, advisedLevel),
    }));
}

export function isActive({ status }: Task): boolean {
  return status === "submitted" || status === "working";
}

export function readTask(journal: Journal, id: string): Task | undefined {
  return selectTasks(journal, "tasks.id = ?", id)[0];
}

/** The latest `limit` tasks and every unfinished one, oldest first. */
export function readLatestTasks(journal: Journal, limit: number): Task[] {
  const latest = `SELECT rowid FROM tasks WHERE NOT has_ended
    UNION ALL SELECT * FROM (SELECT rowid FROM tasks ORDER BY rowid DESC LIMIT ?)`;
  return selectTasks(journal, `tasks.rowid IN (${latest}) ORDER BY tasks.rowid`, limit);
}

/** Every unfinished task, and those that ended from `since` on, oldest first. */
export function readTasksSince(journal: Journal, since: number): Task[] {
  const wanted = `SELECT rowid FROM tasks WHERE NOT has_ended
    UNION ALL SELECT rowid FROM tasks INDEXED BY ended_tasks WHERE has_ended AND updated >= ?`;
  return selectTasks(journal, `tasks.rowid IN (${wanted}) ORDER BY tasks.rowid`, since);
}

/** The time since which `count` tasks have ended. 0 if fewer have. */
export function startOfLatestEnds(journal: Journal, count: number): number {
  const sql =
    "SELECT updated FROM tasks INDEXED BY ended_tasks WHERE has_ended ORDER BY updated DESC LIMIT 1 OFFSET ?";
  return journal.value(sql, count - 1) ?? 0;
}

/** The task or, if it was retried, the last of its retries. */
export function latestTry(journal: Journal, id: string): Task | undefined {
  let task = readTask(journal, id);
  while (task?.retriedAs) task = readTask(journal, task.retriedAs);
  return task;
}

/** The latest task that was sent with `ref`, or its latest retry, and the digest of its request. */
export function taskWithRef(journal: Journal, ref: string): (Task & { readonly digest: string }) | undefined {
  const row = journal.get<{ id: string; digest: string }>("SELECT id, digest FROM tasks WHERE ref = ?", ref);
  const task = row && latestTry(journal, row.id);
  return row && task && { ...task, ref, digest: row.digest };
}

/** The task's calls, oldest first. */
export function callsOfTask(journal: Journal, id: string): { ask: number; isOpen: boolean }[] {
  return journal.all("SELECT ask, state != 'ended' AS isOpen FROM calls WHERE task = ? ORDER BY ask", id);
}

export function linkCall(journal: Journal, task: string, askId: number): void {
  journal.run("UPDATE calls SET task = ? WHERE ask = ?", task, askId);
}

/** The call `ask` is then the next try of the task that had the ref, which can no longer be retried. */
function takeRef(journal: Journal, ref: string, ask: number): void {
  const sql =
    "UPDATE OR IGNORE calls SET earlier_try = (SELECT max(ask) FROM calls WHERE task = ?) WHERE ask = ?";
  journal.run(sql, taskWithRef(journal, ref)?.id, ask);
  journal.run("UPDATE tasks SET ref = NULL, digest = NULL WHERE ref = ?", ref);
}

/** Makes a task of calls that this process holds, and returns its id. Its ref is taken from any earlier task. */
export function createTask(
  journal: Journal,
  asks: readonly number[],
  { kind, caller, agent, skill, ref, digest }: NewTask & { readonly digest?: string },
): string {
  return journal.transaction(() => {
    let id: string;
    do id = `k-${randomHex(8)}`; while (journal.has("SELECT 1 FROM tasks WHERE id = ?", id));
    if (ref !== undefined) takeRef(journal, ref, asks[0]!);
    const now = journal.clock.now();
    journal.insert("tasks", { id, created: now, updated: now, kind, caller, agent, skill, ref, digest });
    for (const ask of asks) linkCall(journal, id, ask);
    return id;
  });
}

export function awaitsWorker(journal: Journal, id: string): boolean {
  const sql = "SELECT 1 FROM tasks WHERE id = ? AND kind = 'sent' AND NOT has_ended AND NOT has_worker";
  return journal.has(sql, id);
}

/** Also true of a task whose worker has given it back to the queue. */
export function hasHadWorker(journal: Journal, id: string): boolean {
  const sql = `SELECT 1 FROM tasks WHERE id = ?
    AND (has_worker OR EXISTS (SELECT 1 FROM calls WHERE task = id AND has_started))`;
  return journal.has(sql, id);
}

/** Makes this process the one worker of the task and its call. False if the task has one, or was given up for dead. */
export function takeOver(journal: Journal, id: string, askId: number): boolean {
  const holder = journal.locks.id;
  const takeCall = "UPDATE calls SET holder = ? WHERE ask = ? AND task = ? AND state != 'ended'";
  return journal.transaction(() =>
    awaitsWorker(journal, id) && journal.run(takeCall, holder, askId, id).changes > 0 &&
    journal.run("UPDATE tasks SET has_worker = 1 WHERE id = ?", id).changes > 0
  );
}

/** How many sent tasks are running or queued. */
export function countSentTasks(journal: Journal): number {
  return journal.value("SELECT count(*) FROM tasks WHERE NOT has_ended AND kind = 'sent'")!;
}

/** The process that answers for the task, or the queue. Undefined once the task has ended. */
export function holderOfTask(journal: Journal, id: string): string | undefined {
  const sql =
    "SELECT holder FROM tasks JOIN calls ON task = id WHERE id = ? AND NOT has_ended ORDER BY ask DESC";
  return journal.value(sql, id);
}

/** Takes the task and its call out of the queue. False if the call has ended there. */
export function startTask(journal: Journal, id: string, askId: number): boolean {
  const sql = "UPDATE tasks SET updated = ?, waits_for = NULL WHERE id = ?";
  return markStarted(journal, askId) && journal.run(sql, journal.clock.now(), id).changes > 0;
}

/** Orders the task's calls to end, and any that it would still make. */
export function markCancelling(journal: Journal, id: string): void {
  journal.run("UPDATE tasks SET cancelling = 1 WHERE id = ? AND NOT has_ended", id);
}

/** Records how a task ended. A failure counts as cancelled if somebody asked for that. */
export function endTask(journal: Journal, id: string, end: TaskEnd<Masked>): void {
  const { status, failure, result = "", error = "" } = end;
  const sql =
    `UPDATE tasks SET has_ended = 1, is_unseen = 1, sender = NULL, updated = ?2, failure = ?3, (status, result, error) = (
    SELECT nullif(iif(?4 = 'failed' AND cancelling, 'cancelled', ?4), iif(last.ask, ${STATUS_OF_LAST}, NULL)),
      nullif(?5, ${RESULT_OF_LAST}), nullif(?6, last.reason)
    FROM (SELECT 1) LEFT JOIN calls AS last
      ON last.ask = (SELECT max(ask) FROM calls WHERE task = ?1) AND last.state = 'ended'
  ) WHERE id = ?1`;
  // A transaction first retries this process's deferred writes, so the call's end is recorded before the task's.
  journal.transaction(() => journal.run(sql, id, journal.clock.now(), failure, status, result, error));
}
