// All that the agents of some calls say and do, in order, for a face that shows it as it happens.

import { until } from "../../base/async.ts";
import type { Event } from "../../base/event.ts";
import { sharedStart } from "../../base/text/masked_stream.ts";
import { EventFollower } from "../../store/events.ts";
import type { Journal } from "../../store/journal.ts";
import { reap } from "../../store/reap.ts";
import {
  type CallScope,
  endOfCall,
  type WatchedCall,
  watchedCalls,
  type WatchedEnd,
} from "../../store/watched_calls.ts";

/** So many events are in memory at a time. */
const PAGE = 200;
/** Asking whether anybody has written costs next to nothing, so it is done often. */
const GLANCE_MS = 25;
/** Nobody writes to say that a holder has died. */
const REAP_MS = 250;

export type TimedEvent = Event & { readonly ts: number };

/** Reads one call's events, each once. */
export class CallEvents {
  readonly #events: EventFollower;
  #said = "";

  constructor(journal: Journal, call: number) {
    this.#events = new EventFollower(journal, { call });
  }

  *read(): Generator<TimedEvent> {
    for (let page; (page = this.#events.read(PAGE)).length > 0;) {
      for (const event of page) {
        if (event.kind === "text") {
          this.#said = (event.at === undefined ? this.#said : this.#said.slice(0, event.at)) + event.text;
        }
        // The call's own end tells more.
        if (event.kind !== "ending") yield event;
      }
    }
  }

  /** What the events have lacked of the reply: a call that said nothing else keeps none, and some text is never one. */
  *rest({ reply, ts }: WatchedEnd): Generator<TimedEvent> {
    if (this.#said.includes(reply.trim())) return;
    const said = this.#said.trimStart();
    const same = sharedStart(said, reply.trimStart());
    const isContinued = said !== "" && same >= said.trimEnd().length;
    const gap = said === "" ? "" : "\n\n";
    yield { kind: "text", ts, text: isContinued ? reply.trimStart().slice(same) : gap + reply };
  }
}

export interface CallListener {
  onStart(call: WatchedCall): void;
  onEvent(call: WatchedCall, event: TimedEvent): void;
  onEnd(call: WatchedCall, end: WatchedEnd): void;
}

/** Tells a listener of the calls in a scope, from their first events on. */
export class CallsFollower {
  /** Null for a call whose end has been told. */
  readonly #events = new Map<number, CallEvents | null>();

  constructor(readonly journal: Journal, readonly scope: CallScope, readonly listener: CallListener) {}

  /** Tells what is new, and returns the calls. All that they have done by then has been told. */
  look(): WatchedCall[] {
    const { journal, listener } = this;
    const calls = watchedCalls(journal, this.scope);
    for (const call of calls.filter(({ ask }) => !this.#events.has(ask))) {
      this.#events.set(call.ask, new CallEvents(journal, call.ask));
      listener.onStart(call);
    }
    for (const call of calls) {
      const events = this.#events.get(call.ask);
      if (!events) continue;
      for (const event of events.read()) listener.onEvent(call, event);
      const end = call.state === "ended" && endOfCall(journal, call.ask);
      if (!end) continue;
      for (const event of events.rest(end)) listener.onEvent(call, event);
      listener.onEnd(call, end);
      this.#events.set(call.ask, null);
    }
    return calls;
  }
}

/** As `until`, for what another process writes to the journal: `look` comes within moments of each write. */
export function untilWritten<T>(
  journal: Journal,
  look: () => T | undefined,
  signal: AbortSignal,
): Promise<T | undefined> {
  let [seen, reapedAt] = [NaN, -Infinity];
  const glance = (): T | undefined => {
    const [version, isReapDue] = [journal.dataVersion(), performance.now() - reapedAt > REAP_MS];
    if (version === seen && !isReapDue) return undefined;
    seen = version;
    if (isReapDue) {
      reapedAt = performance.now();
      reap(journal);
    }
    return look();
  };
  return until(glance, signal, undefined, GLANCE_MS);
}
