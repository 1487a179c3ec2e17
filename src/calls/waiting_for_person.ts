import { type Journal, now } from "../journal/journal.ts";
import { runsIn } from "./origin.ts";
import type { Plan } from "./plan.ts";

/** A span that is shorter than this counts whole or not at all, so that a step of the clock cannot change it. */
const SHORT_MS = 1000;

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
  const end = now();
  let countedTo = end - ms / 1000;
  const waits = journal.all<{ waiter: string | null; created: number; ended: number | null }>(
    `SELECT owner AS waiter, created, ended FROM questions
     WHERE (ended IS NULL AND (owner IS NOT NULL OR lease > ?5) OR ended > ?6) AND request ->> 'kind' = 'question'
       AND (sender = ?1 AND (thread = ?2 OR ?4) OR thread = ?2 AND hop > ?3)
     UNION ALL SELECT waiter, created, NULL FROM approvals
     WHERE status IN ('awaiting', 'approved') AND status = 'awaiting' AND expires > ?5 AND waiter IS NOT NULL
       AND sender = ?1 AND (subject ->> 'thread' = ?2 OR ?4)
     ORDER BY created`,
    agent.name,
    thread,
    hop,
    anyThread,
    end,
    countedTo,
  ).filter(({ waiter, ended }) => ended !== null || waiter === null || journal.presence.isAlive(waiter));
  if (ms < SHORT_MS) return waits.some(({ ended }) => ended === null) ? ms : 0;
  let seconds = 0;
  for (const { created, ended } of waits) {
    const until = Math.min(ended ?? end, end);
    seconds += Math.max(0, until - Math.max(created, countedTo));
    countedTo = Math.max(countedTo, until);
  }
  return seconds * 1000;
}
