import { PERSON } from "../config/names.ts";
import { closeAbandonedCalls } from "../store/calls.ts";
import type { Journal } from "../store/journal.ts";
import { refusal } from "./guards.ts";

/** A sum is null where no call reported the figure. */
export interface Totals {
  readonly calls: number;
  readonly seconds: number | null;
  readonly input_tokens: number | null;
  readonly output_tokens: number | null;
  readonly cost_usd: number | null;
  /** How many of the calls `cost_usd` leaves out. */
  readonly calls_without_cost: number;
}

export interface AgentUsage extends Totals {
  readonly agent: string;
  /** The latest first. */
  readonly threads: readonly (Totals & { readonly thread: string })[];
}

// A call from before times were recorded took about as long as its outcome came after it.
const TOTALS = `count(*) AS calls,
  round(sum(coalesce(seconds, (SELECT ts FROM messages WHERE id = end_message) - asks.ts)), 3) AS seconds,
  sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, round(sum(cost), 9) AS cost_usd,
  count(*) - count(cost) AS calls_without_cost
  FROM messages AS asks CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND ts >= ? AND has_started`;

/** What the asks from `since` on have used, for each agent and its threads. Only the person may know. */
export function usageSince(journal: Journal, since: number, caller: string): AgentUsage[] {
  if (caller !== PERSON) throw refusal("costs are for the person alone.");
  closeAbandonedCalls(journal);
  const agents = journal.all<Omit<AgentUsage, "threads">>(
    `SELECT recipient AS agent, ${TOTALS} GROUP BY recipient ORDER BY recipient`,
    since,
  );
  return agents.map((totals) => ({
    ...totals,
    threads: journal.all(
      `SELECT thread, ${TOTALS} AND recipient = ? GROUP BY thread ORDER BY max(id) DESC`,
      since,
      totals.agent,
    ),
  }));
}
