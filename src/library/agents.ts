import * as z from "zod";
import { asAsk } from "../calls/ask.ts";
import { readContext } from "../calls/context.ts";
import { convene, type MemberOpinion } from "../calls/council.ts";
import type { CallRequest } from "../calls/frozen_call.ts";
import type { Inputs } from "../calls/request.ts";
import { submit } from "../calls/submit.ts";
import { whileDispatching } from "../calls/tasks/dispatch.ts";
import { markDelivered, MASKED_NOTICE, waitForTask, withExactResult } from "../calls/tasks/follow.ts";
import { asTask } from "../calls/tasks/send.ts";
import type { Variables } from "../config/environment.ts";
import { givenOptions } from "../config/profiles.ts";
import { untilUpgraded } from "../core/open_journal.ts";
import { callerOf } from "../core/origin.ts";
import { recordWait } from "../core/waiter.ts";
import type { Services } from "../core/services.ts";
import { ASK, checkArguments, COMMON, COUNCIL, SEND } from "./options.ts";
import { withServices } from "./services.ts";
import type * as Public from "./types.ts";

async function inputsOf({ context = [], schema }: Public.CallOptions, services: Services): Promise<Inputs> {
  const checked = schema && (await import("../calls/schema/read_schema.ts")).checkSchema(schema);
  return { ...await readContext(context, services), schema: checked };
}

function parsed(reply: string, isJson = false): { value?: unknown } {
  return isJson ? { value: JSON.parse(reply) } : {};
}

async function requestOf(
  agent: string,
  message: string,
  options: Public.SendOptions,
  services: Services,
): Promise<CallRequest> {
  const { thread, mode, cwd, worktree, profile, model, permissions, timeoutSeconds, ref, check, after, at } =
    options;
  const given = {
    agent,
    message,
    thread,
    mode,
    cwd,
    worktree,
    profile,
    permissions,
    timeoutSeconds,
    ref,
    check,
    after,
    at,
  };
  return { ...given, options: givenOptions({ model }), ...await inputsOf(options, services) };
}

function opinionOf({ agent, reply, isJson, ok, outcome, problem, changes }: MemberOpinion): Public.Opinion {
  return {
    agent,
    reply,
    ...parsed(reply, isJson),
    ok,
    outcome,
    ...problem !== undefined && { problem },
    ...changes && { changes },
  };
}

export function ask(
  variables: Variables,
  agent: string,
  message: string,
  options: Public.AskOptions,
): Promise<Public.Reply> {
  checkArguments({ agent: z.string(), message: z.string(), options: ASK }, { agent, message, options });
  return withServices(variables, "work", options, async (services, signal) => {
    const request = await requestOf(agent, message, options, services);
    const start = asAsk({ signal, onText: options.onText });
    const answer = await submit(request, services, start, { wait: () => ({ signal }) });
    const { thread, check, usage: { cost } = {} } = answer;
    return { ...opinionOf(answer), thread, ...check && { check }, ...cost !== undefined && { cost } };
  });
}

export function send(
  variables: Variables,
  agent: string,
  message: string,
  options: Public.SendOptions,
): Promise<Public.SentTask> {
  checkArguments({ agent: z.string(), message: z.string(), options: SEND }, { agent, message, options });
  return withServices(variables, "work", options, async (services, signal) => {
    const request = await requestOf(agent, message, options, services);
    const { task, reused } = await submit(request, services, asTask, { wait: () => ({ signal }) });
    return { id: task.id, thread: task.thread, reused };
  });
}

export function wait(
  variables: Variables,
  id: string,
  options: Public.CommonOptions,
): Promise<Public.EndedTask> {
  checkArguments({ id: z.string(), options: COMMON }, { id, options });
  return withServices(variables, "read", options, async (services, signal) => {
    const [journal, caller] = [await untilUpgraded(services, signal), callerOf(services)];
    recordWait(id, services);
    const task = await whileDispatching(services, () => waitForTask(journal, id, signal));
    const { status, outcome, warnings, result, error, isMasked, isJson } = withExactResult(
      journal,
      task,
      caller,
    );
    if (status === "submitted" || status === "working" || !outcome) throw signal.reason;
    warnings.forEach((warning) => services.warn(warning));
    if (isMasked) services.warn(MASKED_NOTICE);
    markDelivered(journal, task, caller);
    return {
      status,
      outcome,
      reply: result,
      ...parsed(result, isJson),
      ...error && { error },
      ...task.changes && { changes: task.changes },
      ...task.check && { check: task.check },
    };
  });
}

export function council(
  variables: Variables,
  agents: readonly string[],
  question: string,
  options: Public.CouncilOptions,
): Promise<Public.CouncilResult> {
  const shapes = { agents: z.array(z.string()), question: z.string(), options: COUNCIL };
  checkArguments(shapes, { agents, question, options });
  const { thread, mode, synth, timeoutSeconds } = options;
  return withServices(variables, "work", options, async (services, signal) => {
    const request = { agents, question, thread, mode, synth, timeoutSeconds };
    const held = await convene({ ...request, ...await inputsOf(options, services) }, services, { signal });
    signal.throwIfAborted();
    const synthesis = held.synthesis && { synthesis: opinionOf(held.synthesis) };
    return { thread: held.thread, answers: held.answers.map(opinionOf), ...synthesis };
  });
}
