import { refusal } from "../base/errors.ts";
import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import { unknownId } from "./ids.ts";
import type { Journal } from "./journal.ts";
import { addMessage, checkMessage, masked } from "./messages.ts";

export function isStopped(journal: Journal, thread: string): boolean {
  return journal.has("SELECT 1 FROM threads WHERE thread = ? AND stopped", thread);
}

/** Throws `not_found` if there is no such thread. */
export function checkThreadExists(journal: Journal, thread: string): void {
  if (!journal.has("SELECT 1 FROM threads WHERE thread = ?", thread)) {
    throw unknownId(journal, "thread", thread);
  }
}

/** Leaves a note that agents see on their next call in the thread. */
export function addNote(journal: Journal, thread: string, note: string, caller: string): void {
  if (caller !== PERSON) {
    throw refusal("agents read a note as the person's words, so only the person can leave one.");
  }
  checkMessage(note);
  checkThreadExists(journal, thread);
  const text = masked(note.trim());
  addMessage(journal, { thread, hop: 0, sender: NOTE_AUTHOR, recipient: "", kind: "human", mode: "", text });
}
