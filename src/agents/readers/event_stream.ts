import { type JsonObject, parseObject } from "../../text/json.ts";
import { BoundedText, failureKind, MAX_EVENT_BYTES, type Reading, type ReplyReader } from "./reader.ts";

/** One program's JSON events. */
export interface EventFormat {
  /** Whether `event` shows that the output is an event stream. `isFirst`: no other text came before it. */
  opens(event: JsonObject, isFirst: boolean): boolean;
  /** Takes an event, and returns the live text that it adds. */
  take(event: JsonObject): string;
  /** Set once the last event has come. */
  readonly result?: Reading;
  /** For plain output, the words of a failure that the program put on stderr. */
  failureOnStderr?(stderr: string): string | undefined;
}

const MAX_FALSE_EVENTS = 1000;
const SHOWN_LINE_UNITS = 1024 * 1024;

/** Reads one JSON event a line, or plain text from a script that runs the program without its event flags. */
export class EventStreamReader implements ReplyReader {
  readonly #format: EventFormat;
  #line = new BoundedText(MAX_EVENT_BYTES);
  /** The live text of the events or, until one has come, all the output. */
  #text = new BoundedText();
  /** Enough of a line that has not ended to show what the program was saying. */
  #lineStart = "";
  #isEvents = false;
  #hasPlainText = false;
  #falseEvents = 0;

  constructor(format: EventFormat) {
    this.#format = format;
  }

  get isOverLimit(): boolean {
    return this.#line.isOverLimit || this.#text.isOverLimit;
  }

  push(piece: string): string {
    if (this.isOverLimit) return "";
    const end = piece.lastIndexOf("\n") + 1;
    const live = end > 0 ? this.#takeLines(this.#line.text + piece.slice(0, end)) : "";
    if (end > 0) this.#line = new BoundedText(MAX_EVENT_BYTES);
    this.#line.append(piece.slice(end));
    if (this.#line.text.length <= SHOWN_LINE_UNITS) this.#lineStart = this.#line.text;
    return live;
  }

  #takeLines(lines: string): string {
    // Joined once at the end: a string grown by many small pieces takes several times its size.
    let pieces: string[] = [];
    let plainStart = 0;
    const takePlainUpTo = (end: number): void => {
      if (this.#isEvents) return;
      pieces.push(lines.slice(plainStart, end));
      this.#hasPlainText ||= pieces.at(-1)!.trim() !== "";
      plainStart = end;
    };
    // Not `$` or `.`, which would also end a line at U+2028 inside a string.
    for (const { 0: line, index } of lines.matchAll(/(?<![^\n])\{[^\n]*/g)) {
      takePlainUpTo(index);
      const event = this.#parse(line);
      if (event && !this.#isEvents && this.#format.opens(event, !this.#hasPlainText)) {
        this.#isEvents = true;
        this.#text = new BoundedText();
        pieces = [];
      }
      if (event && this.#isEvents) pieces.push(this.#format.take(event));
    }
    takePlainUpTo(lines.length);
    return this.#text.append(pieces.join(""));
  }

  #parse(line: string): JsonObject | undefined {
    // A failed parse is slow, and a flood of lines that only look like events must not make hail crawl.
    if (!line.includes('"type"') || this.#falseEvents > MAX_FALSE_EVENTS) return undefined;
    const event = parseObject(line);
    if (!event) this.#falseEvents++;
    return event;
  }

  isComplete(): boolean {
    return this.#format.result !== undefined;
  }

  partial(): string {
    return this.#isEvents ? this.#text.text : this.#text.text + this.#lineStart;
  }

  finish({ code, stderr }: { code: number; stderr: string }): Reading {
    if (this.#line.text !== "") this.push("\n");
    const text = this.#text.text;
    if (this.#isEvents) {
      return this.#format.result ?? { text, failure: "error", remark: "ended before its final result" };
    }
    if (code === 0) return { text };
    const words = text.trim() || (this.#format.failureOnStderr?.(stderr) ?? "");
    return { text: words, failure: failureKind(words), didNoWork: true };
  }
}
