import type { ErrorKind } from "../../base/errors.ts";
import { parseObject, stringAt } from "../../base/text/json.ts";
import { maskCutSecret } from "../../base/text/mask_secrets.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { titleOf } from "../../base/text/plain_text.ts";
import type { Origin } from "../../core/origin.ts";
import type { Journal } from "../../store/journal.ts";
import { type Masked, masked } from "../../store/messages.ts";
import type { DriftReport } from "../assignment.ts";
import { spoolResult } from "./spool.ts";

export type TaskStatus = "submitted" | "working" | "completed" | "failed" | "cancelled";
/** `sent` runs in a worker of its own. The others are calls that outlasted their request to a server. */
export type TaskKind = "sent" | "ask" | "council";

export interface Task {
  readonly id: string;
  readonly status: TaskStatus;
  /** The first line of its message, masked. */
  readonly title: string;
  readonly agent?: string;
  readonly skill?: string;
  readonly thread: string;
  readonly ref?: string;
  readonly created: number;
  readonly updated: number;
  /** The reply or, if the task did not complete, what there is of it. */
  readonly result: string;
  readonly error: string;
  readonly failure?: ErrorKind;
  readonly mission?: DriftReport;
  /** Both are absent for a task of hail-agent's. */
  readonly kind?: TaskKind;
  readonly caller?: string;
}

export interface NewTask {
  readonly kind: TaskKind;
  readonly caller: string;
  readonly origin: Origin;
  readonly message: Masked;
  readonly agent?: string;
  readonly skill?: string;
}

export interface TaskEnd {
  readonly status: "completed" | "failed" | "cancelled";
  readonly result?: string;
  readonly error?: string;
  readonly failure?: ErrorKind;
}

type Row = Pick<Task, "id" | "status" | "created" | "updated" | "result" | "error"> & {
  readonly request: string;
  readonly ref: string | null;
  readonly kind: TaskKind | null;
  readonly caller: string | null;
  readonly failure: ErrorKind | null;
  readonly lastAgent: string | null;
  readonly drift: string | null;
};

/** Spelt as in the index `active_tasks`, so that SQLite uses it. */
export const ACTIVE = "status IN ('submitted', 'working')";

const SELECT_TASKS = `
  SELECT id, status, created, updated, request, result, error, kind, caller, failure,
    (SELECT ref FROM task_refs WHERE task = tasks.id) AS ref,
    (SELECT recipient FROM calls CROSS JOIN messages ON messages.id = ask WHERE task = tasks.id ORDER BY ask DESC) AS lastAgent,
    (SELECT iif(state = 'ended', drift, NULL) FROM calls WHERE task = tasks.id ORDER BY ask DESC) AS drift
  FROM tasks LEFT JOIN task_runs ON task = id`;

function toTask({ request: json, ref, kind, caller, failure, lastAgent, drift, ...row }: Row): Task {
  const request = parseObject(json);
  return {
    ...row,
    title: titleOf(stringAt(request, "message") ?? ""),
    agent: stringAt(request, "agent") ?? lastAgent ?? undefined,
    skill: stringAt(request, "skill"),
    thread: stringAt(request, "thread") ?? "",
    ref: ref ?? undefined,
    failure: failure ?? undefined,
    mission: drift === null ? undefined : JSON.parse(drift),
    kind: kind ?? undefined,
    caller: caller ?? undefined,
  };
}

export function isActive({ status }: Task): boolean {
  return status === "submitted" || status === "working";
}

export function readTask(journal: Journal, id: string): Task | undefined {
  const row = journal.get<Row>(`${SELECT_TASKS} WHERE id = ?`, id);
  return row && toTask(row);
}

/** The latest `limit` tasks and every unfinished one, oldest first. */
export function readLatestTasks(journal: Journal, limit: number): Task[] {
  return journal.all<Row>(
    `${SELECT_TASKS} WHERE tasks.rowid IN (
       SELECT rowid FROM tasks WHERE ${ACTIVE} UNION SELECT * FROM (SELECT rowid FROM tasks ORDER BY rowid DESC LIMIT ?)
     ) ORDER BY tasks.rowid`,
    limit,
  ).map(toTask);
}

/** Records a task that this process answers for, and returns its id. */
export function createTask(
  journal: Journal,
  { kind, caller, origin, message, agent, skill }: NewTask,
): string {
  const { thread, mode, sender, hop } = origin;
  // hail-agent reads this too, and knows no other keys.
  const request = JSON.stringify({
    message,
    agent: agent ?? null,
    skill: skill ?? null,
    thread,
    mode,
    sender,
    hop: hop - 1,
  });
  return journal.transaction(() => {
    let id: string;
    do id = `k-${randomHex(8)}`; while (journal.get("SELECT 1 FROM tasks WHERE id = ?", id));
    journal.run(
      "INSERT INTO tasks (id, created, updated, status, request) VALUES (?1, ?2, ?2, ?3, ?4)",
      ...[id, journal.clock.now(), kind === "sent" ? "submitted" : "working", request],
    );
    journal.run(
      "INSERT OR REPLACE INTO task_runs (task, kind, caller, owner) VALUES (?, ?, ?, ?)",
      ...[id, kind, caller, journal.locks.id],
    );
    return id;
  });
}

export function linkCall(journal: Journal, task: string, askId: number): void {
  journal.run("UPDATE calls SET task = ? WHERE ask = ?", task, askId);
}

/** Records how a task ended. A failure counts as cancelled if somebody asked for that. */
export function endTask(
  journal: Journal,
  id: string,
  { status, result = "", error = "", failure }: TaskEnd,
): void {
  const [maskedResult, maskedError] = [
    masked(status === "completed" ? result : maskCutSecret(result)),
    masked(error),
  ];
  if (maskedResult !== result) spoolResult(journal, id, result);
  journal.transaction(() => {
    const wasCancelled = status === "failed" &&
      journal.get("SELECT 1 FROM task_runs WHERE task = ? AND cancelling", id);
    journal.run(
      "UPDATE tasks SET status = ?, result = ?, error = ?, updated = ? WHERE id = ?",
      ...[wasCancelled ? "cancelled" : status, maskedResult, maskedError, journal.clock.now(), id],
    );
    journal.run("UPDATE task_runs SET owner = NULL, failure = ? WHERE task = ?", failure ?? null, id);
  });
}
