// One thread, read a part at a time, for a face that stays open on it.

import type { Journal } from "../store/journal.ts";
import type { Message } from "../store/messages.ts";

export interface RunningCall {
  /** The id of the message that it answers. */
  readonly ask: number;
  readonly recipient: string;
  readonly ts: number;
  readonly task: string | null;
  readonly isQueued: number;
}

/** Oldest first. */
export function runningCalls(journal: Journal, thread: string): RunningCall[] {
  return journal.all(
    `SELECT ask, recipient, ts, task, state = 'queued' AS isQueued
     FROM calls INDEXED BY open_calls CROSS JOIN messages ON id = ask
     WHERE state != 'ended' AND thread = ? ORDER BY ask`,
    thread,
  );
}

/** Who was asked last, by anybody or by `sender`, how and where. */
export function lastAsk(
  journal: Journal,
  thread: string,
  sender?: string,
): { agent: string; mode: string; folder: string | null } | undefined {
  return journal.get(
    `SELECT recipient AS agent, mode, folder FROM messages CROSS JOIN calls ON ask = id
     WHERE thread = ?1 AND +kind = 'ask' AND sender = coalesce(?2, sender) ORDER BY id DESC LIMIT 1`,
    ...[thread, sender ?? null],
  );
}

/** The start of its first message. */
export function openingOf(
  journal: Journal,
  thread: string,
): Pick<Message, "sender" | "recipient" | "text"> | undefined {
  return journal.get(
    "SELECT sender, recipient, substr(text, 1, 2000) AS text FROM messages WHERE thread = ? ORDER BY id LIMIT 1",
    thread,
  );
}

export function messageIdsAfter(journal: Journal, thread: string, after: number): number[] {
  // As one value, since making an object of each row would take longer than finding it.
  const { ids } = journal.get<{ ids: string }>(
    "SELECT json_group_array(id ORDER BY id) AS ids FROM messages WHERE thread = ? AND id > ?",
    ...[thread, after],
  )!;
  return JSON.parse(ids);
}

/** Whether the message ends a call whose task was cancelled or whose thread was stopped. */
export function endsCancelledCall(journal: Journal, message: number): boolean {
  const sql = "SELECT 1 FROM calls WHERE end_message = ? AND outcome IN ('cancelled', 'stopped')";
  return journal.get(sql, message) !== undefined;
}

/** Undefined once it has been pruned. */
export function readMessage(journal: Journal, id: number): Message | undefined {
  return journal.get("SELECT * FROM messages WHERE id = ?", id);
}
