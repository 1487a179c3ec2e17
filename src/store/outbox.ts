import type { Journal } from "./journal.ts";
import { ensureThread, type Masked } from "./messages.ts";

export interface MirrorPost {
  readonly thread: string;
  readonly heading: string;
  /** The journal's message that holds its text, or else the text itself. */
  readonly content: number | Masked;
}

export function addToOutbox(journal: Journal, { thread, heading, content }: MirrorPost): void {
  ensureThread(journal, thread);
  journal.insert("outbox", { thread, heading, [typeof content === "number" ? "message" : "text"]: content });
}

export interface QueuedPost {
  readonly id: number;
  readonly thread: string;
  readonly heading: string;
  /** Absent once its message has been pruned. */
  readonly text?: string;
  readonly sendsDone: number;
  /** The thread's topic in Telegram, if it has one. */
  readonly topic?: number;
}

export function outboxSize(journal: Journal): number {
  return journal.value("SELECT count(*) FROM outbox")!;
}

export function hasPosts(journal: Journal): boolean {
  return journal.has("SELECT 1 FROM outbox");
}

export function nextPost(journal: Journal): QueuedPost | undefined {
  return journal.get<QueuedPost>(
    `SELECT outbox.id, outbox.thread, heading, coalesce(outbox.text, messages.text) AS text, sends_done AS sendsDone, topic_id AS topic
     FROM outbox LEFT JOIN messages ON messages.id = message LEFT JOIN threads ON threads.thread = outbox.thread
     ORDER BY outbox.id LIMIT 1`,
  );
}

export function recordPostSends(journal: Journal, id: number, sendsDone: number): void {
  journal.run("UPDATE outbox SET sends_done = ? WHERE id = ?", sendsDone, id);
}

export function removePost(journal: Journal, id: number): void {
  journal.run("DELETE FROM outbox WHERE id = ?", id);
}

export function setTopic(journal: Journal, thread: string, topic: number | null): void {
  const sql =
    "INSERT INTO threads (thread, created, topic_id) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET topic_id = ?3";
  journal.run(sql, thread, journal.clock.now(), topic);
}

export function threadOfTopic(journal: Journal, topic: number): string | undefined {
  return journal.value("SELECT thread FROM threads WHERE topic_id = ? ORDER BY created DESC", topic);
}
