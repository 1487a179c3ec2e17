import { listDevices } from "../store/devices.ts";
import { Feed, type Focus } from "./feed.ts";
import type { PageContext } from "./page_context.ts";
import { PageStream } from "./stream.ts";
import { sharedSessions } from "./transcripts.ts";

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
    return sharedSessions(this.context.journal).filter(({ state }) => state === "busy").map(({ id }) => id);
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
