import { Steps, type ToolStep } from "../base/steps.ts";
import { EventFollower } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import { workingFolderOf } from "../store/watched_calls.ts";

export const CUT_NOTICE = "too much output to follow. The whole reply comes when the call has ended.";

/** A screen shows only the end of a call's work. */
const MOST_STEPS = 200;
/** So many events are in memory at a time. */
const PAGE = 200;

/** What a call's agent has said and done so far, masked. */
export interface CallOutput {
  readonly text: string;
  /** The latest steps, each with the length that the text had when it started, and the `seq` of that event. */
  readonly steps: readonly { readonly at: number; readonly seq: number; readonly step: ToolStep }[];
  /** The steers that the agent has taken, placed in the same way. */
  readonly steers: readonly { readonly at: number; readonly seq: number; readonly id: string }[];
  /** True once the text has reached its bound, and will not grow. */
  readonly isCut: boolean;
}

class FollowedOutput implements CallOutput {
  text = "";
  readonly steps: { at: number; seq: number; step: ToolStep }[] = [];
  readonly steers: { at: number; seq: number; id: string }[] = [];
  isCut = false;
  readonly #events: EventFollower;
  readonly #tracker: Steps;

  constructor(journal: Journal, ask: number, readonly mostSteps: number) {
    this.#events = new EventFollower(journal, { call: ask });
    this.#tracker = new Steps(() => workingFolderOf(journal, ask));
  }

  catchUp(): void {
    for (let page; (page = this.#events.read(PAGE)).length > 0;) {
      for (const event of page) {
        if (event.kind === "text") this.text = this.text.slice(0, event.at) + event.text;
        this.isCut ||= event.kind === "cut" && event.text === "text";
        if (event.kind === "prompt" && event.request) {
          this.steers.push({ at: this.text.length, seq: event.seq, id: event.request });
        }
        const step = this.#tracker.take(event);
        const isNew = event.kind === "tool_start" ||
          (event.kind === "denial" && !this.steps.some((known) => known.step === step));
        if (step && isNew) this.steps.push({ at: this.text.length, seq: event.seq, step });
        if (this.steps.length > this.mostSteps) this.steps.shift();
      }
    }
  }
}

/** For a face that shows the work of running calls. Each look reads only the events that are new. */
export class CallOutputs {
  readonly #followed = new Map<number, FollowedOutput>();

  constructor(readonly journal: Journal, readonly mostSteps = MOST_STEPS) {}

  /** The output of each of `calls`, by their asks. Other calls are forgotten. */
  read(calls: readonly number[]): CallOutput[] {
    for (const call of this.#followed.keys()) if (!calls.includes(call)) this.#followed.delete(call);
    return calls.map((call) => {
      const output = this.#followed.get(call) ?? new FollowedOutput(this.journal, call, this.mostSteps);
      this.#followed.set(call, output);
      output.catchUp();
      return output;
    });
  }

  /** The same for a screen that has one text for each call. */
  readTexts(calls: readonly number[]): string[] {
    return this.read(calls).map(({ text, isCut }) => isCut ? `${text}\n\n(${CUT_NOTICE})` : text);
  }
}

/** The last steps, and the text between them, of which there are at most the last `units`. */
export function latestWork({ text, steps, isCut }: CallOutput, units: number): (string | ToolStep)[] {
  let from = Math.max(0, text.length - units);
  const parts: (string | ToolStep)[] = from > 0 ? ["…"] : [];
  const takeText = (to: number): void => {
    const piece = text.slice(from, to).replace(/^\n+/, "").trimEnd().toWellFormed();
    if (piece !== "") parts.push(piece);
    from = to;
  };
  for (const { at, step } of steps.filter(({ at }) => at >= from)) {
    takeText(at);
    parts.push(step);
  }
  takeText(text.length);
  return isCut ? [...parts, `(${CUT_NOTICE})`] : parts;
}
