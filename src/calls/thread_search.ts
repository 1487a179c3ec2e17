import type { Journal } from "../store/journal.ts";
import { lastMessageId, patternFor } from "../store/messages.ts";

const STEP_MESSAGES = 2000;
const STEP_BYTES = 1_000_000;

/** Finds the threads that hold a text, or have it in their id. It reads back from the newest, in short steps. */
export class ThreadSearch {
  /** The newest matching message of each thread. */
  readonly found = new Map<string, number>();
  #next: number;

  /** ASCII case is ignored. */
  constructor(readonly journal: Journal, readonly text: string) {
    this.#next = lastMessageId(journal);
  }

  get isDone(): boolean {
    return this.#next <= 0;
  }

  #bytesAfter(id: number): number {
    return this.journal.get<{ bytes: number }>(
      "SELECT total(octet_length(text)) AS bytes FROM messages WHERE id > ? AND id <= ?",
      ...[id, this.#next],
    )!.bytes;
  }

  step(): void {
    let span = STEP_MESSAGES;
    while (span > 1 && this.#bytesAfter(this.#next - span) > STEP_BYTES) span >>= 1;
    const after = this.#next - span;
    const matches = this.journal.all<{ thread: string; id: number }>(
      `SELECT thread, max(id) AS id FROM messages NOT INDEXED
       WHERE id > ?1 AND id <= ?2 AND (thread LIKE ?3 ESCAPE '\\' OR text LIKE ?3 ESCAPE '\\')
       GROUP BY thread ORDER BY 2 DESC`,
      ...[after, this.#next, patternFor(this.text)],
    );
    for (const { thread, id } of matches) if (!this.found.has(thread)) this.found.set(thread, id);
    // Pruning leaves gaps, which need no steps.
    this.#next =
      this.journal.get<{ id: number | null }>("SELECT max(id) AS id FROM messages WHERE id <= ?", after)!
        .id ?? 0;
  }
}
