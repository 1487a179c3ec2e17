import { type Journal, now } from "../journal/journal.ts";
import { runsIn } from "./origin.ts";
import type { Plan } from "./plan.ts";

/** Whether the call's agent, or one that it has asked in turn, is waiting for the person's answer or approval. */
export function isWaitingForPerson(journal: Journal, { agent, origin: { thread, hop } }: Plan): boolean {
  // What an agent asks through its gateway may come in another thread.
  const anyThread = Number(runsIn(agent) === "gateway");
  const waits = journal.all<{ waiter: string | null }>(
    `SELECT owner AS waiter FROM questions
     WHERE ended IS NULL AND request ->> 'kind' = 'question' AND (owner IS NOT NULL OR lease > ?5)
       AND (sender = ?1 AND (thread = ?2 OR ?4) OR thread = ?2 AND hop > ?3)
     UNION ALL SELECT waiter FROM approvals
     WHERE status IN ('awaiting', 'approved') AND status = 'awaiting' AND expires > ?5 AND waiter IS NOT NULL
       AND sender = ?1 AND (subject ->> 'thread' = ?2 OR ?4)`,
    agent.name,
    thread,
    hop,
    anyThread,
    now(),
  );
  return waits.some(({ waiter }) => waiter === null || journal.presence.isAlive(waiter));
}
