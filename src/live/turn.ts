// A prompt's reply is found in the transcript, not on the wire, so that it survives a restart of the daemon.

import { Wakeup } from "../base/async.ts";
import { EventFollower, type StoredEvent } from "../store/events.ts";
import { readSession } from "../store/live_sessions.ts";
import type { LiveHub } from "./hub.ts";
import { entryOf, transcribed, type TranscriptEntry } from "./transcript.ts";

/** How long a session may be idle with the turn not begun, or not ended in an answer. */
const IDLE_LIMIT_MS = 3000;
/** Longer than the extension's longest wait between two tries to connect. */
export const RETURN_LIMIT_MS = 15_000;

export interface TurnEnd {
  readonly reply: string;
  readonly problem?: string;
}

/** One prompt to a session, and what follows from it. */
export class LiveTurn {
  readonly #prompt: string;
  readonly #events: EventFollower;
  /** The last two entries in which the agent spoke, or the turn ended. */
  readonly #entries: TranscriptEntry[] = [];
  #hasBegun = false;
  /** Whether somebody else's prompt has come: before ours began, or after it. */
  #isOthers = false;

  /** `after` is the transcript's last entry before the prompt was sent. */
  constructor(readonly hub: LiveHub, readonly session: string, text: string, after: number) {
    this.#prompt = transcribed({ kind: "prompt", text }).text;
    this.#events = new EventFollower(hub.journal, { session }, after);
  }

  #take(events: readonly StoredEvent[]): void {
    for (const entry of events.map(entryOf)) {
      if (this.#hasBegun && this.#isOthers) return;
      if (entry.role === "user") {
        this.#isOthers = this.#hasBegun || entry.text !== this.#prompt;
        this.#hasBegun ||= !this.#isOthers;
      } else if (!this.#isOthers && (entry.role === "assistant" || entry.ending)) {
        this.#hasBegun = true;
        this.#entries.splice(0, this.#entries.length - 1);
        this.#entries.push(entry);
      }
    }
  }

  /** Stops the session, unless it is working for somebody else. */
  stop(): void {
    this.#take(this.#events.read());
    if (!this.#isOthers) this.hub.stop(this.session);
  }

  #end(otherwise: string): TurnEnd {
    const last = this.#entries.at(-1);
    if (last?.ending === "reply") {
      return { reply: this.hub.linkOf(this.session)?.exactReplies.get(last.seq) ?? last.text };
    }
    const reply = this.#entries.findLast(({ role }) => role === "assistant")?.text ?? "";
    return { reply, problem: last?.ending ? last.text : otherwise };
  }

  /** Resolves to undefined if `signal` aborts first. */
  ended(signal: AbortSignal): Promise<TurnEnd | undefined> {
    const wakeup = new Wakeup();
    const unwatch = this.hub.watch(({ session, kind }) =>
      session === this.session && kind !== "draft" && wakeup.ring()
    );
    let workedAt = performance.now();
    const look = (events: StoredEvent[]): TurnEnd | undefined => {
      this.#take(events);
      if (signal.aborted) return undefined;
      const link = this.hub.linkOf(this.session);
      const isWorking = link && (link.isCatchingUp || link.isWorking);
      if (isWorking) workedAt = performance.now();
      const ending = this.#entries.at(-1)?.ending;
      if (this.#hasBegun && this.#isOthers) return this.#end("Another prompt came before its answer.");
      if (!isWorking && (ending === "reply" || (link && ending))) return this.#end("");
      const quietMs = performance.now() - workedAt;
      if (link && quietMs > IDLE_LIMIT_MS) {
        if (!this.#hasBegun) return this.#end("The session never began the prompt.");
        return this.#end("The turn ended without an answer.");
      }
      if (quietMs > RETURN_LIMIT_MS || readSession(this.hub.journal, this.session)?.state === "ended") {
        return this.#end("The session has gone, or is no longer shared. It may still have done the work.");
      }
    };
    return this.#events.follow(look, signal, wakeup).finally(unwatch);
  }
}
