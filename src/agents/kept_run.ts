// What a dialogue takes from outside its program: ids, steers and the person's answers. For a job that is kept on its
// machine, each must come out the same when another hail reads the job's output again.

import { settlesBefore, settlesWithin } from "../base/async.ts";
import type { JsonObject } from "../base/text/json.ts";
import { sha256 } from "../base/text/sha256.ts";
import type { Keeping } from "../runner/job.ts";
import type { Runner } from "../runner/runner.ts";
import { KeptStreams } from "../runner/ssh/kept/streams.ts";
import type { Permissions } from "./permissions.ts";
import type { Dialogue } from "./readers/reader.ts";

const LOOK_MS = 250;

type SteerNote = { readonly steer: string; readonly text: string };
type AnswerNote = { readonly prompt: string; readonly answer?: boolean | string; readonly reason?: string };

export class KeptRun {
  readonly streams: KeptStreams;
  readonly #order = new AbortController();
  /** Follows the order to end, but only once hail knows what the job has done: it may have finished meanwhile. */
  readonly signal = this.#order.signal;
  /** Whether the program took each steer that an earlier hail gave it, by the steer's id. */
  readonly #steers = new Map<string, Promise<boolean>>();
  readonly #answers = new Map<string, PromiseWithResolvers<AnswerNote>>();
  #dialogue?: Dialogue;
  #ids = 0;
  readonly #timesAsked = new Map<string, number>();

  constructor(readonly keeping: Keeping, private readonly ordered: AbortSignal, { environment }: Runner) {
    this.streams = new KeptStreams(environment.clock);
    this.streams.onNote = (note) => this.#replay(note);
    this.look();
  }

  /** Whether what hail has read is all that there is. Otherwise, neither silence nor the clock says anything. */
  get isInTouch(): boolean {
    return this.streams.isCurrent || this.streams.isClosed;
  }

  /** To be called a few times a second. */
  look(): void {
    const isUnstarted = this.keeping.run === 1 && this.keeping.progress() === "none";
    if ((this.isInTouch || isUnstarted) && this.ordered.aborted) this.#order.abort(this.ordered.reason);
  }

  readonly newId = (): string => {
    const { name, run } = this.keeping;
    return sha256(`${name} ${run} ${++this.#ids}`)
      .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  };

  /** To be called before anything else listens to `stop`, so that the note goes ahead of the dialogue's last lines. */
  follow(dialogue: Dialogue | undefined, stop: AbortSignal): void {
    this.#dialogue = dialogue;
    if (dialogue) stop.addEventListener("abort", () => this.streams.noteStop());
  }

  #replay(given: JsonObject): void {
    const note = given as SteerNote | AnswerNote;
    if ("prompt" in note) this.#answerTo(note.prompt).resolve(note);
    else if (this.#dialogue?.steer) this.#steers.set(note.steer, this.#dialogue.steer(note.text));
  }

  /** True only once the far side has the steer, so that it outlives this process. */
  readonly steer = async (text: string, id: string): Promise<boolean> => {
    if (this.#steers.has(id) && await this.#steers.get(id)) return await this.streams.untilStored();
    this.streams.note({ steer: id, text });
    return await this.#dialogue!.steer!(text) && await this.streams.untilStored();
  };

  #answerTo(prompt: string): PromiseWithResolvers<AnswerNote> {
    if (!this.#answers.has(prompt)) this.#answers.set(prompt, Promise.withResolvers());
    return this.#answers.get(prompt)!;
  }

  /** The answer that the person gave to an earlier hail, or else the one that `ask` gets while the job still waits. */
  async #askOnce(
    subject: object,
    signal: AbortSignal,
    ask: () => Promise<Omit<AnswerNote, "prompt">>,
  ): Promise<Omit<AnswerNote, "prompt">> {
    const hash = sha256(JSON.stringify(subject));
    this.#timesAsked.set(hash, (this.#timesAsked.get(hash) ?? 0) + 1);
    const prompt = `${hash} ${this.#timesAsked.get(hash)}`;
    const earlier = await Promise.race([this.#answerTo(prompt).promise, this.streams.untilCurrent(signal)]);
    if (typeof earlier === "object") return earlier;
    if (!earlier) await settlesBefore(new Promise(() => {}), signal);
    if (signal.aborted) return {};
    const given = await ask();
    if (!signal.aborted) this.streams.note({ prompt, ...given });
    return given;
  }

  remembering(permissions: Permissions | undefined): Permissions | undefined {
    const { ask, askQuestion } = permissions ?? {};
    return permissions && {
      ...permissions,
      ask: ask && (async (prompt, signal) => {
        const { answer, reason } = await this.#askOnce(prompt, signal, async () => {
          let reason: string | undefined;
          const passOnReason = prompt.passOnReason && ((given: string): void => void (reason = given));
          return { answer: await ask({ ...prompt, passOnReason }, signal), reason };
        });
        if (reason !== undefined) prompt.passOnReason?.(reason);
        return typeof answer === "boolean" ? answer : undefined;
      }),
      askQuestion: askQuestion && (async (question, signal) => {
        const asking = async (): Promise<{ answer?: string }> => ({
          answer: await askQuestion(question, signal),
        });
        const { answer } = await this.#askOnce(question, signal, asking);
        return typeof answer === "string" ? answer : undefined;
      }),
    };
  }
}

/** Runs a job that is no agent's, such as a check, as the kept run that `next` gives. */
export function keptRunner(runner: Runner, next: () => Keeping): Pick<Runner, "run"> {
  return {
    async run(job, options) {
      const kept = new KeptRun(next(), options.signal, runner);
      const running = runner.run(job, { ...options, signal: kept.signal }, kept);
      while (!await settlesWithin(running, LOOK_MS)) kept.look();
      return await running;
    },
  };
}
