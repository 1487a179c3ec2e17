// A queued task is its rows and its order. No process holds it, so none can take it down by dying.

import { isLocked } from "../base/files.ts";
import type { Journal } from "./journal.ts";
import type { Masked } from "./messages.ts";

/** The holder of a call that is in the queue. A process's name starts with a digit. */
export const THE_QUEUE = "queue";

/** Why a task does not start, other than that every place is taken. */
export interface TaskWait<Text extends string = string> {
  readonly kind: string;
  /** It completes "waits for". */
  readonly text: Text;
}

/** The kind of wait of a task whose sender's variables were lost with the queue's keeper. */
export const LACKS_VARIABLES = "variables";

/** What a task's sender has set as the earliest start. */
export interface Schedule {
  /** The tasks that must succeed first. */
  readonly after?: readonly string[];
  readonly notBefore?: number;
  /** Whether `notBefore` was given as a length of time, and so moves when the clock is set. */
  readonly isDelay?: boolean;
}

/** A sent task that has not started. */
export interface UnstartedTask extends Schedule {
  readonly id: string;
  readonly askId: number;
  readonly caller: string;
  readonly holder: string;
  readonly isFollowUp: boolean;
  /** Whether it has run before, until a usage limit. */
  readonly wasLimited: boolean;
  readonly wait?: TaskWait;
  readonly host?: string;
  /** Present while it waits for its host. */
  readonly awayReason?: string;
  readonly awaySince?: number;
}

const UNSTARTED = "FROM calls INDEXED BY open_calls CROSS JOIN tasks ON id = task WHERE state != 'ended'";
const IN_QUEUE = `${UNSTARTED} AND holder = '${THE_QUEUE}'`;
const COLUMNS = `id, ask AS askId, caller, holder, waits_in_thread AS isFollowUp, waits_for AS waitJson,
  after_tasks AS afterJson, not_before AS notBefore, host, away_reason AS awayReason, away_since AS awaySince,
  EXISTS (SELECT 1 FROM calls AS tried WHERE tried.ask = calls.earlier_try AND tried.task = id) AS wasLimited`;

/** The ids of the tasks whose results an unfinished task is still to be given. */
export const AWAITED_TASKS = "SELECT value FROM tasks, json_each(after_tasks) WHERE NOT has_ended";

/** A home's one keeper is the process that holds this file's lock. The file also says where its socket is. */
export function keeperLockPath(home: string): string {
  return `${home}/queue.lock`;
}

export function isQueueKept(home: string): boolean {
  return isLocked(keeperLockPath(home));
}

/** Oldest first. */
export function queuedTasks(journal: Journal): UnstartedTask[] {
  return journal.all(`SELECT ${COLUMNS} ${IN_QUEUE} ORDER BY ask`);
}

export function unstartedTask(journal: Journal, id: string): UnstartedTask | undefined {
  const sql = `SELECT ${COLUMNS} FROM tasks CROSS JOIN calls ON task = id
    WHERE id = ? AND kind = 'sent' AND state = 'queued'`;
  return journal.get(sql, id);
}

/** The ended tasks of `caller` that were to follow others, and never started. Oldest first. */
export function unrunFollowers(journal: Journal, caller: string): { id: string; after: string[] }[] {
  const sql =
    `SELECT id, after_tasks AS afterJson FROM tasks WHERE has_ended AND after_tasks IS NOT NULL AND caller = ?
    AND NOT EXISTS (SELECT 1 FROM calls WHERE task = tasks.id AND has_started) ORDER BY rowid`;
  return journal.all(sql, caller);
}

/** Stands for the queued tasks, or for those that wait for one `kind` of thing. Undefined if there are none. */
export function queueMark(journal: Journal, kind?: string): string | undefined {
  const which = kind === undefined
    ? `FROM calls WHERE state != 'ended' AND holder = '${THE_QUEUE}' AND ?1 IS NULL`
    : `FROM tasks CROSS JOIN calls ON task = id WHERE NOT has_ended AND waits_for ->> 'kind' = ?1`;
  return journal.value(`SELECT count(*) || ' ' || sum(ask) ${which}`, kind);
}

