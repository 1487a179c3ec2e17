import { BoundedText, type Exit, type Reading, type ReplyReader, type Trace } from "./reader.ts";

/** All of stdout is the reply. */
export class TextReader implements ReplyReader {
  protected readonly output: BoundedText = new BoundedText();
  readonly isHopeless = false;
  trace: Trace = { usage: {} };

  push(piece: string): string {
    return this.output.append(piece);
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
