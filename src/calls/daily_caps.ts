// An agent's caps for any 24 hours. A call counts from its start, and no refusal names an amount.

import type { Agent } from "../config/agent.ts";
import { HailError } from "../errors.ts";
import { messageClock } from "../journal/clock.ts";
import { type Journal, now } from "../journal/journal.ts";
import { DAY, LONGEST_WAIT, overBudget, waitForRoom } from "./rates.ts";

/** The agent's recent cost is the highest of so many calls. */
const RECENT_CALLS = 10;
/** Keeps sums such as 0.7 + 0.1 from falling just short of 0.8. */
const MARGIN = 1e-9;

interface Spending {
  /** The calls that have ended, newest first. One that was cut off before it named its cost has the recent one. */
  readonly ended: readonly { readonly started: number; readonly cost: number }[];
  /** What the running calls are expected to cost. Infinite while no call has shown what one costs. */
  readonly expected: number;
  readonly lacksCost: boolean;
}

/** `ownAsk` is a call that has started, and so has a claim on the budget before those that came after it. */
function spendingOf(journal: Journal, agent: string, ownAsk = Number.MAX_SAFE_INTEGER): Spending {
  const { time, written } = messageClock(journal);
  const asks = "FROM messages CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND recipient = ?1";
  const { recent } = journal.get<{ recent: number | null }>(
    `SELECT max(cost) AS recent FROM (SELECT cost ${asks} AND cost > 0 ORDER BY ts DESC LIMIT ${RECENT_CALLS})`,
    agent,
  )!;
  const calls = journal.all<{ started: number; cost: number | null; isOpen: number; isAnswered: number }>(
    `SELECT ${written} + coalesce(waited, 0) AS started, cost, owner IS NOT NULL AS isOpen,
       (SELECT kind = 'reply' FROM messages WHERE id = outcome) AS isAnswered
     ${asks} AND ts > ?2 - ${LONGEST_WAIT} AND (started > ?2 OR isOpen) AND (ask < ?3 OR NOT isOpen)
       AND (waited IS NOT NULL OR seconds IS NOT NULL) AND ending IS NOT 'not_started' ORDER BY started DESC`,
    agent,
    time - DAY,
    ownAsk,
  );
  const running = calls.filter(({ isOpen }) => isOpen).length;
  const isFree = recent === null && calls.some(({ isAnswered, cost }) => isAnswered && cost === 0);
  return {
    ended: calls.flatMap(({ started, cost, isOpen }) => isOpen ? [] : { started, cost: cost ?? recent ?? 0 }),
    expected: running === 0 || isFree ? 0 : running * (recent ?? Infinity),
    lacksCost: calls.find(({ isAnswered }) => isAnswered)?.cost === null,
  };
}

function left(cap: number, { ended, expected }: Spending): number {
  return ended.reduce((rest, { cost }) => rest - cost, cap - expected);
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
    overBudget(`${name} has spent its budget (max_cost_per_day).`, oldest.started + DAY - now());
}

/** The refusal for a cap that is used up. With `startingAsk`, a task that leaves the queue, only started calls count. */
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

/** The dollars that a call may still spend, beside those that run. Undefined without a cap. */
export function remainingBudget(
  journal: Journal,
  { name, maxCostPerDay }: Agent,
  ownAsk?: number,
): number | undefined {
  return maxCostPerDay && left(maxCostPerDay, spendingOf(journal, name, ownAsk));
}

/** The refusal for a call that would start beside others that may use up the budget. A task waits instead. */
export function runningCostRefusal(journal: Journal, agent: Agent): HailError | undefined {
  if ((remainingBudget(journal, agent) ?? Infinity) > MARGIN) return undefined;
  return new HailError(
    "temporary",
    `refused: the calls that ${agent.name} is working on may use up its budget (max_cost_per_day). ` +
      "Ask again when they have ended, or queue this with hail send.",
  );
}
