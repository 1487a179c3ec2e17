import { orAfter, until } from "../../base/async.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { parseJson } from "../../base/text/json.ts";
import { MASK } from "../../base/text/mask_secrets.ts";
import { PERSON } from "../../config/names.ts";
import { type Actor, auditCall } from "../../store/audit.ts";
import { ENDING_LIMIT_SECONDS } from "../../store/calls.ts";
import { completeId, unknownId } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { expirePayloadIn, readPayload } from "../../store/payloads.ts";
import { THE_QUEUE } from "../../store/queue.ts";
import { reap } from "../../store/reap.ts";
import { orderCallsToEnd } from "../../store/stop_orders.ts";
import { markCollectedSeen, markEndSeen } from "../../store/task_notices.ts";
import {
  callsOfTask,
  holderOfTask,
  isActive,
  markCancelling,
  readTask,
  type Task,
} from "../../store/tasks.ts";

/** A glance only asks whether the task has ended or its holder died. The longer a wait has lasted, the rarer they get. */
const LONGEST_GLANCE_MS = 1000;
/** A look reads the whole task, for whoever shows its progress. */
const GLANCES_PER_LOOK = 4;
/** For a result that a suspended worker has left in a file. Reaping reads the whole queue. */
const REAP_MS = 30_000;

/** How long a cancel waits for a host that is out of reach. */
const AWAY_SECONDS = 3;

/** The task as it is now, with its result masked. Throws `not_found`. */
export function lookAtTask(journal: Journal, id: string): Task {
  const task = readTask(journal, id);
  if (task) return task;
  throw unknownId(journal, "task", id);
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
  const began = performance.now();
  let [glances, reapedAt] = [0, -Infinity];
  const glance = (): Task | undefined => {
    const holder = holderOfTask(journal, id);
    const hasDied = holder !== undefined && holder !== THE_QUEUE && !journal.locks.isAlive(holder);
    if (glances++ % GLANCES_PER_LOOK > 0 && holder !== undefined && !hasDied) return undefined;
    if (hasDied || performance.now() - reapedAt > REAP_MS) {
      reapedAt = performance.now();
      reap(journal);
    }
    const task = lookAtTask(journal, id);
    if (!isActive(task)) return task;
    onLook?.(task);
  };
  const glanceMs = (): number => Math.min(LONGEST_GLANCE_MS, 25 + (performance.now() - began) / 30);
  const ended = await until(glance, signal, undefined, glanceMs);
  if (ended) markEndSeen(journal, id);
  return ended ?? lookAtTask(journal, id);
}

export const MASKED_NOTICE =
  "This copy has its secrets masked. The exact text was collected before, or is for another caller.";

export interface ExactTask extends Task {
  readonly isMasked: boolean;
  /** True where the result is bare JSON that fits the request's schema. A masked one may no longer be. */
  readonly isJson: boolean;
}

/** The task with its result unmasked, if that is still kept and is for this caller or the person. */
export function withExactResult(journal: Journal, task: Task, caller: string): ExactTask {
  const isEntitled = !isActive(task) && (caller === task.caller || caller === PERSON);
  const exact = isEntitled ? readPayload(journal, { kind: "result", id: task.id }) : undefined;
  const result = exact ?? task.result;
  const isMasked = exact === undefined && task.result.includes(MASK);
  const isJson = task.isStructured && task.status === "completed" && !isMasked && !parseJson(result).problem;
  return { ...task, result, isMasked, isJson };
}

/** To be called when `caller` has been given the whole result. It stays ten minutes, since a pipe may have dropped it. */
export function markDelivered(journal: Journal, task: Task, caller: string): void {
  if (!isActive(task) && caller === task.caller) {
    expirePayloadIn(journal, { kind: "result", id: task.id }, 600);
    markEndSeen(journal, task.id);
    if (caller === PERSON) markCollectedSeen(journal, task.thread);
  }
}

/** Ends the task's agent, or takes it out of the queue. A task that has ended stays as it is. */
export async function cancelTask(
  journal: Journal,
  id: string,
  by: Actor,
  signal: AbortSignal,
): Promise<Task> {
  lookAtTask(journal, id);
  const openCalls = (): number[] =>
    callsOfTask(journal, id).filter(({ isOpen }) => isOpen).map(({ ask }) => ask);
  const record = (): void => {
    markCancelling(journal, id);
    for (const ask of openCalls()) auditCall(journal, "cancel_requested", by, ask);
  };
  await orderCallsToEnd(journal, { openCalls, order: { kind: "cancel" }, record }, signal);
  const seconds = lookAtTask(journal, id).isOutOfReach ? AWAY_SECONDS : ENDING_LIMIT_SECONDS;
  return await waitForTask(journal, id, orAfter(signal, seconds));
}

/** For a task that is still active after `cancelTask`. */
export function pendingCancelNotice({ id, isOutOfReach }: Task): string {
  return isOutOfReach
    ? `task ${id} is out of reach, so the cancel is kept until it can be delivered. ` +
      `If its host will not come back: hail cancel --force ${id}`
    : `task ${id} has been told to end, but has not yet. See: hail status ${id}`;
}

/** The task's status and, where that is "failed", the outcome that says more, as in "failed, blocked". */
export function stateWords(
  { status, outcome = "failed", isOutOfReach }: Pick<Task, "status" | "outcome"> & Partial<Task>,
): string {
  if (isOutOfReach) return `${status}, out of reach`;
  return status === "failed" && outcome !== "failed" ? `failed, ${outcomeWords(outcome)}` : status;
}

/** The first line of a task's status. */
export function taskHeadline({ clock }: Journal, task: Task): string {
  const { id, kind, agent, skill, thread, updated } = task;
  const who = kind === "council" ? `council ${agent}` : agent ? `agent ${agent}` : `skill ${skill}`;
  const age = Math.max(0, Math.round(clock.now() - updated));
  return `task ${id}: ${stateWords(task)} (${who}, thread ${thread}, ${age}s ago)`;
}
