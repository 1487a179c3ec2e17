import { orAfter, until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { MASK } from "../../base/text/mask_secrets.ts";
import { PERSON } from "../../config/names.ts";
import { SYSTEM_CLOCK } from "../../runner/system_clock.ts";
import { type Actor, auditCall } from "../../store/audit.ts";
import { ENDING_LIMIT_SECONDS } from "../../store/calls.ts";
import { completeId, unknownId } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { orderCallsToEnd } from "../stop_orders.ts";
import { failAbandonedTasks } from "./abandoned.ts";
import { isActive, readLatestTasks, readTask, type Task } from "./records.ts";
import { expireSoon, spooledResult } from "./spool.ts";

/** The task as it is now, with its result masked. Throws `not_found`. */
export function lookAtTask(journal: Journal, id: string): Task {
  failAbandonedTasks(journal);
  const task = readTask(journal, id);
  if (task) return task;
  throw unknownId(journal, "task", id);
}

export function latestTasks(journal: Journal, limit: number): Task[] {
  failAbandonedTasks(journal);
  return readLatestTasks(journal, limit);
}

/**
 * The task once it has ended, or as it is when `signal` aborts. `onLook` is called while it runs. `given` is its id,
 * or a start that `completeId` takes.
 */
export async function waitForTask(
  journal: Journal,
  given: string,
  signal: AbortSignal,
  onLook?: (task: Task) => void,
): Promise<Task> {
  const id = completeId(journal, "task", given);
  const ended = await until(() => {
    const task = lookAtTask(journal, id);
    if (!isActive(task)) return task;
    onLook?.(task);
  }, signal);
  return ended ?? lookAtTask(journal, id);
}

/** What the task's agent has said so far, masked. */
export function outputSoFar(journal: Journal, id: string): string {
  const open = journal.get<{ partial: string }>(
    "SELECT partial FROM calls WHERE task = ? AND state != 'ended' ORDER BY ask",
    id,
  );
  return open?.partial ?? "";
}

export const MASKED_NOTICE =
  "This copy has its secrets masked. The exact text was collected before, or is for another caller.";

/** The task with its result unmasked, if that is still spooled and is for this caller or the person. */
export function withExactResult(
  journal: Journal,
  task: Task,
  caller: string,
): Task & { readonly isMasked: boolean } {
  const isEntitled = !isActive(task) && task.caller !== undefined &&
    (caller === task.caller || caller === PERSON);
  const exact = isEntitled ? spooledResult(journal, task.id) : undefined;
  return {
    ...task,
    result: exact ?? task.result,
    isMasked: exact === undefined && task.result.includes(MASK),
  };
}

/** To be called when `caller` has been given the whole result. It stays a while, since a pipe may have dropped it. */
export function markDelivered(journal: Journal, task: Task, caller: string): void {
  if (!isActive(task) && caller === task.caller) expireSoon(journal, task.id);
}

/** Ends the task's agent, or takes it out of the queue. A task that has ended stays as it is. */
export async function cancelTask(
  journal: Journal,
  id: string,
  by: Actor,
  signal: AbortSignal,
): Promise<Task> {
  const task = lookAtTask(journal, id);
  if (isActive(task) && task.kind === undefined) {
    throw new HailError(
      "other",
      `task ${id} runs in hail-agent, which cannot cancel. End its worker by hand.`,
    );
  }
  const openCalls = (): number[] =>
    journal.all<{ ask: number }>("SELECT ask FROM calls WHERE task = ? AND state != 'ended'", id)
      .map(({ ask }) => ask);
  const record = (): void => {
    journal.run("UPDATE task_runs SET cancelling = 1 WHERE task = ? AND owner IS NOT NULL", id);
    for (const ask of openCalls()) auditCall(journal, "cancel_requested", by, ask);
  };
  await orderCallsToEnd(journal, { openCalls, order: { kind: "cancel" }, record }, signal);
  return await waitForTask(journal, id, orAfter(signal, ENDING_LIMIT_SECONDS));
}

/** The first line of a task's status. */
export function headline({ id, status, kind, agent, skill, thread, updated }: Task): string {
  const who = kind === "council" ? `council ${agent}` : agent ? `agent ${agent}` : `skill ${skill}`;
  return `task ${id}: ${status} (${who}, thread ${thread}, ${
    Math.max(0, Math.round(SYSTEM_CLOCK.now() - updated))
  }s ago)`;
}
