import { pause } from "../../base/async.ts";
import type { Event } from "../../base/event.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../../store/journal.ts";
import { reapPayloads } from "../../store/payloads.ts";
import { claimSteer, recordSteerTaken, releaseSteer } from "../../store/steers.ts";
import { steerPrompt } from "../prompt.ts";

const LAST_WORD_MS = 100;

/** Hands a running call's steers to its program, one at a time and in order. */
export class SteerDelivery {
  #sending?: Promise<void>;

  /** `saveEvents` writes those that `onEvent` has been given. */
  constructor(
    readonly journal: Journal,
    readonly call: number,
    readonly onEvent: (event: Event) => void,
    readonly saveEvents: () => void,
  ) {}

  /** Called a few times a second. `send` resolves to whether the program has taken the text. Does not throw. */
  deliverNext(send: (text: string, id: string) => Promise<boolean>): void {
    this.#sending ??= this.#deliver(send).catch(() => {
      // The journal is busy, and the steer still waits there.
    }).finally(() => this.#sending = undefined);
  }

  async #deliver(send: (text: string, id: string) => Promise<boolean>): Promise<void> {
    const { journal, call } = this;
    const steer = journal.waitingAtMost(BRIEF_WAIT_MS, () => claimSteer(journal, call));
    if (!steer) return;
    const isTaken = await send(steerPrompt(steer.by.name, steer.text), steer.id);
    if (isTaken) this.onEvent({ kind: "prompt", text: steer.text, request: steer.id });
    const record = (): void =>
      isTaken ? recordSteerTaken(journal, call, steer) : releaseSteer(journal, steer.id);
    // Together, since a worker that takes the call over tells again of a steer only if it is not recorded as taken.
    const recordWithEvent = (): void =>
      journal.transaction(() => {
        record();
        // Last, since saved events are not written again if the transaction fails.
        this.saveEvents();
      });
    if (!journal.unlessBusy(SHORT_WAIT_MS, recordWithEvent)) journal.defer(record);
    else if (isTaken) reapPayloads(journal);
  }

  /** Gives the last steer a moment to be recorded. A program that has ended may never say what became of it. */
  async finish(): Promise<void> {
    if (this.#sending) await Promise.race([this.#sending, pause(LAST_WORD_MS, new AbortController().signal)]);
  }
}
