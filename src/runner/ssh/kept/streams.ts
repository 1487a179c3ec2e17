// A kept job's output and input, across connections and across hail's own processes. The far side notes with each input
// how much output hail had read by then. So a new hail can lead a fresh reader through the same steps, while it holds
// back the lines that the job has had already.

import { orAfter, pause, until, Wakeup } from "../../../base/async.ts";
import type { Clock } from "../../../base/clock.ts";
import type { JsonObject } from "../../../base/text/json.ts";
import type { RunOptions } from "../../job.ts";

/** Longer than the timers after which a dialogue says something by itself. */
const LINE_LIMIT_SECONDS = 35;
/** After a longer silence, the job may have done things of which hail does not know. */
const CURRENT_MS = 5000;

/** `end` closes the job's stdin. A `note` is for the next hail, and so is `stop`, after which hail was ending the job. */
export interface KeptInput {
  readonly kind: "line" | "end" | "note" | "stop";
  readonly at: number;
  readonly note?: JsonObject;
}

interface UnstoredInput {
  readonly number: number;
  readonly about: string;
  readonly text: string;
}

/** What the far side tells each connection. `inputs` are those that this process does not know of. */
interface FarState {
  readonly cwd: string;
  readonly inputs: readonly KeptInput[];
  readonly count: number;
  readonly size: number;
  readonly secondsLeft: number;
  readonly isEnding: boolean;
}

export class KeptStreams {
  /** Bytes of output that have come. */
  received = 0;
  inputCount = 0;
  /** True where an earlier hail had begun to stop the job. */
  wasStopped = false;
  /** Gets the notes of an earlier hail, each at its place in the output. */
  onNote: (note: JsonObject) => void = () => {};
  /** Called when there is something to send. */
  onChange: () => void = () => {};
  readonly #decoder = new TextDecoder();
  readonly #closed = new AbortController();
  readonly #arrival = new Wakeup();
  readonly #unread: Uint8Array[] = [];
  #reader?: Pick<RunOptions, "onOutput" | "onStart">;
  #read = 0;
  /** Output beyond this is not passed on. */
  #readLimit = 0;
  #replay?: Promise<void>;
  /** What the dialogue has said during the replay and no kept input has matched yet. Null ends the input. */
  #held: (string | null)[] | undefined = [];
  #isInputClosed = false;
  #unstored: UnstoredInput[] = [];
  #far?: FarState;
  #secondsLeft?: number;
  #lastSign = 0;

  constructor(private readonly clock: Clock) {}

  open(reader: Pick<RunOptions, "onOutput" | "onStart">): void {
    this.#reader = reader;
  }

  noteSign(): void {
    this.#lastSign = this.clock.now();
  }

