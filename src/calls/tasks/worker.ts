import { pause, until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import type { Agent } from "../../config/agent.ts";
import { loadConfig } from "../../config/config.ts";
import type { Origin } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { openCallsAbove, orderToEnd } from "../../store/calls.ts";
import type { Journal } from "../../store/journal.ts";
import { reapPayloads } from "../../store/payloads.ts";
import { reap } from "../../store/reap.ts";
import { countSentTasks, linkCall, startTask } from "../../store/tasks.ts";
import { waitsInThread } from "../../store/thread_turns.ts";
import { checkAccess } from "../access.ts";
import type { Admission } from "../admit.ts";
import { type Answer, type AskHooks, runWithFallbacks } from "../ask.ts";
import { deadlockRefusal, isInsideTurn, isTurnTaken } from "../cost_turns.ts";
import { dailyCapRefusal } from "../daily_caps.ts";
import { findAgent } from "../find_agent.ts";
import type { CallRequest } from "../frozen_call.ts";
import { policyRefusal, rateRefusal } from "../guards.ts";
import { planRoutes } from "../routes.ts";
import { endOfAnswer, endTaskWhenPossible, endWithCall } from "./ending.ts";

/** What a sender leaves for its worker: a call that is already admitted. */
export interface WorkOrder {
  readonly request: CallRequest;
  readonly origin: Origin;
  readonly agent: string;
  readonly askId: number;
}

/** A look at the queue is cheap. Checking that the workers ahead still live costs more. */
const LOOKS_PER_REAP = 10;
/** Slows the looks of a task that a guard holds back, since each of those reads the agents file. */
const GUARD_PAUSE_MS = 150;

/** The services with today's guards. While the agents file does not load, the guards of the task's sending stay. */
async function withCurrentGuards(services: Services, name: string): Promise<Services> {
  const { config, environment } = services;
  const { policy, agents: current } = await loadConfig(environment).catch(() => config);
  const agents = new Map(config.agents);
  if (agents.has(name) && !current.has(name)) {
    throw new HailError("not_found", `${name} was removed from the agents file, so the task did not start.`);
  }
  for (const [name, { maxCallsPerDay, maxCostPerDay }] of current) {
    const sent = agents.get(name);
    if (sent) agents.set(name, { ...sent, maxCallsPerDay, maxCostPerDay });
  }
  return { ...services, config: { ...config, agents, policy } };
}

/** Whether the task must wait on. Throws the refusal of a guard that waiting would not soon satisfy. */
function mustWait({ origin, askId }: WorkOrder, agent: Agent, services: Services): boolean {
  const [journal, { policy }] = [services.journal(), services.config];
  checkAccess(services, "work", "hail send");
  const refusal = policyRefusal(policy, origin, agent) ?? dailyCapRefusal(journal, agent, askId) ??
    deadlockRefusal(services, origin, agent);
  if (refusal) throw refusal;
  return isTurnTaken(journal, agent) ||
    (policy.isRateSet && rateRefusal(journal, policy, origin.sender, askId) !== undefined);
}

/** Starts the task if fewer than `most` are running or ahead of it in the queue, and the guards allow it. */
function claimTurn(id: string, order: WorkOrder, agent: Agent, most: number, services: Services): boolean {
  const journal = services.journal();
  const mayStart = (): boolean => countSentTasks(journal, id) < most && !mustWait(order, agent, services);
  // The first look takes no lock, which keeps a long queue out of the way of asks.
  return mayStart() && journal.transaction(() => {
    if (!mayStart()) return false;
    if (startTask(journal, id, order.askId)) return true;
    throw new HailError("other", "another program ended the task while it was queued.");
  });
}

/** Resolves, once the task has started, to the services with the guards under which it did. */
async function waitInQueue(
  id: string,
  order: WorkOrder,
  sent: Services,
  signal: AbortSignal,
): Promise<Services> {
  const journal = sent.journal();
  // The tasks ahead may be waiting for the call that sent this one.
  const isInsideTask = openCallsAbove(journal, order.origin.parent).some(({ isSent }) => isSent);
  const maxRunning = isInsideTask || isInsideTurn(sent, order.origin)
    ? Infinity
    : sent.config.tasks.maxRunning;
  let looks = 0;
  const started = await until(async () => {
    signal.throwIfAborted();
    const end = orderToEnd(journal, order.askId);
    if (end) throw end;
    if (++looks % LOOKS_PER_REAP === 0) reap(journal);
    if (waitsInThread(journal, order.askId) || countSentTasks(journal, id) >= maxRunning) return undefined;
    const services = await withCurrentGuards(sent, order.agent);
    const agent = await findAgent(order.agent, order.origin.sender, services);
    if (claimTurn(id, order, agent, maxRunning, services)) return services;
    // The call that holds this one back may be an ask whose hail was killed.
    reap(journal);
    await pause(GUARD_PAUSE_MS, signal);
  }, signal);
  if (started) return started;
  throw signal.reason;
}

async function runInTurn(id: string, order: WorkOrder, sent: Services, hooks: AskHooks): Promise<Answer> {
  const { request, origin, agent, askId } = order;
  const services = await waitInQueue(id, order, sent, hooks.signal);
  // The order is delivered, now that the task has started.
  reapPayloads(services.journal());
  // Planned again, so that the history has the replies that came while the task was queued.
  const routes = await planRoutes(request, origin, services, askId);
  const plan = routes.find((route) => route.agent.name === agent);
  if (!plan) throw new HailError("not_found", `${agent} can no longer take this task. Send it again.`);
  const admission = { askId, plan, fallbacks: routes.slice(routes.indexOf(plan) + 1) };
  const onStart = (started: Admission): void => {
    linkCall(services.journal(), id, started.askId);
    hooks.onStart?.(started);
  };
  return await runWithFallbacks(admission, services, { signal: hooks.signal, onStart });
}

/** Runs a task that this process has taken over, and records its end whatever happens. */
export async function runTask(
  id: string,
  order: WorkOrder,
  { journal, services, ...options }: { journal: Journal; services: Promise<Services> } & AskHooks,
): Promise<void> {
  const end = await services
    .then((ready) => runInTurn(id, order, ready, options))
    .then(
      (answer) => () => endOfAnswer(answer),
      (error: unknown) => () => endWithCall(journal, order.askId, error),
    );
  await endTaskWhenPossible(journal, id, end, options.signal);
}
