import type { Journal } from "./journal.ts";
import { ensureThread, type Masked } from "./messages.ts";

export interface MirrorPost {
  readonly thread: string;
  readonly heading: string;
  /** The journal's message that holds its text, or else the text itself. */
  readonly content: number | Masked;
}

export function addToOutbox(journal: Journal, { thread, heading, content }: MirrorPost): void {
  const [message, text] = typeof content === "number" ? [content, null] : [null, content];
  ensureThread(journal, thread);
  journal.run(
    "INSERT INTO outbox (thread, heading, message, text) VALUES (?, ?, ?, ?)",
    thread,
    heading,
    message,
    text,
  );
}

export interface QueuedPost {
  readonly id: number;
  readonly thread: string;
  readonly heading: string;
  /** Null once its message has been pruned. */
  readonly text: string | null;
  readonly sendsDone: number;
  /** The thread's topic in Telegram, if it has one. */
  readonly topic: number | null;
}

export function outboxSize(journal: Journal): number {
  return journal.get<{ size: number }>("SELECT count(*) AS size FROM outbox")!.size;
}

export function hasPosts(journal: Journal): boolean {
  return journal.get("SELECT 1 FROM outbox") !== undefined;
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
  journal.run(
    "INSERT INTO threads (thread, created, topic_id) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET topic_id = ?3",
    thread,
    journal.clock.now(),
    topic,
  );
}

export function threadOfTopic(journal: Journal, topic: number): string | undefined {
  return journal.get<{ thread: string }>(
    "SELECT thread FROM threads WHERE topic_id = ? ORDER BY created DESC",
    topic,
  )?.thread;
}
