import { pause } from "../../base/async.ts";
import { ThreadSearch } from "../../store/search/thread_search.ts";
import { listSessions } from "../../store/session_list.ts";
import { namedThreads } from "../../store/thread_lists.ts";
import { remark } from "../drawing/paragraphs.ts";
import type { Match } from "../pages/thread.ts";
import type { Folder, ScreenContext } from "../parts.ts";
import { sessionItem } from "./sessions.ts";
import { threadItems } from "./threads.ts";

/** Small enough that a key hardly waits for a step. */
const STEP_BYTES = 100_000;

/** Searches between keys, and only as far back as the list has been scrolled. */
export class SearchFolder implements Folder {
  readonly name = "Search";
  readonly #search: ThreadSearch;
  #wanted = 0;
  #isRunning = false;
  #isClosed = false;
  #hasFailed = false;

  constructor(readonly screen: ScreenContext, readonly text: string) {
    this.#search = new ThreadSearch(screen.journal, { text, stepBytes: STEP_BYTES });
  }

  get #needsMore(): boolean {
    const { isDone, found } = this.#search;
    const isOver = isDone || this.#isClosed || this.#hasFailed || this.screen.signal.aborted;
    return !isOver && found.size < this.#wanted;
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    try {
      for (const { found } = this.#search; this.#needsMore; await pause(0, this.screen.signal)) {
        const had = found.size;
        this.#search.step();
        // Later results wait for the next frame, or drawing would take longer than searching.
        if (had === 0 && found.size > 0) this.screen.update();
      }
    } catch (error) {
      this.#hasFailed = true;
      throw error;
    } finally {
      this.#isRunning = false;
    }
  }

  items: Folder["items"] = (limit) => {
    const { screen } = this;
    const { found, words } = this.#search;
    this.#wanted = limit;
    if (this.#needsMore && !this.#isRunning) screen.attempt(() => this.#run());
    const hits = found.values().take(limit).toArray();
    const names = hits.flatMap(({ place, isInSession }) => isInSession ? [] : place);
    const matchIn = (thread: string): Match => ({ id: found.get(thread)!.id, words });
    const threads = new Map(
      threadItems(screen, namedThreads(screen.journal, names), matchIn).map((item) => [item.key, item]),
    );
    const sessions = names.length < hits.length ? listSessions(screen.journal) : [];
    // In the order found, so that a late result never pushes in above the cursor.
    return hits.flatMap(({ place, isInSession }) =>
      isInSession
        ? sessions.filter(({ id }) => id === place).map((session) => sessionItem(screen, session))
        : threads.get(place) ?? []
    );
  };

  #state(isEmpty: boolean): string {
    const { indexedShare } = this.#search;
    if (this.#hasFailed) return "Could not search for";
    if (!this.#needsMore) return isEmpty ? "No thread holds" : "Threads that hold";
    return indexedShare === undefined
      ? "Searching for"
      : `Indexing (${Math.floor(100 * indexedShare)}%) to find`;
  }

  remarks: Folder["remarks"] = (isEmpty) => remark(`${this.#state(isEmpty)} "${this.text.slice(0, 100)}"`);

  close(): void {
    this.#isClosed = true;
  }
}
