import type { Journal } from "./journal.ts";
import type { Masked } from "./messages.ts";

export interface MirrorPost {
  readonly thread: string;
  readonly heading: string;
  /** The journal's message that holds its text, or else the text itself. */
  readonly content: number | Masked;
}

export function addToOutbox(journal: Journal, { thread, heading, content }: MirrorPost): void {
  const [message, text] = typeof content === "number" ? [content, null] : [null, content];
  journal.run(
    "INSERT INTO outbox (thread, heading, message, text) VALUES (?, ?, ?, ?)",
    thread,
    heading,
    message,
    text,
  );
}
