// Under max_cost_per_day, an agent's calls take turns. No call's cost is known before it ends: even a program that
// stops at a budget finishes the model request that passes it. So two calls side by side could both pass the cap.

import { GuardError, type HailError } from "../../base/errors.ts";
import type { Agent } from "../../config/agent.ts";
import type { Origin } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { runningAsksTo } from "../../store/asks.ts";
import { openCallsAbove } from "../../store/calls.ts";
import type { Journal } from "../../store/journal.ts";

/** Whether the agent has a cost cap and a running call. */
export function isTurnTaken(journal: Journal, { name, maxCostPerDay }: Agent): boolean {
  return maxCostPerDay !== undefined && runningAsksTo(journal, name).length > 0;
}

/** Whether a call comes, at any depth, from a running call to an agent with a cost cap. Others may wait for that one. */
export function isInsideTurn(
  { journal, config }: Pick<Services, "journal" | "config">,
  { parent }: Origin,
): boolean {
  return openCallsAbove(journal(), parent).some(({ agent }) =>
    config.agents.get(agent)?.maxCostPerDay !== undefined
  );
}

export function oneAtATime({ name }: Agent): string {
  return `${name} is working on another call, and takes one at a time (max_cost_per_day)`;
}

/** The refusal for a call that would wait for one turn from inside another, since the two could wait for each other. */
export function deadlockRefusal(services: Services, origin: Origin, agent: Agent): HailError | undefined {
  if (!isTurnTaken(services.journal(), agent) || !isInsideTurn(services, origin)) return undefined;
  return new GuardError(
    "temporary",
    `${oneAtATime(agent)}. That call may be waiting for this one. Answer with what you have.`,
  );
}
