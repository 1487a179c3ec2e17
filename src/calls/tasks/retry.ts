// A task that did not succeed is tried again as a new task, from the exact request that was kept for that.

import { HailError, messageOf, refusal, usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { isReadOnly } from "../../config/modes.ts";
import { PERSON } from "../../config/names.ts";
import { callerOf } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import type { Approval } from "../../store/approvals.ts";
import { readAsk, type RecordedAsk } from "../../store/asks.ts";
import { completeId } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { readPayload } from "../../store/payloads.ts";
import { callsOfTask, isActive, latestTry, type Task } from "../../store/tasks.ts";
import { checkAccess } from "../access.ts";
import { repeatRefusal } from "../earlier_try.ts";
import { findAgent } from "../find_agent.ts";
import type { Choices } from "../follow_up.ts";
import type { CallRequest } from "../frozen_call.ts";
import type { AskRequest } from "../request.ts";
import type { Start } from "../routes.ts";
import { submit } from "../submit.ts";
import { lookAtTask } from "./follow.ts";
import { checkCanFollow, endStrandedFollowers, followersToRetry } from "./followers.ts";
import { asTask } from "./send.ts";
import type { WorkOrder } from "./work_order.ts";

/** What a retry may do otherwise than its task did. */
export type RetryChanges = Pick<AskRequest, "agent" | "permissions" | "timeoutSeconds" | "waitsForLimit">;

/** The task's last call and its order. Throws unless the task can be tried again. */
function keptOrder(journal: Journal, task: Task): { last: RecordedAsk; order: WorkOrder } {
  const { id, status, thread, kind, agent } = task;
  if (isActive(task)) throw usageError(`task ${id} is still ${status}. Wait for it with: hail wait ${id}`);
  if (status === "completed") {
    throw usageError(`task ${id} has succeeded. Get its reply with: hail wait ${id}`);
  }
  const ask = callsOfTask(journal, id).at(-1)?.ask;
  const repeat = repeatRefusal(journal, ask);
  if (repeat) throw repeat;
  const last = ask === undefined ? undefined : readAsk(journal, ask);
  const text = readPayload(journal, { kind: "order", id });
  if (last && text !== undefined) return { last, order: JSON.parse(text) };
  const why = kind === "sent" ? "is no longer kept" : "was not kept, since it did not come from send";
  const way = kind === "council" ? `hail council ${agent}` : `hail send ${agent ?? "AGENT"}`;
  throw new HailError(
    "not_found",
    `the exact request of task ${id} ${why}. Send it again with: ${way} --thread ${thread} "message"`,
  );
}

/** The folder that a task was sent from has its project's limits and profiles. */
function inFolder(cwd: string, environment: Environment): Environment {
  if (!statOrNothing(cwd)) return environment;
  const { variables } = environment;
  const paths = ["HAIL_HOME", "HAIL_CONFIG"].filter((name) => variables[name])
    .map((name) => [name, absolutePath(variables[name]!, environment)]);
  return { ...environment, cwd, variables: { ...variables, ...Object.fromEntries(paths) } };
}

/** The request with all that was settled for its call `last`, and without what holds for a first try only. */
export async function settledRequest(
  sent: CallRequest,
  last: RecordedAsk,
  changes: RetryChanges,
  services: Services,
): Promise<CallRequest> {
  const { mode, folder, host } = last;
  const choices: Choices = JSON.parse(last.choices);
  const agent = await findAgent(changes.agent ?? last.agent, last.sender, { ...services, warn() {} });
  // One program's models and switches mean nothing to another.
  const ofProgram = agent.name === last.agent
    ? { options: choices.options }
    : { options: undefined, profile: undefined, extraArguments: undefined };
  const { skill: _skill, continuesThread: _continues, ref: _ref, at: _at, frozen: _frozen, ...kept } = sent;
  return {
    ...kept,
    ...ofProgram,
    agent: agent.name,
    mode,
    cwd: agent.host === host && !agent.target.fixed ? folder : undefined,
    // An agent on another machine gets a worktree of its own.
    worktree: last.worktree !== undefined || undefined,
    timeoutSeconds: changes.timeoutSeconds ?? choices.timeoutSeconds,
    permissions: changes.permissions ?? (isReadOnly(mode) ? undefined : choices.permissions),
  };
}

/** The request that tries the task again, and the services to `submit` it with. Throws why there is none. */
export async function retryOf(
  id: string,
  changes: RetryChanges,
  services: Services,
): Promise<{ request: CallRequest; services: Services }> {
  checkAccess(services, "work", "hail retry");
  const [journal, caller] = [services.journal(), callerOf(services)];
  endStrandedFollowers(journal);
  const task = lookAtTask(journal, id);
  // The request is unmasked, and was allowed for its own sender.
  if (caller !== PERSON && caller !== task.caller) {
    throw refusal(`an agent may not retry task ${id}, which is not its own. Ask the person.`);
  }
  const { last, order: { request: sent, origin, sentFrom } } = keptOrder(journal, task);
  // An agent's words stay an agent's, with that agent's rights, also where the person has them tried again.
  const isForOther = caller === PERSON && origin.sender !== PERSON;
  const request: CallRequest = {
    ...await settledRequest(sent, last, changes, services),
    after: sent.after?.map((given) => latestTry(journal, completeId(journal, "task", given))?.id ?? given),
    waitsForLimit: changes.waitsForLimit ?? (sent.waitsForLimit && last.mode !== "execute"),
    earlierTry: {
      ask: last.id,
      origin: isForOther ? { ...origin, mode: last.mode, parent: undefined } : undefined,
    },
  };
  checkCanFollow(journal, id, request.after);
  return { request, services: { ...services, environment: inFolder(sentFrom, services.environment) } };
}

/** A retry that has been sent, or that waits for the person's approval. */
export type Retried = { readonly task: Task } | { readonly approval: Approval };

/** Retries a task for a face that cannot wait for an approval. */
export async function retryTask(id: string, changes: RetryChanges, given: Services): Promise<Retried> {
  const { request, services } = await retryOf(id, changes, given);
  const start: Start<Retried> = async (routes) => ({ task: (await asTask(routes, services)).task });
  return await submit(request, services, start, { leave: ({ approval }) => ({ approval }) });
}

/** After the retry of `id`, queues the tasks again that were to follow it. Gives each one's id with its retry's. */
export async function retryFollowers(id: string, services: Services): Promise<{ of: string; id: string }[]> {
  const retries = [];
  for (const follower of followersToRetry(services.journal(), id)) {
    try {
      const retried = await retryTask(follower, {}, services);
      if ("task" in retried) retries.push({ of: follower, id: retried.task.id });
    } catch (error) {
      services.warn(`task ${follower}, which was to follow, was not retried: ${messageOf(error)}`);
    }
  }
  return retries;
}
