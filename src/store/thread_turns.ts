// A follow-up waits for the earlier calls to its agent in its thread, so that it finds their conversation and their work.

import { PERSON } from "../config/names.ts";
import type { Journal } from "./journal.ts";

/** An agent waits only for its own calls at one hop. Those never wait for it, as the calls above it do. */
const CALLS_AHEAD =
  `FROM calls AS ahead INDEXED BY open_calls CROSS JOIN messages AS theirs ON theirs.id = ahead.ask
  WHERE ahead.state != 'ended' AND ahead.ask < own.id AND theirs.thread = own.thread
    AND theirs.recipient = own.recipient
    AND (own.sender = '${PERSON}' OR theirs.sender = own.sender AND theirs.hop = own.hop)`;

/** Holds for a row of `calls` that must wait on. */
const WAITS_IN_THREAD =
  `waits_in_thread AND (SELECT EXISTS (SELECT 1 ${CALLS_AHEAD}) FROM messages AS own WHERE own.id = calls.ask)`;

export function waitsInThread(journal: Journal, ask: number): boolean {
  return journal.has(`SELECT 1 FROM calls WHERE ask = ? AND ${WAITS_IN_THREAD}`, ask);
}

/** The holders of the open calls that a new ask would wait for. */
export function holdersAhead(
  journal: Journal,
  ask: { thread: string; sender: string; recipient: string; hop: number },
): string[] {
  const sql = `SELECT (SELECT json_group_array(ahead.holder) ${CALLS_AHEAD}) AS holdersJson
    FROM (SELECT 9e18 AS id, :thread AS thread, :sender AS sender, :recipient AS recipient, :hop AS hop) AS own`;
  return journal.value(sql, ask)!;
}
