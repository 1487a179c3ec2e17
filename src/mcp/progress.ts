import { stepWords } from "../base/steps.ts";
import { CallActivity } from "../calls/activity.ts";
import type { Journal } from "../store/journal.ts";
import { type CallScope, watchedCalls } from "../store/watched_calls.ts";

/** Of the steps of one second. A client shows only the last. */
const MOST_STEPS = 10;

/** What a tool's call is waiting for, in the words of its progress notifications. */
export class Progress {
  readonly #watched: { readonly journal: Journal; readonly scope: CallScope }[] = [];
  readonly #activities = new Map<number, CallActivity>();

  /** Has the steps of the calls in `scope` reported. */
  readonly watch = (journal: Journal, scope: CallScope): void => void this.#watched.push({ journal, scope });

  #running(): CallActivity[] {
    return this.#watched.flatMap(({ journal, scope }) =>
      watchedCalls(journal, scope).filter(({ state }) => state === "running").map((call) => {
        if (!this.#activities.has(call.ask)) this.#activities.set(call.ask, new CallActivity(journal, call));
        return this.#activities.get(call.ask)!;
      })
    );
  }

  /** A message for each step since the last time, or else one that says what is going on. */
  takeMessages(waitedSeconds: number): string[] {
    try {
      const running = this.#running();
      const steps = running.flatMap((at) =>
        at.readNews().map((step) => `${at.call.agent}: ${stepWords(step)}`)
      );
      if (steps.length > 0) return steps.slice(-MOST_STEPS);
      const doing = running.map((at) => `${at.call.agent}: ${at.now().doing}`).join("; ");
      if (doing) return [`${doing} · ${waitedSeconds} s`];
    } catch {
      // The tool's result reports a fault of the journal.
    }
    return [`Waiting for ${waitedSeconds} s`];
  }
}
