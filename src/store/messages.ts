import { maskSecrets } from "../base/text/mask_secrets.ts";
import type { Journal } from "./journal.ts";

export type MessageKind =
  | "ask"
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

function ensureThread(journal: Journal, thread: string): void {
  journal.run("INSERT OR IGNORE INTO threads (thread, created) VALUES (?, ?)", thread, journal.clock.now());
}

/** Returns the new message's id. */
export function addMessage(journal: Journal, message: NewMessage): number {
  const { thread, hop, sender, recipient, kind, mode, text } = message;
  return journal.transaction(() => {
    ensureThread(journal, thread);
    return journal.run(
      "INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[journal.clock.now(), thread, hop, sender, recipient, kind, mode, text],
    ).id;
  });
}

/** For `LIKE ? ESCAPE '\'`. */
export function patternFor(containing: string): string {
  return `%${containing.replace(/[\\%_]/g, "\\$&")}%`;
}

/** The last `limit` messages, oldest first. `containing` is plain text, and ASCII case is ignored. */
export function latestMessages(journal: Journal, limit: number, containing = "", afterId = 0): Message[] {
  return journal.all<Message>(
    "SELECT * FROM messages WHERE id > ? AND text LIKE ? ESCAPE '\\' ORDER BY id DESC LIMIT ?",
    afterId,
    patternFor(containing),
    limit,
  ).reverse();
}

export function lastMessageId(journal: Journal): number {
  return journal.get<{ id: number | null }>("SELECT max(id) AS id FROM messages")!.id ?? 0;
}

/** The id after which only the thread's last `count` messages are left. 0 if that is all of them. */
export function messageIdBefore(journal: Journal, thread: string, count: number): number {
  const sql = "SELECT id FROM messages WHERE thread = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
  return journal.get<{ id: number }>(sql, thread, count)?.id ?? 0;
}

export function messagesAfter(journal: Journal, thread: string, id: number, limit: number): Message[] {
  return journal.all(
    "SELECT * FROM messages WHERE thread = ? AND id > ? ORDER BY id LIMIT ?",
    thread,
    id,
    limit,
  );
}
