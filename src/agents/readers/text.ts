import type { Event } from "../../base/event.ts";
import { BoundedText, type Exit, type Reading, type ReplyReader, type Trace } from "./reader.ts";

/** All of stdout is the reply. */
export class TextReader implements ReplyReader {
  protected readonly output: BoundedText = new BoundedText();
  readonly isHopeless = false;
  trace: Trace = { usage: {} };
  #untaken = "";

  push(piece: string): void {
    this.#untaken += this.output.append(piece);
  }

  takeEvents(): Event[] {
    const text = this.#untaken;
    this.#untaken = "";
    return text === "" ? [] : [{ kind: "text", text }];
  }

  get isOverLimit(): boolean {
    return this.output.isOverLimit;
  }

  get isPlainText(): boolean {
    return true;
  }

  isComplete(): boolean {
    return false;
  }

  partial(): string {
    return this.output.text;
  }

  finish(_exit: Exit): Reading {
    return { text: this.output.text };
  }
}
