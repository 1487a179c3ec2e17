import { PERSON } from "../config/names.ts";
import { type CallOutcome, hasAgentFailed } from "../store/calls.ts";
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

/**
 * What `asker` has asked in the thread, in the order in which it ended. The person's exchanges are those with any
 * agent, and an agent's only those with `agent`. Asks that are open, were cancelled or never started are left out.
 */
export function exchangesOf(journal: Journal, thread: string, asker: string, agent: string): Exchange[] {
  return journal.all<{ ask: number; end: number; agent: string; outcome: CallOutcome; context: string }>(
    `SELECT ask, end_message AS end, recipient AS agent, outcome, context FROM messages CROSS JOIN calls ON ask = id
     WHERE thread = ? AND sender = ? AND recipient = coalesce(?, recipient) AND +end_message IS NOT NULL ORDER BY +end_message`,
    thread,
    asker,
    asker === PERSON ? null : agent,
  ).filter(({ outcome }) => outcome === "answered" || hasAgentFailed(outcome))
    .map(({ ask, end, agent, outcome, context }) => ({
      ask,
      outcome: end,
      agent,
      isAnswered: outcome === "answered",
      context: JSON.parse(context),
    }));
}
