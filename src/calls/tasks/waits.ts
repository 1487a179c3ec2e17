// Why a task does not start yet. Its sender, the queue's keeper and its worker all ask here, and the worker has the last
// word, under the write lock.

import { HailError } from "../../base/errors.ts";
import { zonedTime } from "../../base/text/times.ts";
import type { Origin } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { openCallsAbove } from "../../store/calls.ts";
import { HOST_WAIT, HOST_WAIT_SECONDS } from "../../store/host_waits.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import {
  isQueueKept,
  LACKS_VARIABLES,
  setWait,
  type TaskWait,
  THE_QUEUE,
  type UnstartedTask,
  unstartedTask,
} from "../../store/queue.ts";
import { isActive, readTask, type Task } from "../../store/tasks.ts";
import { waitsInThread } from "../../store/thread_turns.ts";
import { TREE_WAIT } from "../../store/tree_turns.ts";
import { isInsideTurn, isTurnTaken } from "../turns/cost_turns.ts";
import { rateRefusal } from "../guards.ts";
import { treeWait } from "../workspace/tree_turns.ts";
import { stateWords } from "./follow.ts";

/** A task that has not started, with the part of its order that its waits depend on. */
export interface WaitingTask extends UnstartedTask {
  readonly agent: string;
  readonly origin: Origin;
}

export type QueueServices = Pick<Services, "config" | "journal">;

export interface WaitReason {
  readonly kind: string;
  /** What the task waits for, if anything. Throws if it can never start. It runs for each queued task, so it must be cheap. */
  readonly check: (task: WaitingTask, services: QueueServices) => string | undefined;
  /** True if the wait can end by time alone. The keeper then looks each second, and not only when a call starts or ends. */
  readonly isPolled?: boolean;
}

export function earlierTasks(
  { after = [] }: UnstartedTask,
  { journal }: Pick<Services, "journal">,
): string | undefined {
  const open = after.filter((id) => {
    const task = readTask(journal(), id);
    if (task && (isActive(task) || task.status === "completed")) return isActive(task);
    const what = task ? `did not succeed (${stateWords(task)})` : "has been pruned";
    throw new HailError("other", `it did not run, since it was to follow task ${id}, which ${what}.`);
  });
  return open.length > 0 ? `${open.length > 1 ? "tasks" : "task"} ${open.join(", ")} to succeed` : undefined;
}

function itsTime(
  { notBefore, wasLimited, agent }: WaitingTask,
  { journal }: QueueServices,
): string | undefined {
  if (notBefore === undefined || journal().clock.now() >= notBefore) return undefined;
  const what = wasLimited ? `${agent}'s usage limit, until` : "its time,";
  return `${what} ${zonedTime(notBefore).slice(0, 19).replace("T", " ")}`;
}

function threadTurn(task: WaitingTask, { journal }: QueueServices): string | undefined {
  if (!task.isFollowUp || !waitsInThread(journal(), task.askId)) return undefined;
  return `${task.agent}'s earlier work in thread ${task.origin.thread}`;
}

function itsHost(
  { host, awayReason, awaySince = 0 }: WaitingTask,
  { journal }: QueueServices,
): string | undefined {
  if (awayReason === undefined || journal().clock.now() - awaySince > HOST_WAIT_SECONDS) return undefined;
  return `${host}, which is out of reach: ${awayReason.replace(/\.$/, "")}`;
}

function treeTurn({ askId }: WaitingTask, { journal, config }: QueueServices): string | undefined {
  return config.tasks.takeTurns ? treeWait(journal(), askId) : undefined;
}

function costTurn({ agent: name }: WaitingTask, { journal, config }: QueueServices): string | undefined {
  const agent = config.agents.get(name);
  return agent && isTurnTaken(journal(), agent)
    ? `${name}'s other call to end (max_cost_per_day)`
    : undefined;
}

function rate(
  { origin, askId }: WaitingTask,
  { journal, config: { policy } }: QueueServices,
): string | undefined {
  if (!policy.isRateSet || !rateRefusal(journal(), policy, origin.sender, askId)) return undefined;
  return "room under rate_per_minute";
}

/** The first that holds is the one that is shown. */
const REASONS: readonly WaitReason[] = [
  { kind: "task", check: earlierTasks },
  { kind: "time", check: itsTime },
  { kind: "thread", check: threadTurn },
  { kind: HOST_WAIT, check: itsHost },
  { kind: TREE_WAIT, check: treeTurn },
  { kind: "cost", check: costTurn },
  { kind: "rate", check: rate, isPolled: true },
];

/** Undefined for a task that needs only a place. Throws the reason why the task will never start, if there is one. */
export function whyWaiting(task: WaitingTask, services: QueueServices): TaskWait | undefined {
  for (const { kind, check } of REASONS) {
    const text = check(task, services);
    if (text !== undefined) return { kind, text };
  }
}

export function isPolled({ kind }: TaskWait): boolean {
  return REASONS.some((reason) => reason.kind === kind && reason.isPolled);
}

/** A task from inside a call has no limit, since the tasks that have the places may be waiting for that call. */
export function placesFor({ origin }: WaitingTask, services: QueueServices): number {
  const isInsideTask = openCallsAbove(services.journal(), origin.parent).some(({ isSent }) => isSent);
  return isInsideTask || isInsideTurn(services, origin) ? Infinity : services.config.tasks.maxRunning;
}

/** Records the wait if it is a new one. A task with a wait leaves its place to the tasks behind it. */
export function noteWait(journal: Journal, task: UnstartedTask, wait: TaskWait | undefined): void {
  if (wait?.text !== task.wait?.text) setWait(journal, task.id, wait && { ...wait, text: masked(wait.text) });
}

/** What a queued task waits for, in words that complete "waits for". */
export function waitOf(journal: Journal, { id, status }: Task): string | undefined {
  const task = status === "submitted" ? unstartedTask(journal, id) : undefined;
  if (!task) return undefined;
  if (task.holder === THE_QUEUE && task.wait?.kind !== LACKS_VARIABLES && !isQueueKept(journal.home)) {
    return "the queue to go on, as it does at your next send or wait";
  }
  return task.wait?.text ?? "a free place";
}

export function waitLine(journal: Journal, task: Task): string | undefined {
  const wait = waitOf(journal, task);
  return wait && `waits for ${wait}`;
}

function noticeOf(kind: string, journal: Journal, { id, status }: Task): string | undefined {
  const wait = status === "submitted" ? unstartedTask(journal, id)?.wait : undefined;
  return wait?.kind === kind ? `task ${id} waits for ${wait.text}.` : undefined;
}

/** For whoever waits for a task that cannot start until the person acts. */
export function keysNotice(journal: Journal, task: Task): string | undefined {
  return noticeOf(LACKS_VARIABLES, journal, task);
}

/** For whoever waits for a task that cannot start until its host is back. */
export function hostNotice(journal: Journal, task: Task): string | undefined {
  return noticeOf(HOST_WAIT, journal, task);
}
