import { pause, Wakeup } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { readDevice } from "../store/devices.ts";
import type { Feed } from "./feed.ts";
import type { PageFrame } from "./wire.ts";

/** News that comes within this time goes out together. */
const PACE_MS = 15;
/** The page takes a longer silence for a lost connection. */
const BEAT_MS = 10_000;

/** One page's feed as server-sent events. Each event is a list of frames, which the page draws in one go. */
export class PageStream {
  readonly #wakeup = new Wakeup();
  readonly #ending = new AbortController();
  #sentAt = 0;

  constructor(readonly deviceId: string, readonly feed: Feed, readonly onEnd: () => void) {}

  markStale(session?: string): void {
    this.feed.markStale(session);
    this.#wakeup.ring();
  }

  end(): void {
    this.#ending.abort();
    this.onEnd();
  }

  /** Undefined at the end. */
  async #next(): Promise<PageFrame[] | undefined> {
    const { signal } = this.#ending;
    for (;;) {
      const silence = (): number => performance.now() - this.#sentAt;
      if (silence() < PACE_MS) await pause(PACE_MS - silence(), signal);
      if (!this.feed.isStale) await this.#wakeup.wait(BEAT_MS - silence(), signal);
      // Looked up for each batch, so that nothing is read for a device once it is revoked.
      if (!readDevice(this.feed.context.journal, this.deviceId)) return [{ kind: "revoked" }];
      if (signal.aborted) return undefined;
      const frames = [...this.feed.read()];
      if (frames.length > 0) return frames;
      if (silence() >= BEAT_MS) return [{ kind: "beat" }];
    }
  }

  response(): Response {
    const { warn } = this.feed.context;
    let isCancelled = false;
    const body = new ReadableStream<Uint8Array>({
      pull: async (controller) => {
        // The page connects again, and is then told all that it lacks.
        const frames = await this.#next().catch((error) => warn(`page: ${messageOf(error)}`));
        if (isCancelled) return;
        this.#sentAt = performance.now();
        if (frames) controller.enqueue(new TextEncoder().encode(`data: ${JSON.stringify(frames)}\n\n`));
        if (frames && frames[0]?.kind !== "revoked") return;
        controller.close();
        this.end();
      },
      cancel: () => {
        isCancelled = true;
        this.end();
      },
    }, { highWaterMark: 0 });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  }
}
