import { runsIn } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { markWaiting } from "../runner/wait_marks.ts";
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
      journal.waitingAtMost(
        BRIEF_WAIT_MS,
        () =>
          journal.run(
            "UPDATE calls SET asking_since = ? WHERE ask = ?",
            isWaiting ? journal.clock.now() : null,
            askId,
          ),
      );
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
  const anyThread = Number(runsIn(agent) === "gateway");
  const end = journal.clock.now();
  let countedTo = end - ms / 1000;
  const waits = journal.all<{ waiter: string | null; created: number; ended: number | null }>(
    `SELECT owner AS waiter, created, ended FROM questions
     WHERE (ended IS NULL AND (owner IS NOT NULL OR lease > ?5) OR ended > ?6) AND request ->> 'kind' = 'question'
       AND (sender = ?1 AND (thread = ?2 OR ?4) OR thread = ?2 AND hop > ?3)
     UNION ALL SELECT waiter, created, NULL FROM approvals
     WHERE status IN ('awaiting', 'approved') AND status = 'awaiting' AND expires > ?5 AND waiter IS NOT NULL
       AND sender = ?1 AND (subject ->> 'thread' = ?2 OR ?4)
     UNION ALL SELECT holder, asking_since, NULL FROM calls CROSS JOIN messages ON id = ask
     WHERE state = 'running' AND asking_since IS NOT NULL
       AND (thread = ?2 AND (hop > ?3 OR hop = ?3 AND recipient = ?1) OR sender = ?1 AND ?4)
     ORDER BY created`,
    agent.name,
    thread,
    hop,
    anyThread,
    end,
    countedTo,
  ).filter(({ waiter, ended }) => ended !== null || waiter === null || journal.locks.isAlive(waiter));
  if (ms < SHORT_MS) return waits.some(({ ended }) => ended === null) ? ms : 0;
  let seconds = 0;
  for (const { created, ended } of waits) {
    const until = Math.min(ended ?? end, end);
    seconds += Math.max(0, until - Math.max(created, countedTo));
    countedTo = Math.max(countedTo, until);
  }
  return seconds * 1000;
}
