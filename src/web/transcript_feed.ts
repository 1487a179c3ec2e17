import type { TalkFrame } from "./talk_wire.ts";
import type { Transcript } from "./transcript.ts";

const ENTRIES_AT_ONCE = 50;

/** What one page has yet to be told of the thread or session that it shows. */
export class TranscriptFeed {
  isStale = true;
  #isStateStale = true;
  #state?: string;

  /** `cursor` is how far the page has read, if it has. */
  constructor(readonly transcript: Transcript, private cursor?: number) {}

  /** With `withState`, more than its lines may have changed. */
  markStale(withState: boolean): void {
    this.isStale = true;
    this.#isStateStale ||= withState;
  }

  *read(): Generator<TalkFrame> {
    const { transcript, cursor } = this;
    const state = this.#isStateStale ? transcript.state() : undefined;
    this.isStale = this.#isStateStale = false;
    if (state && JSON.stringify(state) !== this.#state) {
      this.#state = JSON.stringify(state);
      yield state;
    }
    if (!transcript.isReadable()) return;
    const from = cursor ?? transcript.start();
    const { lines, last, isFull } = transcript.after(from, ENTRIES_AT_ONCE);
    const earlier = cursor === undefined && from > 0 ? from + 1 : undefined;
    if (last > from) yield { kind: "lines", lines, last, earlier };
    [this.cursor, this.isStale] = [last, isFull];
    // The work under way follows the last line, so it waits for that.
    if (!isFull) yield* transcript.progress();
  }
}
