import { PERSON } from "../config/names.ts";
import type { CallEnding } from "../store/calls.ts";
import type { Journal } from "../store/journal.ts";
import type { ContextRef } from "./thread_context.ts";

/** An ask that reached its agent and has ended. `ask` and `outcome` are the ids of their messages. */
export interface Exchange {
  readonly ask: number;
  readonly outcome: number;
  readonly agent: string;
  readonly isAnswered: boolean;
  readonly context: readonly ContextRef[];
}

interface Row {
  readonly id: number;
  readonly kind: "ask" | "reply" | "error";
  readonly agent: string;
  /** The rest is null for an outcome, and for an ask that hail-agent wrote. */
  readonly call: number | null;
  readonly outcome: number | null;
  readonly ending: CallEnding | null;
  readonly context: string | null;
}

/**
 * What `asker` has asked in the thread, in the order in which it ended. The person's exchanges are those with any
 * agent, and an agent's only those with `agent`. Asks that are open, were cancelled or never started are left out.
 */
export function exchangesOf(journal: Journal, thread: string, asker: string, agent: string): Exchange[] {
  const rows = journal.all<Row>(
    `SELECT id, kind, iif(kind = 'ask', recipient, sender) AS agent, ask AS call, outcome, ending, context
     FROM messages LEFT JOIN calls ON ask = id
     WHERE thread = ?1 AND +kind IN ('ask', 'reply', 'error') AND iif(kind = 'ask', sender, recipient) = ?2
       AND agent = coalesce(?3, agent) ORDER BY id`,
    thread,
    asker,
    asker === PERSON ? null : agent,
  );
  const byOutcome = new Map<number | null, Row>();
  // hail-agent did not link an outcome to its ask, so there it is the agent's latest.
  const unlinked = new Map<string, Row>();
  const exchanges: Exchange[] = [];
  for (const row of rows) {
    if (row.kind === "ask") {
      if (row.call === null) unlinked.set(row.agent, row);
      else byOutcome.set(row.outcome, row);
      continue;
    }
    const ask = byOutcome.get(row.id) ?? unlinked.get(row.agent);
    if (ask?.call === null) unlinked.delete(row.agent);
    const isAnswered = row.kind === "reply";
    if (!ask || !(isAnswered || ask.ending === "failed")) continue;
    const context: ContextRef[] = JSON.parse(ask.context ?? "[]");
    exchanges.push({ ask: ask.id, outcome: row.id, agent: row.agent, isAnswered, context });
  }
  return exchanges;
}
