// What calls have used: their number for the rates and caps, and their time, tokens and cost.

import { DAY_SECONDS } from "../base/clock.ts";
import { refusal } from "../base/errors.ts";
import { PERSON } from "../config/names.ts";
import { LONGEST_WAIT } from "./calls.ts";
import { messageClock } from "./clock.ts";
import type { Journal } from "./journal.ts";

export const MINUTE = 60;

/** The agent's recent cost is the highest of so many calls. */
const RECENT_CALLS = 10;

/** Which asks count against a limit. */
export type CountedAsks = "all" | "from_agents" | "running" | { readonly to: string };

const CONDITIONS = { all: "TRUE", from_agents: `sender != '${PERSON}'`, running: "state = 'running'" };

/**
 * Seconds until the window holds fewer than `limit` of the asks, or undefined if it does now. `startingAsk` is a call
 * that leaves the queue: the others then count from their start, and not while they wait.
 */
export function waitForRoom(
  journal: Journal,
  limit: number,
  window: number,
  counted: CountedAsks,
  startingAsk?: number,
): number | undefined {
  const [condition, to] = typeof counted === "string"
    ? [CONDITIONS[counted]]
    : ["recipient = :to", counted.to];
  const span = startingAsk === undefined ? window : window + LONGEST_WAIT;
  const { earliest, written, time } = messageClock(journal, span);
  const since = time - window;
  const start = startingAsk === undefined ? written : `iif(has_started, ${written} + waited, NULL)`;
  const asks = `WHERE kind = 'ask' AND ts > :earliest AND ${condition}`;
  const withCalls = `messages CROSS JOIN calls ON ask = id ${asks}`;
  const values = { time, earliest, to, since, others: limit - 1 };
  // An index alone counts the asks. Reading their calls, or sorting them by `start`, is slow in a busy journal.
  const counting = counted === "running" ? withCalls : `messages ${asks}`;
  if (!journal.has(`SELECT 1 FROM ${counting} LIMIT 1 OFFSET :others`, values)) return undefined;
  const sql =
    `SELECT ${start} AS start FROM ${withCalls} AND start > :since ORDER BY start DESC LIMIT 1 OFFSET :others`;
  const oldest = journal.get<{ start: number }>(sql, values);
  return oldest && oldest.start - since;
}

/** The asks that count against `max_calls_per_day`. */
export function callsInLastDay(journal: Journal, agent: string): number {
  const { time, written, earliest } = messageClock(journal, DAY_SECONDS);
  const sql = `SELECT count(*) FROM messages
    WHERE kind = 'ask' AND recipient = :agent AND ts > :earliest AND ${written} > :time - ${DAY_SECONDS}`;
  return journal.value(sql, { agent, earliest, time })!;
}

interface Spending {
  /** The calls that have ended, newest first. One that was cut off before it named its cost has the recent one. */
  readonly ended: readonly { readonly started: number; readonly cost: number }[];
  readonly lacksCost: boolean;
}

export function spendingOf(journal: Journal, agent: string): Spending {
  const { time, written, earliest } = messageClock(journal, DAY_SECONDS + LONGEST_WAIT);
  const asks = "FROM messages CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND recipient = :agent";
  const costs = `SELECT cost ${asks} AND cost > 0 ORDER BY ts DESC LIMIT ${RECENT_CALLS}`;
  const recent = Math.max(0, ...journal.column<number>(costs, { agent }));
  // A call without a time is from a journal that recorded no costs.
  const sql =
    `SELECT ${written} + waited AS started, cost, outcome = 'answered' AND seconds IS NOT NULL AS isAnswered
    ${asks} AND ts > :earliest AND started > :since AND state = 'ended' AND has_started
    AND outcome != 'not_started' ORDER BY started DESC`;
  const values = { agent, time, earliest, since: time - DAY_SECONDS };
  const calls = journal.all<{ started: number; cost?: number; isAnswered: boolean }>(sql, values);
  const latest = calls.find(({ isAnswered }) => isAnswered);
  return {
    ended: calls.map(({ started, cost = recent }) => ({ started, cost })),
    lacksCost: latest !== undefined && latest.cost === undefined,
  };
}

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

function withNulls<Row>(row: object): Row {
  return Object.fromEntries(Object.entries(row).map(([name, sum]) => [name, sum ?? null])) as Row;
}

/** What the asks from `since` on have used. Only the person may know. */
export function totalsSince(journal: Journal, since: number, caller: string): Totals {
  if (caller !== PERSON) throw refusal("costs are for the person alone.");
  return withNulls(journal.get<object>(`SELECT ${TOTALS}`, since)!);
}

/** The same, also for each agent and its threads. */
export function usageSince(
  journal: Journal,
  since: number,
  caller: string,
): { agents: AgentUsage[]; total: Totals } {
  const total = totalsSince(journal, since, caller);
  const totalsOf = <Row>(sql: string, ...agent: string[]): Row[] =>
    journal.all<object>(sql, since, ...agent).map(withNulls<Row>);
  const byAgent = `SELECT recipient AS agent, ${TOTALS} GROUP BY recipient ORDER BY recipient`;
  const byThread = `SELECT thread, ${TOTALS} AND recipient = ? GROUP BY thread ORDER BY max(id) DESC`;
  const agents: AgentUsage[] = totalsOf<AgentUsage>(byAgent).map((totals) => ({
    ...totals,
    threads: totalsOf(byThread, totals.agent),
  }));
  return { agents, total };
}
