import type { Event } from "../base/event.ts";
import { PlainTextStream, withoutEscapes } from "../base/text/plain_text.ts";
import type { Usage } from "../base/usage.ts";
import type { FooterSplitter, SplitReply } from "./footer.ts";
import type { CleanReading } from "./outcome.ts";
import type { Exit, ReplyReader } from "./readers/reader.ts";

/** How long a program may stay after its final result. */
const LINGER_MS = 2000;
/** What is kept of a reply that never ends. */
const EXCERPT_UNITS = 256 * 1024;

const NO_CLOSING_MESSAGE = {
  failure: "cut",
  remark: "ended without a closing message, so this is what it said on the way",
} as const;

export const CLEAN_EXIT = { kind: "exited", code: 0, stderr: "" } as const;

/** `text` as it was written, less terminal escapes and its footer. `isStdout`: it is all that a program has printed. */
export function cleanReply(text: string, splitFooter: FooterSplitter, isStdout: boolean): SplitReply {
  const { body, footer } = splitFooter(withoutEscapes(text));
  if (!/[^\s\p{Cc}]/u.test(body)) return { body: "", footer };
  // After a single line, the newline that a program prints, or the gap before a footer, is no part of the answer.
  const end = body.indexOf("\n");
  const isOnlyLineEnd = end > 0 && body[end - 1] !== "\r" &&
    (footer ? !/[^\n]/.test(body.slice(end)) : isStdout && end === body.length - 1);
  return { body: isOnlyLineEnd ? body.slice(0, end) : body, footer };
}

/** Feeds a reader, passes its events on, and cleans the replies that it gives. */
export class ReplyInProgress {
  readonly #live = new PlainTextStream();
  /** When the last output came, until it has been looked at for a final result. */
  #unexaminedSince?: number;
  #hasGrown = false;
  /** The length of the text that the events have given. */
  #givenLength = 0;
  #givenUsage: Usage;
  /** Where the text stood when the last tool started. */
  #lastStepAt = 0;
  /** The length of the longest stretch of text that a tool call has followed. */
  longestEarlierText = 0;

  constructor(
    private readonly reader: ReplyReader,
    private readonly splitFooter: FooterSplitter,
    private readonly onEvent: (event: Event) => void = () => {},
  ) {
    this.#givenUsage = reader.trace.usage;
  }

  #clean(text: string): SplitReply {
    return cleanReply(text, this.splitFooter, this.reader.isPlainText);
  }

  #give(event: Event): void {
    if (event.kind === "text") this.#givenLength = (event.at ?? this.#givenLength) + event.text.length;
    if (event.kind === "tool_start") {
      this.longestEarlierText = Math.max(this.longestEarlierText, this.#givenLength - this.#lastStepAt);
      this.#lastStepAt = this.#givenLength;
    }
    this.onEvent(event);
  }

  #passEvents(onText?: (text: string) => void): void {
    for (const event of this.reader.takeEvents()) {
      this.#give(event);
      if (event.kind === "text" && event.text !== "" && event.at === undefined) {
        onText?.(this.#live.push(event.text));
      }
    }
    const { usage } = this.reader.trace;
    if (usage !== this.#givenUsage && Object.values(usage).some((figure) => figure !== undefined)) {
      this.#give({ kind: "usage", text: "", usage: this.#givenUsage = usage });
    }
  }

  push(piece: string, onText?: (text: string) => void): void {
    this.reader.push(piece);
    this.#unexaminedSince = performance.now();
    this.#hasGrown = true;
    this.#passEvents(onText);
  }

  /**
   * Passes on the events that no output has brought: those of a dialogue's own side, and the reply of a reader that
   * finds it only in the whole output. That search can be costly, so it is not made for each piece.
   */
  catchUp(): void {
    this.#passEvents();
    const text = this.#hasGrown ? this.reader.partial() : undefined;
    this.#hasGrown = false;
    if (text !== undefined && text.length !== this.#givenLength) this.#give({ kind: "text", text, at: 0 });
  }

  get isOverLimit(): boolean {
    return this.reader.isOverLimit;
  }

  /** Whether the program is staying on after its result. Finding out can be costly, so each silence is examined once. */
  isLingering(): boolean {
    if (this.reader.isHopeless) return true;
    const silence = performance.now() - (this.#unexaminedSince ?? Infinity);
    if (silence < (this.reader.lingerMs ?? LINGER_MS)) return false;
    this.#unexaminedSince = undefined;
    return this.reader.isComplete();
  }

  /** A program that waits for hail is not lingering, so its silence counts from now. */
  excuseSilence(): void {
    this.#unexaminedSince = performance.now();
  }

  partial(): string {
    return this.#clean(this.reader.partial()).body;
  }

  excerpt(): string {
    return this.#clean(this.reader.partial().slice(0, EXCERPT_UNITS)).body;
  }

  finish(exit: Exit): CleanReading {
    const reading = this.reader.finish(exit);
    this.#hasGrown = true;
    this.#passEvents();
    const { body, footer } = this.#clean(reading.text);
    const said = this.reader.isPlainText ? "" : this.partial();
    if (body !== "" || said === "" || reading.failure) return { ...reading, text: body, footer, said };
    // The last message is empty. Text that a tool call followed may be the answer, or may only announce the work.
    const closing = this.#clean(this.reader.partial().slice(this.#lastStepAt)).body.trim();
    return closing
      ? { ...reading, text: closing, said }
      : { ...reading, ...NO_CLOSING_MESSAGE, text: said, said };
  }

  /** Like `whole`, but background work that never ends, such as a server, does not cost the caller the answer. */
  atTimeLimit(): CleanReading | undefined {
    if (!this.reader.isWaitingForOwnWork) return this.whole();
    const reading = this.finish(CLEAN_EXIT);
    return { ...reading, remark: reading.remark && `reached its time limit, and ${reading.remark}` };
  }

  /** The reading, if the format's own end has come. */
  whole(): CleanReading | undefined {
    return this.reader.isComplete() ? this.finish(CLEAN_EXIT) : undefined;
  }
}
