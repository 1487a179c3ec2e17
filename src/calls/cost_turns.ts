// Under max_cost_per_day, an agent's calls take turns. No call's cost is known before it ends: even a program that
// stops at a budget finishes the model request that passes it. So two calls side by side could both pass the cap.

import { orAfter, until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { duration } from "../base/text/times.ts";
import type { Agent } from "../config/agent.ts";
import type { Origin } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { runningAsksTo } from "../store/asks.ts";
import { markStarted, openCallsAbove, orderToEnd } from "../store/calls.ts";
import { isBusy } from "../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal } from "../store/journal.ts";
import { reap } from "../store/reap.ts";
import { dailyCapRefusal } from "./daily_caps.ts";
import type { Plan } from "./plan.ts";

/** Whether the agent has a cost cap and a running call. */
export function isTurnTaken(journal: Journal, { name, maxCostPerDay }: Agent): boolean {
  return maxCostPerDay !== undefined && runningAsksTo(journal, name).length > 0;
}

/** Whether a call comes, at any depth, from a running call to an agent with a cost cap. Others may wait for that one. */
export function isInsideTurn({ journal, config }: Services, { parent }: Origin): boolean {
  return openCallsAbove(journal(), parent).some(({ agent }) =>
    config.agents.get(agent)?.maxCostPerDay !== undefined
  );
}

function oneAtATime({ name }: Agent): string {
  return `${name} is working on another call, and takes one at a time (max_cost_per_day)`;
}

/** The refusal for a call that would wait for one turn from inside another, since the two could wait for each other. */
export function deadlockRefusal(services: Services, origin: Origin, agent: Agent): HailError | undefined {
  if (!isTurnTaken(services.journal(), agent) || !isInsideTurn(services, origin)) return undefined;
  return new HailError(
    "temporary",
    `refused: ${oneAtATime(agent)}. That call may be waiting for this one. Answer with what you have.`,
  );
}

/** True once the call has the turn, a refusal if it never will, and undefined while it must wait on. */
function takeTurn(
  askId: number,
  { agent, assignment }: Plan,
  journal: Journal,
): true | HailError | undefined {
  const order = orderToEnd(journal, askId) ?? assignment?.orderToEnd();
  if (order) return order;
  reap(journal);
  // The first look takes no lock, which keeps those who wait out of the way of the running call.
  if (isTurnTaken(journal, agent)) return undefined;
  return journal.transaction(() => {
    if (isTurnTaken(journal, agent)) return undefined;
    const refusal = dailyCapRefusal(journal, agent, askId);
    if (!refusal) markStarted(journal, askId);
    return refusal ?? true;
  });
}

/** Waits for at most the call's timeout. Throws the reason why the call will not start, if it will not. */
export async function waitForCostTurn(
  askId: number,
  plan: Plan,
  services: Services,
  signal: AbortSignal,
): Promise<void> {
  const { agent, settings: { timeoutSeconds } } = plan;
  const { warn, inform = warn } = services;
  const journal = services.journal();
  inform(`${oneAtATime(agent)}, so this one waits.`);
  const turn = await until(() => {
    signal.throwIfAborted();
    try {
      return journal.waitingAtMost(BRIEF_WAIT_MS, () => takeTurn(askId, plan, journal));
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
  }, orAfter(signal, timeoutSeconds));
  if (turn === true) return;
  const problem = `This one did not start within ${duration(timeoutSeconds)}. Queue it with hail send.`;
  throw turn ?? new HailError("temporary", `${oneAtATime(agent)}. ${problem}`);
}
