// An ask that must wait for another call: a follow-up whose agent is still working, or one under a cost cap.

import { until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { duration } from "../../base/text/times.ts";
import type { Services } from "../../core/services.ts";
import { markStarted, orderToEnd } from "../../store/calls.ts";
import { isBusy } from "../../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal } from "../../store/journal.ts";
import { reap } from "../../store/reap.ts";
import { waitsInThread } from "../../store/thread_turns.ts";
import type { Admission } from "../admit.ts";
import { isTurnTaken, oneAtATime } from "./cost_turns.ts";
import { dailyCapRefusal } from "../daily_caps.ts";
import { planRoutes } from "../routes.ts";
import { threadWait } from "./thread_turns.ts";

/** True once the call has the turn, a refusal if it never will, and undefined while it must wait on. */
function takeTurn(
  { askId, plan: { agent, assignment } }: Admission,
  journal: Journal,
): true | HailError | undefined {
  const order = orderToEnd(journal, askId) ?? assignment?.orderToEnd();
  if (order) return order;
  reap(journal);
  const mustWait = (): boolean => isTurnTaken(journal, agent) || waitsInThread(journal, askId);
  // The first look takes no lock, which keeps those who wait out of the way of the running call.
  if (mustWait()) return undefined;
  return journal.transaction(() => {
    if (mustWait()) return undefined;
    const refusal = dailyCapRefusal(journal, agent, askId);
    if (!refusal) markStarted(journal, askId);
    return refusal ?? true;
  });
}

/**
 * Waits for at most the call's timeout, and gives the call with what its thread has gained meanwhile. Throws the reason
 * why the call will not start, if it will not.
 */
export async function waitForTurn(
  admission: Admission,
  services: Services,
  signal: AbortSignal,
): Promise<Admission> {
  const { askId, plan: { agent, origin, request, settings: { timeoutSeconds } } } = admission;
  const { warn, inform = warn } = services;
  const journal = services.journal();
  const why = threadWait(journal, askId, admission.plan) ??
    (isTurnTaken(journal, agent) ? oneAtATime(agent) : undefined);
  if (why) inform(`${why}, so this one waits.`);
  // A timer would stay in a server's memory for the whole timeout, long after the turn has come.
  const deadline = performance.now() + timeoutSeconds * 1000;
  const turn = await until(() => {
    signal.throwIfAborted();
    if (performance.now() > deadline) {
      const problem = `This one did not start within ${duration(timeoutSeconds)}. Queue it with hail send.`;
      return new HailError("temporary", `${why ?? oneAtATime(agent)}. ${problem}`);
    }
    try {
      return journal.waitingAtMost(BRIEF_WAIT_MS, () => takeTurn(admission, journal));
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
  }, signal);
  if (turn !== true) throw turn ?? signal.reason;
  if (request.thread === undefined || request.frozen) return admission;
  const [plan] = await planRoutes({ ...request, agent: agent.name }, origin, services, askId);
  return { ...admission, plan: { ...plan, request } };
}
