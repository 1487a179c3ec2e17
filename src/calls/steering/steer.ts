// Changing the course of an agent that is working.

import { orAfter, until } from "../../base/async.ts";
import { HailError, messageOf, refusal } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { sha256 } from "../../base/text/sha256.ts";
import type { Agent } from "../../config/agent.ts";
import { isExecution, isReadOnly } from "../../config/modes.ts";
import { LIVE_PREFIX, PERSON } from "../../config/names.ts";
import { loadProject } from "../../config/project.ts";
import { actorOf, callerOf, checkIsPerson, identify, type Origin } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { openAsksIn, readAsk, type RecordedAsk } from "../../store/asks.ts";
import { taskOrThread } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { awayReason } from "../../store/kept_calls.ts";
import { checkMessage } from "../../store/messages.ts";
import { reapPayloads } from "../../store/payloads.ts";
import { reap } from "../../store/reap.ts";
import { addSteer, steersOf, steerState, withdrawSteer, withdrawSteersOf } from "../../store/steers.ts";
import { taskWithRef } from "../../store/tasks.ts";
import { membersOf } from "../../store/thread_contents.ts";
import { findAgent } from "../find_agent.ts";
import type { Choices } from "../follow_up.ts";
import { effectiveMode, policyRefusal } from "../guards.ts";
import { checkRequestSize } from "../prompt_size.ts";
import type { Start } from "../routes.ts";
import { submit } from "../submit.ts";
import { catchUpWithHosts } from "../tasks/dispatch.ts";
import { lookAtTask } from "../tasks/follow.ts";
import { asTask } from "../tasks/send.ts";

/** Time for a task that was just sent to start, and for its program to begin its turn. */
const DELIVERY_SECONDS = 15;

export interface SteerRequest {
  /** A task or a thread, or the start of its id. */
  readonly target: string;
  readonly message: string;
  /** The sender's own name for the message, by which `hasSteered` knows it again. */
  readonly ref?: string;
}

/** What became of the message for one agent. The names are those of the JSON output. */
export interface Steered {
  readonly agent: string;
  readonly thread: string;
  readonly status: "delivered" | "queued" | "needs_approval";
  /** The task that has the message: the running one, or that of the next turn. */
  readonly task?: string;
  readonly approval?: string;
  /** The same, as a sentence. */
  readonly text: string;
}

/** The open calls that the task or thread stands for: one for each agent, and not those that they have made in turn. */
function callsToSteer(journal: Journal, target: string, caller: string): RecordedAsk[] {
  const { kind, id } = taskOrThread(journal, target);
  const task = kind === "task" ? lookAtTask(journal, id) : undefined;
  const thread = task?.thread ?? id;
  const open = openAsksIn(journal, thread).filter((call) => !task || call.task === task.id);
  // An agent's thread may also hold the call that the agent itself is working on.
  const own = open.filter(({ sender }) => sender === caller);
  const meant = own.length > 0 ? own : open;
  const top = meant.filter(({ hop }) => meant.every((other) => hop <= other.hop));
  if (top.length > 0) return [...Map.groupBy(top, ({ agent }) => agent).values()].map(([first]) => first!);
  const what = task ? `task ${task.id} has ended` : `no agent is working in thread ${thread}`;
  const agent = task?.kind === "council" ? undefined : task?.agent;
  const next = `To follow up: hail ${agent ?? "AGENT"} --thread ${thread} "message"`;
  throw new HailError("not_found", `${what}, so nothing was sent. ${next}`);
}

/** A steer runs with all the rights of the call, so its sender must have been able to make that call. */
function checkMaySteer(call: RecordedAsk, agent: Agent, origin: Origin, services: Services): void {
  const { config: { policy }, environment } = services;
  const { sender } = origin;
  const { permissions }: Choices = JSON.parse(call.choices);
  if (sender !== PERSON && sender !== call.sender) {
    throw refusal(`${sender} may steer only its own calls. Ask the person.`);
  }
  if (isExecution(call.mode) || permissions === "full") {
    const what = "steer a call that was approved, or has full permissions";
    if (sender !== PERSON) throw refusal(`only the person can ${what}.`);
    checkIsPerson(environment.variables, what);
  }
  if (!isReadOnly(call.mode) && isReadOnly(effectiveMode(origin))) {
    throw refusal(`${sender} was asked for advice only, so it cannot steer a call that acts.`);
  }
  const byPolicy = policyRefusal(policy, origin, agent);
  if (byPolicy) throw byPolicy;
  if (sender !== PERSON && steersOf(services.journal(), call.id).length >= policy.maxCallsPerThread) {
    throw refusal(`this call has been steered ${policy.maxCallsPerThread} times (max_calls_per_thread).`);
  }
}

/** What a message with a ref is called for one agent: as a steer, and as the task of its next turn. */
function nameFor(agent: string, ref: string | undefined): string | undefined {
  return ref && sha256(`${ref} ${agent}`).slice(0, 12);
}

/**
 * Whether a message with this ref has reached an agent of the thread, or its next turn. One that still waits is
 * withdrawn, since its sender is no longer there to queue it, and may be sent again.
 */
