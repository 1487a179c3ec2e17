import { runsIn } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { markWaiting } from "../runner/wait_marks.ts";
import { markRemoteWait, waitsForPerson } from "../store/asks.ts";
import { BRIEF_WAIT_MS, type Journal } from "../store/journal.ts";
import type { Plan } from "./plan.ts";

/** A span that is shorter than this counts whole or not at all, so that a step of the clock cannot change it. */
const SHORT_MS = 1000;

/**
 * Returns a function that records when the call's remote agent begins and ceases to wait for the person, so that the
 * calls above this one stand still too, here or on the machine that called this one.
 */
export function remoteWaitRecorder(
  askId: number,
  { origin }: Plan,
  services: Services,
): (isWaiting: boolean) => void {
  let unmark: (() => void) | undefined;
  let recorded = false;
  return (isWaiting) => {
    if (isWaiting) unmark ??= markWaiting(services.environment, origin);
    else {
      unmark?.();
      unmark = undefined;
    }
    if (isWaiting === recorded) return;
    try {
      const journal = services.journal();
      journal.waitingAtMost(BRIEF_WAIT_MS, () => markRemoteWait(journal, askId, isWaiting));
      recorded = isWaiting;
    } catch {
      // The next tick tries again.
    }
  };
}

/**
 * For how many of the last `ms` the call's agent, or one that it has asked in turn, was waiting for the person's answer
 * or approval. The span is long after hail was suspended.
 */
export function timeWaitingForPerson(
  journal: Journal,
  { agent, origin: { thread, hop } }: Plan,
  ms: number,
): number {
  // What an agent asks through its gateway may come in another thread.
  const anyThread = runsIn(agent) === "gateway";
  const end = journal.clock.now();
  let countedTo = end - ms / 1000;
  const waits = waitsForPerson(journal, { agent: agent.name, thread, hop, anyThread }, countedTo);
  if (ms < SHORT_MS) return waits.some(({ ended }) => ended === null) ? ms : 0;
  let seconds = 0;
  for (const { created, ended } of waits) {
    const until = Math.min(ended ?? end, end);
    seconds += Math.max(0, until - Math.max(created, countedTo));
    countedTo = Math.max(countedTo, until);
  }
  return seconds * 1000;
}
