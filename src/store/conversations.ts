// A call takes its conversation out of the journal, and puts it back under its own ask once the program has named it. A
// conversation whose ask is open is in use. So two calls never write to one, and a crash does not lose it.

import type { Conversation } from "../base/usage.ts";
import type { Journal } from "./journal.ts";

export interface ConversationKey {
  readonly thread: string;
  readonly agent: string;
  readonly mode: string;
  /** All else that must be the same for a program to resume safely: its host, folder and settings. */
  readonly setup: string;
}

export interface KeptConversation extends Conversation {
  /** The last ask that it was given. */
  readonly ask: number;
  /** The journal's last message by then. It has not seen the exchanges that ended later. */
  readonly seen: number;
}

interface Row {
  id: string;
  ask: number;
  seen: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost: number | null;
}

const MATCHES_KEY = "thread = ? AND agent = ? AND mode = ? AND setup = ?";

function keyValues({ thread, agent, mode, setup }: ConversationKey): string[] {
  return [thread, agent, mode, setup];
}

export function findConversation(journal: Journal, key: ConversationKey): KeptConversation | undefined {
  const row = journal.get<Row>(
    `SELECT * FROM conversations WHERE ${MATCHES_KEY} AND ask NOT IN (SELECT ask FROM calls WHERE state != 'ended')`,
    ...keyValues(key),
  );
  return row && {
    id: row.id,
    ask: row.ask,
    seen: row.seen,
    spent: {
      inputTokens: row.input_tokens ?? undefined,
      outputTokens: row.output_tokens ?? undefined,
      cost: row.cost ?? undefined,
    },
  };
}

/** Takes the conversation out, if `ask` is its last. False if another call has taken it or moved it on. */
export function dropConversation(journal: Journal, key: ConversationKey, ask: number): boolean {
  return journal.run(`DELETE FROM conversations WHERE ${MATCHES_KEY} AND ask = ?`, ...keyValues(key), ask)
    .changes > 0;
}

/** Of two calls that ran side by side, the later ask's conversation stays. One whose ask has been pruned is not kept. */
export function keepConversation(
  journal: Journal,
  key: ConversationKey,
  { id, ask, seen, spent }: KeptConversation,
): void {
  journal.run(
    `INSERT INTO conversations (thread, agent, mode, setup, id, ask, seen, input_tokens, output_tokens, cost)
     SELECT ?, ?, ?, ?, ?, ?6, ?, ?, ?, ? WHERE EXISTS (SELECT 1 FROM calls WHERE ask = ?6)
     ON CONFLICT DO UPDATE SET (id, ask, seen, input_tokens, output_tokens, cost) =
       (excluded.id, excluded.ask, excluded.seen, excluded.input_tokens, excluded.output_tokens, excluded.cost)
     WHERE ask <= excluded.ask`,
    ...keyValues(key),
    id,
    ask,
    seen,
    spent.inputTokens ?? null,
    spent.outputTokens ?? null,
    spent.cost ?? null,
  );
}

/** Whether the agent has a conversation in the thread, though perhaps for another mode or setup. */
export function hasAnyConversation(journal: Journal, { thread, agent }: ConversationKey): boolean {
  return journal.get("SELECT 1 FROM conversations WHERE thread = ? AND agent = ?", thread, agent) !==
    undefined;
}
