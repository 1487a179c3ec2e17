// Gets each task a process: a worker if it may start, and otherwise the queue's keeper, which starts one when it may.

import { pause, until } from "../../base/async.ts";
import { messageOf, refusal, usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { knownSecrets } from "../../base/text/secrets/known_secrets.ts";
import { isInAgentSandbox } from "../../config/agent_markers.ts";
import { readAgentsFile } from "../../config/agents_file.ts";
import { type Environment, hailHome, userHome } from "../../config/environment.ts";
import { PERSON } from "../../config/names.ts";
import { callerOf, checkIsPerson } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { Runner } from "../../runner/runner.ts";
import { inheritedVariables } from "../../runner/spawn_context.ts";
import type { Journal } from "../../store/journal.ts";
import {
  awayReason,
  type KeptCallRow,
  keptFile,
  openKeptCall,
  reconnectRequest,
  UNHELD,
  unheldKeptCalls,
  unreachedKeptCalls,
} from "../../store/kept_calls.ts";
import { readPayload } from "../../store/payloads.ts";
import { dropPending, keepPending, readPending } from "../../store/pending.ts";
import { isQueueKept, LACKS_VARIABLES, queueMark, THE_QUEUE, unstartedTask } from "../../store/queue.ts";
import { isActive, readTask } from "../../store/tasks.ts";
import { findLostChanges } from "../workspace/watch_for.ts";
import type { SenderState } from "./sender.ts";
import { signInVariables } from "./sign_in.ts";

/** How often a process that stays looks whether a keeper has been killed. */
const DISPATCH_MS = 5000;
const CATCH_UP_MS = 3000;
/** Shorter, since every look pays it while a host is silent. */
const HURRY_MS = 1500;

type DispatchServices = Pick<Services, "environment" | "face" | "journal" | "warn">;

/** A process's state, for the keeper to run tasks with. */
export type QueueOffer =
  & { readonly state: SenderState }
  & (
    /** For a task that this process has just sent. */
    | { readonly kind: "send"; readonly task: string; readonly signIn: readonly string[] }
    /** For the queued tasks whose senders had the same keys. */
    | { readonly kind: "resume"; readonly caller: string }
    /** For one of those tasks, whatever its sender had. */
    | { readonly kind: "replace"; readonly task: string; readonly signIn: readonly string[] }
  );

function stateOf(environment: Environment, secretVariables: readonly string[] = []): SenderState {
  const variables = inheritedVariables(environment, secretVariables);
  return { cwd: environment.cwd, variables, secrets: knownSecrets() };
}

export function senderState({ environment, config }: Pick<Services, "environment" | "config">): SenderState {
  return { ...stateOf(environment, config.secretVariables), agentsFile: readAgentsFile(environment) };
}

/** Resolves once the worker has taken the task over, and has started it if it may. Of several, only one does. */
export function startWorker(id: string, state: SenderState, { clock, platform }: Environment): Promise<void> {
  const { cwd, variables, ...input } = state;
  return new Runner({ cwd, variables, clock, platform }).startWorker(["_task", id], JSON.stringify(input));
}

/**
 * The process that this starts becomes the keeper, or else passes the offer on. So no caller needs the network. Rejects
 * in a sandbox, which a keeper would either impose on others' tasks or lift from this one.
 */
export async function offerToKeeper(offer: QueueOffer, environment: Environment): Promise<void> {
  if (isInAgentSandbox(environment.variables)) {
    throw refusal("the queue cannot be reached from an agent's sandbox.");
  }
  const variables = { ...environment.variables, HAIL_HOME: hailHome(environment) };
  const cwd = [userHome(environment)].find(statOrNothing) ?? "/";
  await new Runner({ ...environment, variables, cwd }).startWorker(["_queue"], JSON.stringify(offer));
}

/** The tasks that this process has offered its variables for in vain. */
const unhelped = new WeakMap<Journal, string | undefined>();

async function resumeQueue(services: DispatchServices): Promise<void> {
  const [journal, { environment }] = [services.journal(), services];
  const unkept = queueMark(journal, isQueueKept(journal.home) ? LACKS_VARIABLES : undefined);
  if (unkept === undefined || unkept === unhelped.get(journal) || isInAgentSandbox(environment.variables)) {
    return;
  }
  unhelped.set(journal, unkept);
  await offerToKeeper(
    { kind: "resume", caller: callerOf(services), state: stateOf(environment) },
    environment,
  );
  unhelped.set(journal, queueMark(journal, LACKS_VARIABLES));
}

/** The remote tasks without a worker that this process may give one. A worker has its environment, and its sandbox. */
function unfollowedCalls(services: DispatchServices): KeptCallRow[] {
  const journal = services.journal();
  if (isInAgentSandbox(services.environment.variables)) return [];
  return unheldKeptCalls(journal)
    .filter(({ task }) => [PERSON, readTask(journal, task)?.caller].includes(callerOf(services)));
}

/** Starts a worker for each remote task whose own has died. It needs none of the sender's variables. */
async function reattach(services: DispatchServices): Promise<void> {
  const [journal, { environment }] = [services.journal(), services];
  await Promise.all(
    unfollowedCalls(services).map(async ({ task, ask, name, holder }) => {
      const cwd = [readPayload(journal, keptFile(name, "cwd")), userHome(environment)]
        .find((folder) => folder && statOrNothing(folder)) ?? "/";
      await startWorker(task, { ...stateOf(environment), cwd }, environment).catch((error) => {
        // A worker says nothing if another was quicker.
        if (openKeptCall(journal, ask)?.holder === holder) throw error;
      });
    }),
  );
}

/** Has the workers that pause between two connections try at once, since the network may just have come back. */
async function hurryWorkers(journal: Journal): Promise<void> {
  const calls = unreachedKeptCalls(journal).filter(({ name }) =>
    keepPending(journal, reconnectRequest(name), true)
  );
  if (calls.length === 0) return;
  const isUnheard = ({ ask, task, name }: KeptCallRow): boolean =>
    openKeptCall(journal, ask)
      ? awayReason(journal, ask) !== undefined && readPending(journal, reconnectRequest(name)) !== undefined
      : isActive(readTask(journal, task)!);
  await until(() => !calls.some(isUnheard) || undefined, AbortSignal.timeout(HURRY_MS));
  for (const { name } of calls) dropPending(journal, reconnectRequest(name));
}

/** For a face that shows or steers tasks: has the remote ones followed again, and gives their hosts a moment to answer. */
export async function catchUpWithHosts(services: DispatchServices): Promise<void> {
  await findLostChanges(services);
  await Promise.all([hurryWorkers(services.journal()), followAgain(services)]);
}

async function followAgain(services: DispatchServices): Promise<void> {
  const journal = services.journal();
  const calls = unfollowedCalls(services);
  if (calls.length === 0) return;
  await reattach(services).catch((error) =>
    services.warn(`a remote task is not followed: ${messageOf(error)}`)
  );
  const isUnheard = ({ ask, task }: KeptCallRow): boolean =>
    openKeptCall(journal, ask) ? awayReason(journal, ask) === UNHELD : isActive(readTask(journal, task)!);
  await until(() => !calls.some(isUnheard) || undefined, AbortSignal.timeout(CATCH_UP_MS));
}

/** One for each kind of task that can be left without a process. A step reads first, and mostly finds nothing. */
const STEPS: readonly ((services: DispatchServices) => Promise<void>)[] = [
  findLostChanges,
  resumeQueue,
  reattach,
];

/** Starts a process for each task that needs one, as after a reboot. Any number may do this at once. It never throws. */
export async function dispatch(services: DispatchServices): Promise<void> {
  for (const step of STEPS) {
    await step(services).catch((error) => services.warn(`the queue did not go on: ${messageOf(error)}`));
  }
}

/** Dispatches now, and again every few seconds until `work` has ended. */
export async function whileDispatching<T>(services: DispatchServices, work: () => Promise<T>): Promise<T> {
  await dispatch(services);
  const ended = new AbortController();
  const dispatching = (async () => {
    while (await pause(DISPATCH_MS, ended.signal), !ended.signal.aborted) await dispatch(services);
  })();
  try {
    return await work();
  } finally {
    ended.abort();
    await dispatching;
  }
}

/** Lets a task whose sender's keys are lost run with those of the person. */
export async function resumeWithOwnVariables(task: string, services: Services): Promise<void> {
  const [{ environment, config }, journal] = [services, services.journal()];
  checkIsPerson(environment.variables, "give a task other keys");
  const queued = unstartedTask(journal, task);
  if (queued?.holder !== THE_QUEUE || (isQueueKept(journal.home) && queued.wait?.kind !== LACKS_VARIABLES)) {
    throw usageError(`task ${task} is not waiting for keys. See: hail status ${task}`);
  }
  const state = stateOf(environment, config.secretVariables);
  const signIn = signInVariables(readTask(journal, task)!, services);
  await offerToKeeper({ kind: "replace", task, state, signIn }, environment);
}
