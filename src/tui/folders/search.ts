import { pause } from "../../base/async.ts";
import { namedThreads, ThreadSearch } from "../../store/thread_lists.ts";
import { remark } from "../drawing/paragraphs.ts";
import type { Folder, ScreenContext } from "../parts.ts";
import { threadItems } from "./threads.ts";

/** Searches between keys, and only as far back as the list has been scrolled. */
export class SearchFolder implements Folder {
  readonly name = "Search";
  readonly #search: ThreadSearch;
  #wanted = 0;
  #isRunning = false;
  #isClosed = false;

  constructor(readonly screen: ScreenContext, readonly text: string) {
    this.#search = new ThreadSearch(screen.journal, text);
  }

  get #needsMore(): boolean {
    const { isDone, found } = this.#search;
    return !isDone && found.size < this.#wanted && !this.#isClosed && !this.screen.signal.aborted;
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    for (const { found } = this.#search; this.#needsMore; await pause(0, this.screen.signal)) {
      const had = found.size;
      this.#search.step();
      // Later results wait for the next frame, or drawing would take longer than searching.
      if (had === 0 && found.size > 0) this.screen.update();
    }
    this.#isRunning = false;
  }

  items: Folder["items"] = (limit) => {
    const { screen, text } = this;
    const { found } = this.#search;
    this.#wanted = limit;
    if (this.#needsMore && !this.#isRunning) screen.attempt(() => this.#run());
    const order = new Map(found.keys().take(limit).map((thread, i) => [thread, i]));
    // In the order found, so that a late result never pushes in above the cursor.
    const threads = namedThreads(screen.journal, [...order.keys()])
      .sort((a, b) => order.get(a.thread)! - order.get(b.thread)!);
    return threadItems(screen, threads, (thread) => ({ id: found.get(thread)!, text }));
  };

  remarks: Folder["remarks"] = (isEmpty) => {
    const words = this.#needsMore ? "Searching for" : isEmpty ? "No thread holds" : "Threads that hold";
    return remark(`${words} "${this.text.slice(0, 100)}"`);
  };

  close(): void {
    this.#isClosed = true;
  }
}
