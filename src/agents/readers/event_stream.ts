import type { Event } from "../../base/event.ts";
import { type JsonObject, parseObject } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { EventFormat } from "./event_format.ts";
import { BoundedText, type Exit, failureKind, type Reading, type ReplyReader, type Trace } from "./reader.ts";

const MAX_EVENT_BYTES = 16 * 1024 * 1024;
const MAX_FALSE_EVENTS = 1000;
const SHOWN_LINE_UNITS = 1024 * 1024;

/** Reads one JSON event a line, or plain text from a script that runs the program without its event flags. */
export class EventStreamReader implements ReplyReader {
  #line = new BoundedText(MAX_EVENT_BYTES);
  /** The text of the events or, until one has come, all the output. */
  #text = new BoundedText();
  /** Enough of a line that has not ended to show what the program was saying. */
  #lineStart = "";
  #events: Event[] = [];
  #isEvents = false;
  #hasPlainText = false;
  #falseEvents = 0;
  #isSkippingLine = false;

  constructor(private readonly format: EventFormat) {
  }

  get isOverLimit(): boolean {
    return this.#line.isOverLimit || this.#text.isOverLimit;
  }

  get isHopeless(): boolean {
    return this.format.isHopeless;
  }

  get lingerMs(): number | undefined {
    return this.format.lingerMs;
  }

  get isWaitingForOwnWork(): boolean {
    return this.format.isWaitingForOwnWork;
  }

  get isPlainText(): boolean {
    return !this.#isEvents;
  }

  get trace(): Trace {
    return this.format;
  }

  push(given: string): void {
    if (this.isOverLimit || (this.#isSkippingLine && !given.includes("\n"))) return;
    const piece = this.#isSkippingLine ? given.slice(given.indexOf("\n") + 1) : given;
    const end = piece.lastIndexOf("\n") + 1;
    if (end > 0) this.#takeLines(this.#line.text + piece.slice(0, end));
    if (end > 0) this.#line = new BoundedText(MAX_EVENT_BYTES);
    this.#line.append(piece.slice(end));
    if (this.#line.text.length <= SHOWN_LINE_UNITS) this.#lineStart = this.#line.text;
    this.#isSkippingLine = this.#isEvents && this.format.skippable?.test(this.#lineStart) === true;
    if (this.#isSkippingLine) this.#line = new BoundedText(MAX_EVENT_BYTES);
  }

  takeEvents(): Event[] {
    this.#collect();
    return this.#events.splice(0);
  }

  /** Takes the format's events over, with each run of text as one. */
  #collect(): void {
    // Joined once: a string grown by many small pieces takes several times its size.
    const pieces: string[] = [];
    for (const event of this.format.events.splice(0)) {
      if (event.kind === "text" && event.at === undefined) pieces.push(event.text);
      else {
        this.#addText(pieces.splice(0).join(""));
        this.#events.push(event.kind === "text" ? this.#cutBack(event.at!) : event);
      }
    }
    this.#addText(pieces.join(""));
  }

  /** Gives the text again from its start, since masking moves every other position. */
  #cutBack(at: number): Event {
    if (this.#text.isOverLimit) return { kind: "text", text: "" };
    const kept = this.#text.text.slice(0, at);
    this.#text = new BoundedText();
    return { kind: "text", text: this.#text.append(kept), at: 0 };
  }

  #addText(piece: string): void {
    const text = this.#text.append(piece);
    if (text !== "" && (this.#isEvents || this.format.acceptsPlainText)) {
      this.#events.push({ kind: "text", text });
    }
  }

  #takeLines(lines: string): void {
    const plain: string[] = [];
    let plainStart = 0;
    const takePlainUpTo = (end: number): void => {
      if (this.#isEvents) return;
      plain.push(lines.slice(plainStart, end));
      this.#hasPlainText ||= plain.at(-1)!.trim() !== "";
      plainStart = end;
    };
    // Not `$` or `.`, which would also end a line at U+2028 inside a string.
    for (const { 0: line, index } of lines.matchAll(/(?<![^\n])\{[^\n]*/g)) {
      takePlainUpTo(index);
      const event = this.#parse(line);
      if (event && !this.#isEvents && this.format.opens(event, !this.#hasPlainText)) {
        this.#isEvents = true;
        // What came before was a banner.
        if (this.#text.text !== "") this.#events.push({ kind: "text", text: "", at: 0 });
        this.#text = new BoundedText();
      }
      if (event && this.#isEvents) this.format.take(event);
    }
    takePlainUpTo(lines.length);
    if (this.#isEvents) this.#collect();
    else this.#addText(plain.join(""));
  }

  #parse(line: string): JsonObject | undefined {
    // A failed parse is slow, and a flood of lines that only look like events must not make hail crawl.
    if (!line.includes(this.format.marker) || this.#falseEvents > MAX_FALSE_EVENTS) return undefined;
    const event = parseObject(line);
    if (!event) this.#falseEvents++;
    return event;
  }

  isComplete(): boolean {
    return this.format.isOver;
  }

  partial(): string {
    if (this.#isEvents) return this.#text.text;
    return this.format.acceptsPlainText ? this.#text.text + this.#lineStart : "";
  }

  finish(exit: Exit): Reading {
    if (this.#line.text !== "") this.push("\n");
    if (this.#isEvents) this.format.takeStderr?.(exit.stderr);
    const reading = this.#isEvents ? this.#readEvents() : this.#readPlainText(exit);
    if (reading.failure === undefined) return reading;
    const failure = this.format.failureOfExit?.(exit.code) ?? reading.failure;
    return { ...reading, failure, didNoWork: !this.format.hasWorked };
  }

  #readEvents(): Reading {
    return this.format.result ??
      { text: this.#text.text, failure: "error", remark: "ended before its final result" };
  }

  #readPlainText({ code, stderr }: Exit): Reading {
    const text = this.#text.text;
    if (!this.format.acceptsPlainText) {
      const sample = maskedExcerpt(text, 300);
      const remark = `does not speak its protocol${sample && `, and printed: ${sample}`}`;
      return { text: "", failure: "error", remark };
    }
    if (code === 0) return { text };
    const words = text.trim() ? text : this.format.failureOnStderr?.(stderr) ?? "";
    return { text: words, failure: failureKind(words) };
  }
}
