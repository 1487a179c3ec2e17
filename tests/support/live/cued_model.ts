import type { ModelRequest, Script, Step } from "../model_server.ts";
import { until } from "../waiting.ts";

/** A prompt, and what the model does about it. */
export interface Cue {
  readonly prompt: string;
  /** What the model says once its steps are used up. */
  readonly reply: string;
  readonly steps: Step[];
  /** Those in which this was the newest prompt. */
  readonly requests: ModelRequest[];
  /** Resolves once the model has been given the prompt. */
  heard(): Promise<unknown>;
}

/** A model that acts on the newest numbered prompt, wherever in a request the program has put it. */
export class CuedModel {
  readonly #cues: Cue[] = [];

  constructor(readonly isSideRequest: (request: ModelRequest) => boolean = () => false) {}

  /** The model takes `steps` in turn, one for each tool result. Cues must be made in the order in which they run. */
  cue(words: string, ...steps: Step[]): Cue {
    const number = this.#cues.length;
    const [prompt, reply] = [`Task ${number}: ${words}`, `Reply ${number}: ${words}`];
    const requests: ModelRequest[] = [];
    const heard = () => until(`the model is given "${prompt}"`, () => requests.length > 0);
    this.#cues.push({ prompt, reply, requests, heard, steps });
    return this.#cues[number];
  }

  /** A cue whose reply stops halfway, after `start`, until `finish` is called. */
  heldCue(words: string) {
    const { promise, resolve: finish } = Promise.withResolvers<void>();
    // Some programs pass on whole lines only, and masking holds back a last word.
    const start = `Begun ${this.#cues.length}`;
    const pieces = [`${start} and so on.\n\n`, "More follows.\n\n", `Reply ${this.#cues.length}: ${words}`];
    const text = {
      async *[Symbol.asyncIterator]() {
        yield* pieces.slice(0, -1);
        await promise;
        yield pieces.at(-1)!;
      },
    };
    return { ...this.cue(words, { text }), start, whole: pieces.join(""), finish };
  }

  readonly script: Script = (request) => {
    if (request.tools.length === 0 || this.isSideRequest(request)) return { text: "A title" };
    const cue = this.#cues.findLast(({ prompt }) => request.body!.includes(prompt));
    if (!cue) throw new Error(`No cue is in the request that ends: ${request.userText.slice(-300)}`);
    cue.requests.push(request);
    return cue.steps[request.toolResults.length - cue.requests[0].toolResults.length] ?? { text: cue.reply };
  };
}
