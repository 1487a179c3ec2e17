// A call takes its conversation out of the journal, and puts it back under its own ask once the program has named it. A
// conversation whose ask is open is in use. So two calls never write to one, and a crash does not lose it.

import type { Conversation, Usage } from "../base/usage.ts";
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

const MATCHES_KEY = "thread = :thread AND agent = :agent AND mode = :mode AND setup = :setup";

export function findConversation(journal: Journal, key: ConversationKey): KeptConversation | undefined {
  const sql = `SELECT id, ask, seen, input_tokens AS inputTokens, output_tokens AS outputTokens, cost
    FROM conversations WHERE ${MATCHES_KEY} AND ask NOT IN (SELECT ask FROM calls WHERE state != 'ended')`;
  const row = journal.get<Omit<KeptConversation, "spent"> & Usage>(sql, key);
  if (!row) return undefined;
  const { id, ask, seen, ...spent } = row;
  return { id, ask, seen, spent };
}

/** Takes the conversation out, if `ask` is its last. False if another call has taken it or moved it on. */
export function dropConversation(journal: Journal, key: ConversationKey, ask: number): boolean {
  return journal.run(`DELETE FROM conversations WHERE ${MATCHES_KEY} AND ask = ?`, key, ask).changes > 0;
}

/** Of two calls that ran side by side, the later ask's conversation stays. One whose ask has been pruned is not kept. */
export function keepConversation(journal: Journal, key: ConversationKey, kept: KeptConversation): void {
  const sql =
    `INSERT INTO conversations (thread, agent, mode, setup, id, ask, seen, input_tokens, output_tokens, cost)
    SELECT :thread, :agent, :mode, :setup, :id, :ask, :seen, :inputTokens, :outputTokens, :cost
    WHERE EXISTS (SELECT 1 FROM calls WHERE ask = :ask)
    ON CONFLICT DO UPDATE SET (id, ask, seen, input_tokens, output_tokens, cost) =
      (:id, :ask, :seen, :inputTokens, :outputTokens, :cost) WHERE ask <= :ask`;
  journal.run(sql, { ...kept.spent, ...kept, ...key });
}

/** Whether the agent has a conversation in the thread, though perhaps for another mode or setup. */
export function hasAnyConversation(journal: Journal, { thread, agent }: ConversationKey): boolean {
  return journal.has("SELECT 1 FROM conversations WHERE thread = ? AND agent = ?", thread, agent);
}

/** All of the agent's conversations in the thread, the one that was used last first. */
export function conversationsOf(
  journal: Journal,
  thread: string,
  agent: string,
): { id: string; ask: number }[] {
  return journal.all(
    "SELECT id, ask FROM conversations WHERE thread = ? AND agent = ? ORDER BY ask DESC",
    thread,
    agent,
  );
}
