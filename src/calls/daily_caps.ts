// An agent's caps for any 24 hours. A call counts from its start, and no refusal names an amount.

import { HailError } from "../base/errors.ts";
import type { Agent } from "../config/agent.ts";
import { SYSTEM_CLOCK } from "../runner/system_clock.ts";
import { messageClock } from "../store/clock.ts";
import type { Journal } from "../store/journal.ts";
import { DAY, LONGEST_WAIT, overBudget, waitForRoom } from "./rates.ts";

/** The agent's recent cost is the highest of so many calls. */
const RECENT_CALLS = 10;
/** Keeps sums such as 0.7 + 0.1 from falling just short of 0.8. */
const MARGIN = 1e-9;

interface Spending {
  /** The calls that have ended, newest first. One that was cut off before it named its cost has the recent one. */
  readonly ended: readonly { readonly started: number; readonly cost: number }[];
  readonly lacksCost: boolean;
}

function spendingOf(journal: Journal, agent: string): Spending {
  const { time, written, earliest } = messageClock(journal, DAY + LONGEST_WAIT);
  const asks = "FROM messages CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND recipient = ?1";
  const { recent } = journal.get<{ recent: number | null }>(
    `SELECT max(cost) AS recent FROM (SELECT cost ${asks} AND cost > 0 ORDER BY ts DESC LIMIT ${RECENT_CALLS})`,
    agent,
  )!;
  const calls = journal.all<{ started: number; cost: number | null; isAnswered: number }>(
    // A call without a time is from a journal that recorded no costs.
    `SELECT ${written} + waited AS started, cost, outcome = 'answered' AND seconds IS NOT NULL AS isAnswered
     ${asks} AND ts > ?2 AND started > ?3 AND state = 'ended' AND has_started AND outcome != 'not_started'
     ORDER BY started DESC`,
    agent,
    earliest,
    time - DAY,
  );
  return {
    ended: calls.map(({ started, cost }) => ({ started, cost: cost ?? recent ?? 0 })),
    lacksCost: calls.find(({ isAnswered }) => isAnswered)?.cost === null,
  };
}

function costRefusal(name: string, cap: number, { ended, lacksCost }: Spending): HailError | undefined {
  if (lacksCost) {
    return new HailError(
      "config",
      `refused: max_cost_per_day cannot hold, because ${name} reported no cost for its last answer. ` +
        "Use max_calls_per_day, or price the model in the program's own config and ask once without the cap.",
    );
  }
  let spent = 0;
  const oldest = ended.find(({ cost }) => (spent += cost) >= cap - MARGIN);
  return oldest &&
    overBudget(`${name} has spent its budget (max_cost_per_day).`, oldest.started + DAY - SYSTEM_CLOCK.now());
}

/** The refusal for a cap that is used up. With `startingAsk`, a call that has waited, only started calls count. */
export function dailyCapRefusal(
  journal: Journal,
  { name, maxCallsPerDay, maxCostPerDay }: Agent,
  startingAsk?: number,
): HailError | undefined {
  const counted = { condition: "recipient = ?", values: [name], startingAsk };
  const wait = maxCallsPerDay && waitForRoom(journal, maxCallsPerDay, DAY, counted);
  if (wait !== undefined) {
    return overBudget(`${name} has had its ${maxCallsPerDay} calls (max_calls_per_day).`, wait);
  }
  return maxCostPerDay === undefined
    ? undefined
    : costRefusal(name, maxCostPerDay, spendingOf(journal, name));
}

/** The dollars that the call whose turn it is may spend. Undefined without a cap. */
export function remainingBudget(journal: Journal, { name, maxCostPerDay }: Agent): number | undefined {
  return maxCostPerDay &&
    spendingOf(journal, name).ended.reduce((rest, { cost }) => rest - cost, maxCostPerDay);
}
