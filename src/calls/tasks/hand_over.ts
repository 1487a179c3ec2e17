// How an admitted task leaves this process, for a worker or for the queue.

import { HailError, messageOf } from "../../base/errors.ts";
import { isInAgentSandbox } from "../../config/agent_markers.ts";
import type { Services } from "../../core/services.ts";
import { recordPayload, writePayload } from "../../store/payloads.ts";
import { placesTaken } from "../../store/places.ts";
import { recordSender, releaseTask, senderOf, type TaskWait, unstartedTask } from "../../store/queue.ts";
import { awaitsWorker, readTask, type Task } from "../../store/tasks.ts";
import type { Admission } from "../admit.ts";
import type { CallRequest } from "../frozen_call.ts";
import type { Plan } from "../plan.ts";
import { offerToKeeper, senderState, startWorker } from "./dispatch.ts";
import { endWithCall, recordTaskEnd } from "./ending.ts";
import { type SavedSender, saveSender } from "./sender.ts";
import { signInVariables } from "./sign_in.ts";
import { noteWait, placesFor, whyWaiting } from "./waits.ts";
import type { WorkOrder } from "./work_order.ts";

export function keepOrder(
  id: string,
  request: CallRequest,
  { askId, plan }: Admission,
  services: Services,
  brokenSetUps?: number,
): void {
  const [journal, sentFrom] = [services.journal(), services.environment.cwd];
  const { origin, agent } = plan;
  const placed = { ...request, thread: origin.thread, mode: origin.mode };
  const order: WorkOrder = { request: placed, origin, agent: agent.name, askId, sentFrom, brokenSetUps };
  writePayload(journal, { kind: "order", id }, JSON.stringify(order));
  recordPayload(journal, { kind: "order", id });
}

/** Whether the task has a place and nothing to wait for. One that can never start is left for its worker to end. */
export function mayStartNow(id: string, { agent, origin }: Plan, services: Services): boolean {
  const journal = services.journal();
  const task = { ...unstartedTask(journal, id)!, agent: agent.name, origin };
  let wait: TaskWait | undefined;
  try {
    wait = whyWaiting(task, services);
  } catch {
    return true;
  }
  noteWait(journal, task, wait);
  return !wait && placesTaken(journal, id) < placesFor(task, services);
}

export async function handOver(
  task: Task,
  askId: number,
  startsNow: boolean,
  services: Services,
): Promise<void> {
  try {
    const [state, { environment }] = [senderState(services), services];
    // Where the keeper cannot be reached, as in an agent's sandbox, the task waits in its worker.
    const isQueued = !startsNow &&
      await offerToKeeper(
        { kind: "send", task: task.id, state, signIn: signInVariables(task, services) },
        environment,
      ).then(() => true, () => false);
    if (!isQueued) await startWorker(task.id, state, environment);
  } catch (error) {
    const journal = services.journal();
    const hasFailed = journal.transaction(() => {
      if (!awaitsWorker(journal, task.id)) return false;
      recordTaskEnd(journal, task.id, endWithCall(journal, askId, error));
      return true;
    });
    if (hasFailed) {
      throw new HailError("could_not_run", `task ${task.id} failed: ${messageOf(error)}`, { cause: error });
    }
  }
}

/** For a worker whose task must wait. If the hand-over fails, that has ended the task, so this never throws. */
export async function leaveToQueue(id: string, askId: number, services: Services): Promise<void> {
  await handOver(readTask(services.journal(), id)!, askId, false, services).catch(() => {});
}

/** What the queue needs to resume a task of this process. Undefined in a sandbox, which its tasks must not leave. */
export function ownSender(id: string, services: Services): SavedSender | undefined {
  if (isInAgentSandbox(services.environment.variables)) return undefined;
  return saveSender(senderState(services), signInVariables(readTask(services.journal(), id)!, services));
}

/** For a worker whose task has done nothing yet: its death then only requeues the task. False in a sandbox. */
export function makeResumable(id: string, services: Services): boolean {
  const sender = senderOf<SavedSender>(services.journal(), id) ?? ownSender(id, services);
  if (sender) recordSender(services.journal(), id, sender);
  return sender !== undefined;
}

/** A task that got a worker straight from its `send` has turned out to have to wait. */
export class MustQueue extends Error {}

/** For the worker of such a task. Afterwards the task is no longer this process's. */
export async function moveToQueue(id: string, askId: number, services: Services): Promise<void> {
  releaseTask(services.journal(), id);
  await leaveToQueue(id, askId, services);
}
