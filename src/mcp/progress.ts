import { stepWords } from "../base/steps.ts";
import { Activities } from "../calls/watching/activity.ts";
import type { Journal } from "../store/journal.ts";
import type { CallScope } from "../store/watched_calls.ts";

/** Of the steps of one second. A client shows only the last. */
const MOST_STEPS = 10;

/** What a tool's call is waiting for, in the words of its progress notifications. */
export class Progress {
  readonly #watched: { readonly activities: Activities; readonly scope: CallScope }[] = [];
  #wait?: string;

  /** Has the steps of the calls in `scope` reported. */
  readonly watch = (journal: Journal, scope: CallScope): void =>
    void this.#watched.push({ activities: new Activities(journal), scope });

  /** Says what is waited for while no call is running. */
  readonly describeWait = (words: string): void => void (this.#wait = words);

  /** A message for each step since the last time, or else one that says what is going on. */
  takeMessages(waitedSeconds: number): string[] {
    try {
      const running = this.#watched.flatMap(({ activities, scope }) => activities.running(scope));
      const steps = running.flatMap((at) =>
        at.readNews().map((step) => `${at.call.agent}: ${stepWords(step)}`)
      );
      if (steps.length > 0) return steps.slice(-MOST_STEPS);
      const doing = running.map((at) => `${at.call.agent}: ${at.now().doing}`).join("; ");
      if (doing) return [`${doing} · ${waitedSeconds} s`];
    } catch {
      // The tool's result reports a fault of the journal.
    }
    return [this.#wait ? `${this.#wait} · ${waitedSeconds} s` : `Waiting for ${waitedSeconds} s`];
  }
}
