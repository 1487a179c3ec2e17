import { HailError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import type { Message } from "../journal/messages.ts";
import { excerpt } from "../text/characters.ts";
import { closeAbandonedCalls } from "./open_calls.ts";

function unknownThread(thread: string): HailError {
  return new HailError("not_found", `there is no thread "${excerpt(thread, 50)}". See: hail log`);
}

/** Oldest first. Throws `not_found` for a thread without messages. */
export function threadMessages(journal: Journal, thread: string): Message[] {
  closeAbandonedCalls(journal);
  const messages = journal.all<Message>("SELECT * FROM messages WHERE thread = ? ORDER BY id", thread);
  if (messages.length === 0) throw unknownThread(thread);
  return messages;
}
