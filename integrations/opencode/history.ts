// What was said in a conversation before this OpenCode followed it, from OpenCode's own store.

import { type Fields, fieldsOf } from "../common/fields.ts";
import { Conversation } from "./conversation.ts";
import type { Entries } from "./entries.ts";

/** How many of the newest messages are read. Each step of a turn is one. */
export const HISTORY_MESSAGES = 200;
const GOES_ON: readonly unknown[] = ["tool-calls", "unknown"];

/** Gives the messages to a conversation as the events that they once were. */
function replay(messages: readonly Fields[], conversation: Conversation): void {
  const status = (type: string): void => conversation.take("session.status", { status: { type } });
  let isTurnOver = false;
  for (const message of messages) {
    const info = fieldsOf(message.info);
    if (info.role === "user" && isTurnOver) status("idle");
    if (info.role !== "user") status("busy");
    isTurnOver = info.role !== "user" && (!!info.error || !(info.summary || GOES_ON.includes(info.finish)));
    // A step that OpenCode was killed in is never completed.
    conversation.take("message.updated", { info: { ...info, time: { completed: 0 } } });
    for (const part of Array.isArray(message.parts) ? message.parts : []) {
      conversation.take("message.part.updated", { part });
    }
  }
  // For a last prompt that has had no step.
  status("busy");
  status("idle");
}

/**
 * The entries of the `stored` messages, up to the first that `isLater`. Undefined stands for a store that could not be
 * read.
 */
export function historyOf(stored: unknown, isLater: (info: Fields) => boolean): Entries {
  const conversation = new Conversation(() => {});
  const all = Array.isArray(stored) ? stored.map(fieldsOf) : [];
  const end = all.findIndex(({ info }) => isLater(fieldsOf(info)));
  if (!Array.isArray(stored) || all.length >= HISTORY_MESSAGES) conversation.entries.add({ type: "gap" });
  replay(end < 0 ? all : all.slice(0, end), conversation);
  if (conversation.entries.count > 0) conversation.entries.add({ type: "resumed" });
  return conversation.entries;
}
