import type { Changes } from "../base/changes.ts";
import type { Journal } from "./journal.ts";
import type { Message } from "./messages.ts";

export type MessageWithChanges = Message & { readonly changes?: Changes };

/** The message, with what changed in the call that it ends, if hail looked. */
export function withChanges(journal: Journal, message: Message): MessageWithChanges {
  if (message.kind !== "reply" && message.kind !== "error") return message;
  const sql = "SELECT changes AS changesJson FROM calls WHERE end_message = ?";
  return { ...message, changes: journal.value(sql, message.id) };
}
