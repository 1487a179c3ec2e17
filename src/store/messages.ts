import { HailError } from "../base/errors.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import type { Journal } from "./journal.ts";

export type MessageKind =
  | "ask"
  | "steer"
  | "reply"
  | "error"
  | "refused"
  | "human"
  | "question"
  | "notice"
  | "answer"
  | "unanswered";

export interface Message {
  readonly id: number;
  readonly ts: number;
  readonly thread: string;
  readonly hop: number;
  readonly sender: string;
  readonly recipient: string;
  readonly kind: MessageKind;
  readonly mode: string;
  readonly text: string;
}

/** Text that has been through `masked`, the only kind that the journal takes. */
export type Masked = string & { readonly isMasked: unique symbol };

/** A step of its own, so that it can be done before the write lock is taken. */
export function masked(text: string): Masked {
  return maskSecrets(text) as Masked;
}

export type NewMessage = Omit<Message, "id" | "ts" | "text"> & { readonly text: Masked };

export function ensureThread(journal: Journal, thread: string): void {
  journal.run("INSERT OR IGNORE INTO threads (thread, created) VALUES (?, ?)", thread, journal.clock.now());
}

/** Keeps what the lists of threads go by, so that no list has to search the messages. */
function recordActivity(journal: Journal, id: number, { thread, sender, recipient }: NewMessage): void {
  const isAgent = (name: string): boolean => name !== PERSON && name !== NOTE_AUTHOR && name !== "";
  const sql = `INSERT INTO thread_activity (thread, last, unread) VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET last = excluded.last, unread = coalesce(unread, excluded.unread)`;
  journal.run(sql, thread, id, isAgent(sender) ? id : null);
  journal.run("UPDATE thread_members SET last = ? WHERE thread = ?", id, thread);
  for (const name of [sender, recipient].filter(isAgent)) {
    journal.insert("thread_members", { thread, name, last: id }, "IGNORE");
  }
}

/** Returns the new message's id. */
export function addMessage(journal: Journal, message: NewMessage): number {
  const { thread, hop, sender, recipient, kind, mode, text } = message;
  return journal.transaction(() => {
    ensureThread(journal, thread);
    const ts = journal.clock.now();
    const { id } = journal.insert("messages", { ts, thread, hop, sender, recipient, kind, mode, text });
    recordActivity(journal, id, message);
    return id;
  });
}

/** The thread's last question with exactly this text. */
export function lastQuestionSaying(journal: Journal, thread: string, text: Masked): number | undefined {
  const sql =
    "SELECT id FROM messages WHERE thread = ? AND kind = 'question' AND text = ? ORDER BY id DESC LIMIT 1";
  return journal.value(sql, thread, text);
}

/** For `LIKE ? ESCAPE '\'`. */
function patternFor(containing: string): string {
  return `%${containing.replace(/[\\%_]/g, "\\$&")}%`;
}

/** The last `limit` messages, oldest first. `containing` is plain text, and ASCII case is ignored. */
export function latestMessages(journal: Journal, limit: number, containing = "", afterId = 0): Message[] {
  const sql = "SELECT * FROM messages WHERE id > ? AND text LIKE ? ESCAPE '\\' ORDER BY id DESC LIMIT ?";
  return journal.all<Message>(sql, afterId, patternFor(containing), limit).reverse();
}

export function lastMessageId(journal: Journal): number {
  return journal.value("SELECT max(id) FROM messages") ?? 0;
}

/** The id after which only the thread's last `count` messages are left. 0 if that is all of them. */
export function messageIdBefore(journal: Journal, thread: string, count: number): number {
  const sql = "SELECT id FROM messages WHERE thread = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
  return journal.value(sql, thread, count) ?? 0;
}

export function messagesAfter(journal: Journal, thread: string, id: number, limit: number): Message[] {
  const sql = "SELECT * FROM messages WHERE thread = ? AND id > ? ORDER BY id LIMIT ?";
  return journal.all(sql, thread, id, limit);
}

/** The last `limit` messages before the one with this id, oldest first. */
export function messagesBefore(journal: Journal, thread: string, id: number, limit: number): Message[] {
  const sql = "SELECT * FROM messages WHERE thread = ? AND id < ? ORDER BY id DESC LIMIT ?";
  return journal.all<Message>(sql, thread, id, limit).reverse();
}

/** Throws a `usage` error for a text that cannot be a message. */
export function checkMessage(message: string): void {
  if (message.trim() === "") throw new HailError("usage", "the message is empty. Say what you want to ask.");
  if (!message.includes("\0")) return;
  throw new HailError(
    "usage",
    "the message holds a NUL byte, so it is not text. Send text, or a file's path.",
  );
}
