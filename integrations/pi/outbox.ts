import type { Fields } from "../common/fields.ts";
import type { Link } from "../common/link.ts";
import { trimEvent } from "./trim.ts";

const UPDATE_GAP_MS = 250;

/** Sends frames in order, but of a burst of updates only the newest: each holds the whole text so far. */
export class Outbox {
  readonly #link: Link;
  /** By tool call. The one message that can be streaming has the key `undefined`. */
  readonly #updates = new Map<unknown, Fields>();
  #gap?: NodeJS.Timeout;

  constructor(link: Link) {
    this.#link = link;
  }

  send(frame: Fields): void {
    this.#flush();
    this.#link.send(frame);
  }

  /** `place` goes into the frame of a finished message. */
  event(event: Fields, place?: Fields): void {
    if (event.type === "message_update" || event.type === "tool_execution_update") {
      this.#updates.set(event.toolCallId, event);
      if (!this.#gap) this.#tick();
      return;
    }
    const trimmed = trimEvent(event);
    if (trimmed) this.send({ event: trimmed, ...place });
  }

  /** Forgets the updates that wait. */
  clear(): void {
    clearTimeout(this.#gap);
    this.#gap = undefined;
    this.#updates.clear();
  }

  #tick(): void {
    if (this.#updates.size === 0) return this.clear();
    this.#gap = setTimeout(() => this.#link.guarded("update", () => this.#tick()), UPDATE_GAP_MS).unref();
    this.#flush();
  }

  #flush(): void {
    const updates = [...this.#updates.values()];
    this.#updates.clear();
    for (const event of updates.map(trimEvent)) if (event) this.#link.send({ event });
  }
}
