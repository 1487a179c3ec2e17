import type { Journal } from "./journal.ts";

export function isStopped(journal: Journal, thread: string): boolean {
  return journal.get("SELECT 1 FROM threads WHERE thread = ? AND stopped", thread) !== undefined;
}