export function hasSteered(journal: Journal, thread: string, ref: string): boolean {
  const names = membersOf(journal, thread).map((agent) => nameFor(agent, ref)!);
  const isSent = (name: string): boolean =>
    (steerState(journal, name) ?? "waiting") !== "waiting" || taskWithRef(journal, name) !== undefined;
  if (names.some(isSent)) return true;
  for (const name of names) withdrawSteer(journal, name);
  return names.some(isSent);
}

/** `missed`: the agent certainly has not got it. `kept`: it waits for an agent that is out of reach. Throws if unknown. */
async function deliver(
  call: RecordedAsk,
  { message: text, ref }: SteerRequest,
  services: Services,
  signal: AbortSignal,
): Promise<"taken" | "missed" | "kept"> {
  const journal = services.journal();
  const id = addSteer(journal, call, { by: actorOf(services), text }, nameFor(call.agent, ref));
  const deadline = orAfter(signal, DELIVERY_SECONDS);
  const isKept = (): boolean => awayReason(journal, call.id) !== undefined;
  await until(() => {
    reap(journal);
    const isOver = readAsk(journal, call.id)?.state === "ended";
    return isOver || steerState(journal, id) === "taken" || isKept() || undefined;
  }, deadline);
  if (steerState(journal, id) !== "taken" && isKept()) return "kept";
  const isWithdrawn = withdrawSteer(journal, id);
  reapPayloads(journal);
  if (steerState(journal, id) === "taken") return "taken";
  signal.throwIfAborted();
  if (isWithdrawn) return "missed";
  // The worker has withdrawn it, to make it the next turn.
  if (steerState(journal, id) === undefined) return "kept";
  const next = `It was not sent again. See: hail thread ${call.thread} --steps`;
  throw new HailError("temporary", `${call.agent} was given the message, but has not confirmed it. ${next}`);
}

function queueAsNextTurn(
  call: RecordedAsk,
  why: string,
  request: SteerRequest,
  services: Services,
): Promise<Steered> {
  const { agent, thread, mode, sender, folder } = call;
  const [{ message }, ref] = [request, nameFor(agent, request.ref)];
  // The caller's own earlier ask gives a follow-up its folder, and a live session has its own.
  const cwd = sender === callerOf(services) || agent.startsWith(LIVE_PREFIX) ? undefined : folder;
  const start: Start<Steered> = async (routes) => {
    const { task: { id } } = await asTask(routes, services);
    return {
      agent,
      thread,
      status: "queued",
      task: id,
      text: `${why}, so this is queued as its next turn: task ${id}`,
    };
  };
  return submit({ agent, thread, mode, cwd, message, ref, isNextTurn: true }, services, start, {
    leave: ({ approval: { id } }) => {
      const text = `${why}. As its next turn, this needs an approval of its own: hail approve ${id}`;
      return { agent, thread, status: "needs_approval", approval: id, text };
    },
  });
}

/**
 * For the steers that were kept for an agent which had finished by the time it was in reach again. Their sender has long
 * gone, so the task's worker queues them, and it can do so only in its own name. Does not throw.
 */
export async function queueKeptSteers(askId: number, services: Services): Promise<void> {
  const journal = services.journal();
  let message = "";
  try {
    const call = readAsk(journal, askId)!;
    message = withdrawSteersOf(journal, askId, callerOf(services)).join("\n\n");
    if (message === "") return;
    const why = `${call.agent} had finished before a steer could reach it`;
    services.warn((await queueAsNextTurn(call, why, { target: call.thread, message }, services)).text);
  } catch (error) {
    services.warn(
      `the steer "${excerpt(message, 200)}" came too late, and was not sent: ${messageOf(error)}`,
    );
  }
}

async function steerCall(
  call: RecordedAsk,
  request: SteerRequest,
  services: Services,
  signal: AbortSignal,
): Promise<Steered> {
  const { agent: name } = call;
  const queue = (why: string): Promise<Steered> => queueAsNextTurn(call, why, request, services);
  if (!call.isSteerable) return await queue(`${name} cannot be steered while it works`);
  const { thread, task } = call;
  const fate = await deliver(call, request, services, signal);
  if (fate === "kept") {
    const text = `${name} is out of reach, so this is kept until it can be delivered.`;
    return { agent: name, thread, status: "queued", task, text };
  }
  if (fate === "taken") {
    return { agent: name, thread, status: "delivered", task, text: `${name} gets this at its next step.` };
  }
  const state = readAsk(services.journal(), call.id)?.state;
  return await queue(state === "queued" ? `${name} has not started yet` : `${name}'s turn was already over`);
}

/** Gives the message to each agent that is working on the task or in the thread, or else queues it as its next turn. */
export async function steer(
  request: SteerRequest,
  services: Services,
  signal: AbortSignal,
): Promise<Steered[]> {
  checkMessage(request.message);
  await catchUpWithHosts(services);
  const project = await loadProject(services.environment, services.config);
  const targets = await Promise.all(
    callsToSteer(services.journal(), request.target, callerOf(services)).map(async (call) => {
      const origin = identify({ thread: call.thread, mode: call.mode }, services);
      const agent = await findAgent(call.agent, origin.sender, services);
      checkMaySteer(call, agent, origin, services);
      checkRequestSize(request, agent, project, services.config);
      return call;
    }),
  );
  return await Promise.all(
    targets.map((call) => steerCall(call, request, services, signal)),
  );
}
