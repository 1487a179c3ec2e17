import { EventFollower } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";

export const CUT_NOTICE = "too much output to follow. The whole reply comes when the call has ended.";

/** What a call's agent has said so far, masked. */
export interface CallOutput {
  readonly text: string;
  /** True once the text has reached its bound, and will not grow. */
  readonly isCut: boolean;
}

/** For a face that shows the text of running calls. Each look reads only the events that are new. */
export class CallOutputs {
  readonly #followed = new Map<number, { readonly events: EventFollower; text: string; isCut: boolean }>();

  constructor(readonly journal: Journal) {}

  /** The output of each of `calls`, by their asks. Other calls are forgotten. */
  read(calls: readonly number[]): CallOutput[] {
    for (const call of this.#followed.keys()) if (!calls.includes(call)) this.#followed.delete(call);
    return calls.map((call) => {
      const output = this.#followed.get(call) ??
        { events: new EventFollower(this.journal, { call }), text: "", isCut: false };
      this.#followed.set(call, output);
      for (const event of output.events.read()) {
        if (event.kind === "text") output.text = output.text.slice(0, event.at) + event.text;
        output.isCut ||= event.kind === "cut" && event.text === "text";
      }
      return output;
    });
  }

  /** The same for a screen that has one text for each call. */
  readTexts(calls: readonly number[]): string[] {
    return this.read(calls).map(({ text, isCut }) => isCut ? `${text}\n\n(${CUT_NOTICE})` : text);
  }
}