/** The open calls that a process holds. Without the queue's, they are few. */
export function heldCalls(
  journal: Journal,
): { ask: number; holder: string; state: string; awayReason?: string }[] {
  return journal.all(
    `SELECT ask, holder, state, away_reason AS awayReason FROM calls WHERE state != 'ended' AND holder < '${THE_QUEUE}'`,
  );
}

/** The queued tasks that somebody has cancelled or stopped. */
export function withdrawnTasks(journal: Journal): { id: string; askId: number }[] {
  return journal.all(`SELECT id, ask AS askId ${IN_QUEUE} AND (stopping OR cancelling)`);
}

export function setSchedule(
  journal: Journal,
  id: string,
  { after, notBefore, isDelay = false }: Schedule,
): void {
  const sql =
    "UPDATE tasks SET after_tasks = :after, not_before = :notBefore, is_delay = :isDelay WHERE id = :id";
  journal.run(sql, { after, notBefore, isDelay, id });
}

/** For a worker that gives its task up until `notBefore`, when another may take it over. */
export function deferTask(journal: Journal, id: string, notBefore: number): void {
  const sql = "UPDATE tasks SET has_worker = 0, not_before = ?, is_delay = 0, updated = ? WHERE id = ?";
  journal.run(sql, notBefore, journal.clock.now(), id);
}

export function setWait(journal: Journal, id: string, wait: TaskWait<Masked> | undefined): void {
  journal.run("UPDATE tasks SET waits_for = :wait WHERE id = :id", { wait, id });
}

/** Takes a task that has no worker from its sender. `sender` must hold no secret. False if it is too late for that. */
export function putInQueue(journal: Journal, id: string, sender: object): boolean {
  const release = `UPDATE calls SET holder = '${THE_QUEUE}' WHERE task = ?1 AND state = 'queued'
    AND NOT (SELECT has_worker FROM tasks WHERE id = ?1)`;
  return journal.transaction(() =>
    journal.run(release, id).changes > 0 &&
    journal.run("UPDATE tasks SET sender = :sender WHERE id = :id", { sender, id }).changes > 0
  );
}

/** What `putInQueue` was given. */
export function senderOf<T>(journal: Journal, id: string): T | undefined {
  return journal.value("SELECT sender AS senderJson FROM tasks WHERE id = ?", id);
}

/** Lets the task outlive its worker, until `forgetSender`. `sender` is as for `putInQueue`. */
export function recordSender(journal: Journal, id: string, sender: object): void {
  journal.run("UPDATE tasks SET sender = :sender WHERE id = :id AND NOT has_ended", { sender, id });
}

/** For a worker that gives up a task which has not started, so that another may take it over. */
export function releaseTask(journal: Journal, id: string): void {
  journal.run("UPDATE tasks SET has_worker = 0 WHERE id = ?", id);
}

/** To be called before a task does anything that must not be done twice. Until then, its worker's death only requeues it. */
export function forgetSender(journal: Journal, ask: number): void {
  const sql =
    "UPDATE tasks SET sender = NULL WHERE id = (SELECT task FROM calls WHERE ask = ?) AND sender IS NOT NULL";
  journal.run(sql, ask);
}

/** Gives the queue back the call of a dead worker. False unless it came from there, and has done nothing yet. */
export function returnToQueue(journal: Journal, ask: number): boolean {
  const sql = `UPDATE tasks SET has_worker = 0
    WHERE id = (SELECT task FROM calls WHERE ask = ? AND state != 'ended') AND sender IS NOT NULL`;
  if (journal.run(sql, ask).changes === 0) return false;
  journal.run(
    `UPDATE calls SET holder = '${THE_QUEUE}', state = 'queued', has_started = 0 WHERE ask = ?`,
    ask,
  );
  return true;
}
