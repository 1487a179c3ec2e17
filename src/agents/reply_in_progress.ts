import { PlainTextStream, withoutEscapes } from "../base/text/plain_text.ts";
import type { FooterSplitter } from "./footer.ts";
import type { CleanReading } from "./outcome.ts";
import type { ReplyReader } from "./readers/reader.ts";

/** How long a program may stay after its final result. */
const LINGER_MS = 2000;
/** What is kept of a reply while it is not whole yet, or if it never ends. */
const EXCERPT_UNITS = 256 * 1024;

export const CLEAN_EXIT = { kind: "exited", code: 0, stderr: "" } as const;

/** A reader whose every text comes out as it was written, less terminal escapes and its footer. */
export class ReplyInProgress {
  readonly #reader: ReplyReader;
  readonly #splitFooter: FooterSplitter;
  readonly #live = new PlainTextStream();
  /** When the last output came, until it has been looked at for a final result. */
  #unexaminedSince?: number;
  #hasGrown = false;
  #lastExcerpt = "";

  constructor(reader: ReplyReader, splitFooter: FooterSplitter) {
    this.#reader = reader;
    this.#splitFooter = splitFooter;
  }

  #clean(text: string): ReturnType<FooterSplitter> {
    const { body, footer } = this.#splitFooter(withoutEscapes(text));
    if (!/[^\s\p{Cc}]/u.test(body)) return { body: "", footer };
    // After a single line, the newline that a program prints, or the gap before a footer, is no part of the answer.
    const end = body.indexOf("\n");
    const isOnlyLineEnd = end > 0 && body[end - 1] !== "\r" &&
      (footer ? !/[^\n]/.test(body.slice(end)) : this.#reader.isPlainText && end === body.length - 1);
    return { body: isOnlyLineEnd ? body.slice(0, end) : body, footer };
  }

  push(piece: string, onText?: (text: string) => void): void {
    this.#reader.push(piece);
    const text = this.#reader.takeEvents().map((event) => event.kind === "text" ? event.text : "").join("");
    this.#unexaminedSince = performance.now();
    this.#hasGrown = true;
    if (text !== "") onText?.(this.#live.push(text));
  }

  get isOverLimit(): boolean {
    return this.#reader.isOverLimit;
  }

  /** Whether the program is staying on after its result. Finding out can be costly, so each silence is examined once. */
  isLingering(): boolean {
    if (this.#reader.isHopeless) return true;
    if (performance.now() - (this.#unexaminedSince ?? Infinity) < LINGER_MS) return false;
    this.#unexaminedSince = undefined;
    return this.#reader.isComplete();
  }

  /** A program that waits for hail is not lingering, so its silence counts from now. */
  excuseSilence(): void {
    this.#unexaminedSince = performance.now();
  }

  partial(): string {
    return this.#clean(this.#reader.partial()).body;
  }

  excerpt(): string {
    return this.#clean(this.#reader.partial().slice(0, EXCERPT_UNITS)).body;
  }

  /** The excerpt, if it has changed since the last call. */
  newExcerpt(): string | undefined {
    const last = this.#lastExcerpt;
    if (this.#hasGrown) this.#lastExcerpt = this.excerpt();
    this.#hasGrown = false;
    return this.#lastExcerpt === last ? undefined : this.#lastExcerpt;
  }

  finish(exit: { code: number; stderr: string }): CleanReading {
    const reading = this.#reader.finish(exit);
    const { body, footer } = this.#clean(reading.text);
    return { ...reading, text: body, footer };
  }

  /** The reading, if the format's own end has come. */
  whole(): CleanReading | undefined {
    return this.#reader.isComplete() ? this.finish(CLEAN_EXIT) : undefined;
  }
}
