import { pause, Wakeup } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { isInTurn } from "../live/sessions.ts";
import { listDevices, readDevice } from "../store/devices.ts";
import { Feed, type Focus } from "./feed.ts";
import type { PageContext } from "./page_context.ts";
import { sharedSessions } from "./session_previews.ts";
import type { PageFrame } from "./wire.ts";

/** News that comes within this time goes out together. */
const PACE_MS = 15;
/** The page takes a longer silence for a lost connection. */
const BEAT_MS = 10_000;

/** One page's feed as server-sent events. Each event is a list of frames, which the page draws in one go. */
class PageStream {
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

const STREAMS_A_DEVICE = 8;

/** The pages that are open. It passes news to them, and tells the sessions which phones are there. */
export class OpenPages {
  readonly #streams = new Set<PageStream>();
  /** For each session whose turn a phone started, that phone. */
  readonly #drivers = new Map<string, string>();
  readonly #unwatch: () => void;

  constructor(readonly context: PageContext) {
    this.#unwatch = context.hub.watch(({ session, kind }) => {
      for (const stream of this.#streams) stream.markStale(kind === "state" ? undefined : session);
      if (kind !== "state" || !this.#drivers.has(session)) return;
      if (!this.#busySessions().includes(session)) this.#drivers.delete(session);
      context.onChange();
    });
  }

  #busySessions(): string[] {
    return sharedSessions(this.context.journal).filter(isInTurn).map(({ id }) => id);
  }

  #streamsOf(deviceId: string): PageStream[] {
    return [...this.#streams].filter((stream) => stream.deviceId === deviceId);
  }

  openStream(deviceId: string, focus: Focus): Response {
    // The oldest gives way, since a phone that changed networks leaves its streams behind.
    for (const old of this.#streamsOf(deviceId).slice(0, 1 - STREAMS_A_DEVICE)) old.end();
    const feed = new Feed(this.context, focus);
    const stream: PageStream = new PageStream(deviceId, feed, () => this.#streams.delete(stream));
    this.#streams.add(stream);
    this.context.onChange();
    return stream.response();
  }

  notePrompt(session: string, deviceId: string): void {
    this.#drivers.set(session, deviceId);
  }

  /** Other processes write to the journal without telling the daemon, so this is called at each of the daemon's ticks. */
  tick(): void {
    const devices = listDevices(this.context.journal);
    for (const stream of this.#streams) {
      if (devices.some(({ id }) => id === stream.deviceId)) stream.markStale();
      else stream.end();
    }
    const busy = this.#drivers.size > 0 ? this.#busySessions() : [];
    const phones = devices.map(({ id, name }) => {
      const isDriving = busy.some((session) => this.#drivers.get(session) === id);
      const state = this.#streamsOf(id).length === 0 ? "offline" : isDriving ? "driving" : "connected";
      return { deviceId: id, name, state } as const;
    });
    this.context.hub.setPhones(phones);
  }

  close(): void {
    this.#unwatch();
    for (const stream of this.#streams) stream.end();
    this.context.hub.setPhones([]);
  }
}
