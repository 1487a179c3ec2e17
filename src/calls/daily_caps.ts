// An agent's caps for any 24 hours. A call counts from its start, and no refusal names an amount.

import { DAY_SECONDS } from "../base/clock.ts";
import { GuardError, type HailError } from "../base/errors.ts";
import { duration } from "../base/text/times.ts";
import type { Agent } from "../config/agent.ts";
import type { Journal } from "../store/journal.ts";
import { spendingOf, waitForRoom } from "../store/spending.ts";

/** Keeps sums such as 0.7 + 0.1 from falling just short of 0.8. */
const MARGIN = 1e-9;

export function overBudget(reason: string, secondsLeft: number): HailError {
  const next = `Do not retry now: there is room again in ${duration(secondsLeft)}.`;
  return new GuardError("temporary", `${reason} ${next}`);
}

function costRefusal(journal: Journal, name: string, cap: number): HailError | undefined {
  const { ended, lacksCost } = spendingOf(journal, name);
  if (lacksCost) {
    return new GuardError(
      "config",
      `max_cost_per_day cannot hold, because ${name} reported no cost for its last answer. ` +
        "Use max_calls_per_day, or price the model in the program's own config and ask once without the cap.",
    );
  }
  let spent = 0;
  const oldest = ended.find(({ cost }) => (spent += cost) >= cap - MARGIN);
  const reason = `${name} has spent its budget (max_cost_per_day).`;
  return oldest && overBudget(reason, oldest.started + DAY_SECONDS - journal.clock.now());
}

/** The refusal for a cap that is used up. With `startingAsk`, a call that has waited, only started calls count. */
export function dailyCapRefusal(journal: Journal, agent: Agent, startingAsk?: number): HailError | undefined {
  const { name, maxCallsPerDay, maxCostPerDay } = agent;
  const wait = maxCallsPerDay && waitForRoom(journal, maxCallsPerDay, DAY_SECONDS, { to: name }, startingAsk);
  if (wait !== undefined) {
    return overBudget(`${name} has had its ${maxCallsPerDay} calls (max_calls_per_day).`, wait);
  }
  return maxCostPerDay === undefined ? undefined : costRefusal(journal, name, maxCostPerDay);
}

/** The dollars that the call whose turn it is may spend. Undefined without a cap. */
export function remainingBudget(journal: Journal, { name, maxCostPerDay }: Agent): number | undefined {
  return maxCostPerDay &&
    spendingOf(journal, name).ended.reduce((rest, { cost }) => rest - cost, maxCostPerDay);
}
