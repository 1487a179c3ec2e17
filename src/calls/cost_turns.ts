// Under max_cost_per_day, an agent's calls take turns. No call's cost is known before it ends: even a program that
// stops at a budget finishes the model request that passes it. So two calls side by side could both pass the cap.

import { orAfter, until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { duration } from "../base/text/times.ts";
import type { Agent } from "../config/agent.ts";
import type { Origin } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { closeAbandonedCalls, orderToEnd } from "../store/calls.ts";
import { messageClock } from "../store/clock.ts";
import { isBusy } from "../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal } from "../store/journal.ts";
import { dailyCapRefusal } from "./daily_caps.ts";
import type { Plan } from "./plan.ts";
import { LONGEST_WAIT } from "../store/spending.ts";

/** Whether the agent has a cost cap and a running call. */
export function isTurnTaken(journal: Journal, { name, maxCostPerDay }: Agent): boolean {
  return maxCostPerDay !== undefined && journal.get(
        `SELECT 1 FROM calls CROSS JOIN messages ON id = ask
         WHERE state = 'running' AND recipient = ?`,
        name,
      ) !== undefined;
}

/** Whether a call comes, at any depth, from a running call to an agent with a cost cap. Others may wait for that one. */
export function isInsideTurn({ journal, config }: Services, { parent }: Origin): boolean {
  return parent !== undefined && journal().all<{ recipient: string }>(
    `WITH RECURSIVE above (ask) AS (SELECT ? UNION SELECT parent FROM calls JOIN above USING (ask))
     SELECT recipient FROM above JOIN calls USING (ask) JOIN messages ON id = ask WHERE state != 'ended'`,
    parent,
  ).some(({ recipient }) => config.agents.get(recipient)?.maxCostPerDay !== undefined);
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

/** Records that a call which had to wait starts now. */
export function markStarted(journal: Journal, askId: number): void {
  const { time, written } = messageClock(journal, LONGEST_WAIT);
  journal.run(
    `UPDATE calls SET state = 'running', has_started = 1,
       waited = max(0, coalesce(? - (SELECT ${written} FROM messages WHERE id = ask), 0))
     WHERE ask = ? AND state = 'queued'`,
    time,
    askId,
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
  closeAbandonedCalls(journal);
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
  const { agent, terms: { timeoutSeconds } } = plan;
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
  throw turn ?? new HailError(
    "temporary",
    `${oneAtATime(agent)}. This one did not start within ${
      duration(timeoutSeconds)
    }. Queue it with hail send.`,
  );
}
