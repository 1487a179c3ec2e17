import type { Event } from "../../base/event.ts";
import { sharedStart } from "../../base/text/masked_stream.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { EventFollower } from "../../store/events.ts";
import type { Journal } from "../../store/journal.ts";

const PAGE = 200;

function keyOf(event: Event): string {
  return `${event.kind} ${"id" in event ? event.id : sha256(event.text)}`;
}

/** The events that an earlier holder has stored for a call, which a replay of its output must not store again. */
export class StoredEvents {
  /** How many of each step have yet to come again. */
  readonly #steps = new Map<string, number>();
  /** The stored text, until the replay has gone beyond it. */
  #stored: string | undefined = "";
  #replayed = "";

  constructor(journal: Journal, call: number) {
    const follower = new EventFollower(journal, { call });
    for (let page; (page = follower.read(PAGE)).length > 0;) {
      for (const event of page) {
        if (event.kind === "text") this.#stored += event.text;
        else if (event.kind !== "usage") {
          this.#steps.set(keyOf(event), (this.#steps.get(keyOf(event)) ?? 0) + 1);
        }
      }
    }
  }

  /** What the journal lacks of a masked event, if anything. */
  newPartOf(event: Event): Event | undefined {
    if (event.kind !== "text") {
      const [key, left] = [keyOf(event), this.#steps.get(keyOf(event))];
      if (!left) return event;
      return void this.#steps.set(key, left - 1);
    }
    const stored = this.#stored;
    if (stored === undefined) return event;
    const text = this.#replayed = this.#replayed.slice(0, event.at) + event.text;
    if (stored.startsWith(text)) return undefined;
    const same = sharedStart(stored, text);
    [this.#stored, this.#replayed] = [undefined, ""];
    return { kind: "text", text: text.slice(same), ...same < stored.length && { at: same } };
  }

  /** A steer's event does not come again, so a later one with the same words is new. */
  forgetPrompts(): void {
    for (const key of this.#steps.keys()) if (key.startsWith("prompt ")) this.#steps.delete(key);
  }
}
