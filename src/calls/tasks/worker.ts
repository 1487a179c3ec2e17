import { until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { orAbsent } from "../../base/text/json.ts";
import type { Agent } from "../../config/agent.ts";
import { loadConfig } from "../../config/config.ts";
import type { Services } from "../../core/services.ts";
import { Runner } from "../../runner/runner.ts";
import { orderToEnd } from "../../store/calls.ts";
import { awaySince, HOST_WAIT, HOST_WAIT_SECONDS, wasHostReached } from "../../store/host_waits.ts";
import type { Journal } from "../../store/journal.ts";
import type { KeptCallRow } from "../../store/kept_calls.ts";
import { reapPayloads } from "../../store/payloads.ts";
import { placesTaken } from "../../store/places.ts";
import { forgetSender, senderOf, unstartedTask } from "../../store/queue.ts";
import { reap } from "../../store/reap.ts";
import { linkCall, startTask } from "../../store/tasks.ts";
import { checkAccess } from "../access.ts";
import type { Admission } from "../admit.ts";
import { type Answer, type AskHooks, runWithFallbacks } from "../ask.ts";
import { deadlockRefusal } from "../turns/cost_turns.ts";
import { dailyCapRefusal } from "../daily_caps.ts";
import { findAgent } from "../find_agent.ts";
import { policyRefusal } from "../guards.ts";
import { HostAway } from "../host_away.ts";
import type { Plan } from "../plan.ts";
import { planRoutes } from "../routes.ts";
import { lookUpTrees } from "../workspace/far_trees.ts";
import { needsLookUp } from "../workspace/tree_turns.ts";
import { earlierWork } from "./earlier_work.ts";
import { endOfAnswer, endTaskWhenPossible, endWithCall } from "./ending.ts";
import { makeResumable, MustQueue } from "./hand_over.ts";
import { HostProbes } from "./host_probes.ts";
import { isLeftRunning, readmit } from "./remote.ts";
import { earlierResults } from "./schedule.ts";
import { noteWait, placesFor, whyWaiting } from "./waits.ts";
import type { WorkOrder } from "./work_order.ts";

export interface WorkerHooks extends AskHooks {
  /** Called once the task has started, has ended or must wait. It may be called again. */
  readonly onSettled: () => void;
  /** Is given the error that would end the task. True if the task goes on later, in another process. */
  readonly putOff?: (error: unknown) => Promise<boolean>;
  /** The sender's variables that were lost in a restart. */
  readonly lost?: readonly string[];
}

/** Each look of a worker that waits reads the agents file. */
const LOOK_MS = 200;
/** Beyond this, the set-up itself is the likely cause. */
const MOST_BROKEN_SET_UPS = 5;

/** The services with today's guards. While the agents file does not load, the guards of the task's sending stay. */
async function withCurrentGuards(services: Services, name: string): Promise<Services> {
  const { config, environment } = services;
  const { policy, tasks, agents: current } = await loadConfig(environment).catch(() => config);
  const agents = new Map(config.agents);
  if (agents.has(name) && !current.has(name)) {
    throw new HailError("not_found", `${name} was removed from the agents file, so the task did not start.`);
  }
  for (const [name, { maxCallsPerDay, maxCostPerDay }] of current) {
    const sent = agents.get(name);
    if (sent) agents.set(name, { ...sent, maxCallsPerDay, maxCostPerDay });
  }
  return { ...services, config: { ...config, agents, policy, tasks } };
}

/** Whether the task must wait on. Throws the refusal of a guard that waiting would not soon satisfy. */
function mustWait(id: string, { origin, askId }: WorkOrder, agent: Agent, services: Services): boolean {
  const [journal, { policy }] = [services.journal(), services.config];
  const unstarted = unstartedTask(journal, id);
  if (!unstarted) throw new HailError("other", "another program ended the task while it was queued.");
  const task = { ...unstarted, agent: agent.name, origin };
  const wait = whyWaiting(task, services);
  checkAccess(services, "work", "hail send");
  const refusal = policyRefusal(policy, origin, agent) ?? dailyCapRefusal(journal, agent, askId) ??
    deadlockRefusal(services, origin, agent);
  if (refusal) throw refusal;
  noteWait(journal, task, wait);
  return wait !== undefined || needsLookUp(journal, askId) ||
    placesTaken(journal, id) >= placesFor(task, services);
}

/** Starts the task if nothing is in its way, and the guards allow it. */
function claimTurn(id: string, order: WorkOrder, agent: Agent, services: Services): boolean {
  const journal = services.journal();
  // The first look takes no lock, which keeps a worker that waits out of the way of asks.
  return !mustWait(id, order, agent, services) &&
    journal.transaction(() => !mustWait(id, order, agent, services) && startTask(journal, id, order.askId));
}

/**
 * Resolves, once the task has started, to the services with the guards under which it did. A worker is started only for
 * a task that may start, so it waits only if another call was quicker, if its host shows that it shares a work tree, or
 * if the queue's keeper was out of reach. Throws `MustQueue` for such a task, unless it came from the queue.
 */
async function waitToStart(
  id: string,
  order: WorkOrder,
  wasQueued: boolean,
  sent: Services,
  { signal, onSettled }: WorkerHooks,
): Promise<Services> {
  const journal = sent.journal();
  const probes = new HostProbes(journal);
  const look = async (): Promise<Services | undefined> => {
    signal.throwIfAborted();
    const end = orderToEnd(journal, order.askId);
    if (end) throw end;
    const services = await withCurrentGuards(sent, order.agent);
    const agent = await findAgent(order.agent, order.origin.sender, services);
    const hasStarted = claimTurn(id, order, agent, services);
    const mayQueue = !hasStarted && !wasQueued && makeResumable(id, sent);
    onSettled();
    if (hasStarted) return services;
    if (mayQueue && !needsLookUp(journal, order.askId)) throw new MustQueue();
    const task = unstartedTask(journal, id);
    if (task?.wait?.kind === HOST_WAIT) {
      probes.look(task, () => new Runner(services.environment), services.config.secretVariables);
    } else if (needsLookUp(journal, order.askId)) await lookUpTrees(order.askId, agent, services, signal);
    // The call that holds this one back may be one whose hail was killed.
    reap(journal);
  };
  const started = await until(look, signal, undefined, LOOK_MS).finally(() => probes.close());
  if (started) return started;
  throw signal.reason;
}

function withLossTold(plan: Plan, lost: readonly string[] = []): Plan {
  const remark = `the queue was resumed after a restart, so it ran without its sender's ${lost.join(", ")}.`;
  return lost.length === 0 ? plan : { ...plan, remarks: [...plan.remarks, remark] };
}

/** A task that starts straight from its `send`, on a host never reached, fails instead: the name is most likely a slip. */
function mayAwaitHost({ askId, plan, fallbacks }: Admission, isNoSlip: boolean, journal: Journal): boolean {
  const { host } = plan.agent;
  if (host === undefined || fallbacks.length > 0) return false;
  const since = awaySince(journal, askId);
  if (since !== undefined) return journal.clock.now() - since <= HOST_WAIT_SECONDS;
  return isNoSlip || wasHostReached(journal, host);
}

async function runInTurn(id: string, order: WorkOrder, sent: Services, hooks: WorkerHooks): Promise<Answer> {
  const { origin, agent, askId, brokenSetUps = 0 } = order;
  const unstarted = unstartedTask(sent.journal(), id);
  const wasQueued = senderOf(sent.journal(), id) !== undefined;
  const services = await waitToStart(id, order, wasQueued, sent, hooks);
  const results = [
    ...earlierResults(services.journal(), unstarted!),
    ...await earlierWork(unstarted!, services, hooks.signal),
  ];
  const request = { ...order.request, context: orAbsent([...order.request.context ?? [], ...results]) };
  // The order is delivered, now that the task has started.
  reapPayloads(services.journal());
  // Planned again, so that the history has the replies that came while the task was queued.
  const routes = await planRoutes(request, origin, services, askId);
  const plan = routes.find((route) => route.agent.name === agent);
  if (!plan) throw new HailError("not_found", `${agent} can no longer take this task. Send it again.`);
  const admission = {
    askId,
    plan: withLossTold(plan, hooks.lost),
    fallbacks: routes.slice(routes.indexOf(plan) + 1),
  };
  const onStart = (started: Admission): void => {
    linkCall(services.journal(), id, started.askId);
    const { agent: { target }, settings } = started.plan;
    // A call over SSH has done nothing until it is kept. A worktree's set-up can take minutes, and can begin anew.
    if (started.askId !== askId || target.kind !== "ssh") forgetSender(services.journal(), started.askId);
    else if (settings.worktree) makeResumable(id, sent);
    hooks.onStart?.(started);
  };
  const { signal, onSteersLeft } = hooks;
  return await runWithFallbacks(admission, services, {
    signal,
    onStart,
    onSteersLeft,
    outlivesHail: true,
    mayAwaitHost: (started, brokeSetUp = false) =>
      (!brokeSetUp || brokenSetUps < MOST_BROKEN_SET_UPS) &&
      mayAwaitHost(started, wasQueued || brokeSetUp, services.journal()),
  });
}

async function goOnWith(
  call: KeptCallRow,
  journal: Journal,
  services: Promise<Services>,
  hooks: WorkerHooks,
): Promise<Answer> {
  hooks.onSettled();
  const admission = await readmit(journal, call, services);
  return await runWithFallbacks(admission, await services, { ...hooks, outlivesHail: true });
}

/**
 * Runs a task that this process has taken over, from its sender or from a worker that has died. It records the task's
 * end whatever happens, unless the task goes on without it, on its host.
 */
export async function runTask(
  id: string,
  order: WorkOrder | KeptCallRow,
  { journal, services, ...options }: { journal: Journal; services: Promise<Services> } & WorkerHooks,
): Promise<void> {
  const [askId, running] = "askId" in order
    ? [order.askId, services.then((ready) => runInTurn(id, order, ready, options))]
    : [order.ask, goOnWith(order, journal, services, options)];
  const end = await running.then(
    (answer) => () => endOfAnswer(answer),
    async (error: unknown) =>
      await isLeftRunning(error, options.signal) || await options.putOff?.(error).catch(() => false)
        ? undefined
        : () => endWithCall(journal, error instanceof HostAway ? error.admission.askId : askId, error),
  );
  options.onSettled();
  if (end) await endTaskWhenPossible(journal, id, end, options.signal);
}