  /** By the wall clock, which also runs while the machine sleeps. */
  get silenceMs(): number {
    return Math.abs(this.clock.now() - this.#lastSign) * 1000;
  }

  /** Whether the job is running, and hail has read all that it has said. */
  get isCurrent(): boolean {
    const far = this.#far;
    return far !== undefined && !far.isEnding && !this.#held && !this.wasStopped && this.#read >= far.size &&
      this.silenceMs < CURRENT_MS;
  }

  /** False if `signal` aborts first, or the job ends. */
  async untilCurrent(signal = this.#closed.signal): Promise<boolean> {
    const either = AbortSignal.any([signal, this.#closed.signal]);
    return await until(() => this.isCurrent || undefined, either) ?? false;
  }

  /** The far side's count, once after each attachment. From then on, hail's count is the one that holds. */
  takeSecondsLeft(): number | undefined {
    const seconds = this.#secondsLeft;
    this.#secondsLeft = undefined;
    return seconds;
  }

  get keepsClock(): boolean {
    return this.isCurrent && this.#secondsLeft === undefined;
  }

  attach(far: FarState): void {
    this.#far = far;
    this.#secondsLeft = far.secondsLeft;
    this.inputCount = Math.max(this.inputCount, far.count);
    this.noteStored(far.count);
    this.#replay ??= this.#playBack(far);
    this.#readOn();
  }

  /** Where an ending job's output ceases to count is known only once it is collected. */
  #readOn(): void {
    if (!this.#held && !this.wasStopped) this.#readUpTo(this.#far?.isEnding ? this.#read : Infinity);
  }

  detach(): void {
    this.#far &&= { ...this.#far, isEnding: true };
    this.#readOn();
  }

  receive(bytes: Uint8Array): void {
    this.noteSign();
    this.received += bytes.length;
    this.#unread.push(bytes);
    this.#arrival.ring();
    this.#readUpTo(this.#readLimit);
  }

  #readUpTo(limit: number): void {
    this.#readLimit = limit;
    while (this.#read < limit && this.#unread[0]) {
      const piece = this.#unread[0].subarray(0, limit - this.#read);
      if (piece.length === this.#unread[0].length) this.#unread.shift();
      else this.#unread[0] = this.#unread[0].subarray(piece.length);
      this.#read += piece.length;
      const text = this.#decoder.decode(piece, { stream: true });
      if (text !== "") this.#reader!.onOutput(text);
    }
  }

  /** Lets the dialogue's promises run. */
  #settle(): Promise<void> {
    return pause(0, this.#closed.signal);
  }

  async #playBack({ cwd, inputs }: FarState): Promise<void> {
    const { signal } = this.#closed;
    const held = this.#held!;
    // All at once, since a wait for the link in between could set off one of the dialogue's timers.
    await until(() => this.received >= (inputs.at(-1)?.at ?? 0) || undefined, signal, this.#arrival);
    if (signal.aborted) return;
    this.#reader!.onStart?.({
      cwd,
      send: (line) => this.#say(line),
      end: () => this.#say(null),
      untilCurrent: () => this.untilCurrent(),
    });
    for (const { kind, at, note } of inputs) {
      this.#readUpTo(at);
      await this.#settle();
      if (kind === "note") this.onNote(note!);
      if (kind === "end") this.#isInputClosed = true;
      if (kind === "line") {
        await until(() => held.length > 0 || undefined, orAfter(signal, LINE_LIMIT_SECONDS), this.#arrival);
        if (held[0] !== null) held.shift();
      }
      if (kind === "stop") {
        this.wasStopped = this.#isInputClosed = true;
        break;
      }
    }
    await this.#settle();
    this.#held = undefined;
    held.forEach((line) => this.#say(line));
    this.#readOn();
    this.onChange();
  }

  #say(line: string | null): void {
    if (this.#held) {
      this.#held.push(line);
      return this.#arrival.ring();
    }
    if (this.#isInputClosed) return;
    this.#isInputClosed = line === null;
    this.#add({ kind: line === null ? "end" : "line" }, line === null ? "" : `${line}\n`);
  }

  #add(input: Omit<KeptInput, "at">, text = ""): void {
    const about = JSON.stringify({ ...input, at: this.#read });
    this.#unstored.push({ number: ++this.inputCount, about, text });
    this.onChange();
  }

  /** Leaves word of something that has moved the dialogue from outside. */
  note(note: JsonObject): void {
    this.#add({ kind: "note", note });
  }

  noteStop(): void {
    if (!this.#held) this.#add({ kind: "stop" });
  }

  unstoredAfter(number: number): UnstoredInput[] {
    return this.#unstored.filter((input) => input.number > number);
  }

  noteStored(count: number): void {
    this.#unstored = this.unstoredAfter(count);
  }

  /** Whether all input so far has reached the far side before the job's end. */
  async untilStored(): Promise<boolean> {
    const count = this.inputCount;
    const isStored = (): boolean => (this.#unstored[0]?.number ?? Infinity) > count;
    return await until(() => isStored() || undefined, this.#closed.signal) ?? false;
  }

  /** Passes on the rest of an ended job's output, up to `size`. */
  async finish(size: number): Promise<void> {
    await this.#replay;
    if (!this.wasStopped) this.#readUpTo(size);
    const rest = this.#decoder.decode();
    if (rest !== "") this.#reader!.onOutput(rest);
    await this.#settle();
  }

  get isClosed(): boolean {
    return this.#closed.signal.aborted;
  }

  close(): void {
    this.#closed.abort();
  }
}
