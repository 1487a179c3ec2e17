// deno-lint-ignore-file no-control-regex

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;
const SEQUENCE = new RegExp(
  [
    /(?:\x1b\[|\x9b)([0-?]{0,64})[ -/]{0,8}([@-~])/,
    // A reply that is still arriving may end inside one.
    /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}$/,
    // A title or link that is never closed ends with its line, so that it cannot swallow the answer.
    /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?/,
    /\x1b[ -/]{0,8}[0-~]/,
    CONTROL,
  ].map((pattern) => pattern.source).join("|"),
  "g",
);
const UNFINISHED_AT_END = /(?:\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)|\r)$/;
const LONGEST_HELD_SEQUENCE = 2048;

/** Text in UTF-16 units that can be taken back, but never past the start of its last line. */
class Page {
  readonly #units: Uint16Array;
  #length = 0;
  #lineStart = 0;

  constructor(capacity: number) {
    this.#units = new Uint16Array(capacity);
  }

  write(text: string, from = 0, to = text.length): void {
    for (let i = from; i < to; i++) {
      const unit = text.charCodeAt(i);
      this.#units[this.#length++] = unit;
      if (unit === 0x0a) this.#lineStart = this.#length;
    }
  }

  erase(characters: number): void {
    for (let left = characters; left > 0 && this.#length > this.#lineStart; left--) {
      const isSecondHalf = (this.#units[--this.#length]! & 0xfc00) === 0xdc00;
      if (isSecondHalf && this.#length > this.#lineStart) this.#length--;
    }
  }

  get isLineEmpty(): boolean {
    return this.#length === this.#lineStart;
  }

  toString(): string {
    return new TextDecoder("utf-16le", { ignoreBOM: true }).decode(this.#units.subarray(0, this.#length));
  }
}

/**
 * What a reader of `text` would see on a terminal, with no control character left but tab and newline.
 * Moving back and erasing are carried out, since programs that wrap words print the cut word twice.
 * A lone carriage return ends its line rather than hide it.
 */
export function plainText(text: string): string {
  if (!CONTROL.test(text)) return text;
  const page = new Page(text.length);
  let position = 0;
  let isAtMargin = false;

  const writeUpTo = (end: number): void => {
    if (end === position) return;
    if (isAtMargin && text[position] !== "\n" && !page.isLineEmpty) page.write("\n");
    isAtMargin = false;
    page.write(text, position, end);
  };

  for (const match of text.matchAll(SEQUENCE)) {
    const [sequence, argument, command] = match;
    writeUpTo(match.index);
    position = match.index + sequence.length;
    if (sequence === "\r" || (command === "G" && Number(argument) <= 1)) isAtMargin = true;
    else if (sequence === "\b") page.erase(1);
    else if (command === "D") page.erase(Number(argument) || 1);
    else if (command === "K" && (isAtMargin || argument === "2")) page.erase(Infinity);
  }
  writeUpTo(text.length);
  return page.toString();
}

/** Cleans text that arrives in pieces, holding back a sequence until its end has come. */
export class PlainTextStream {
  #held = "";

  push(piece: string): string {
    const text = this.#held + piece;
    this.#held = UNFINISHED_AT_END.exec(text.slice(-LONGEST_HELD_SEQUENCE))?.[0] ?? "";
    return plainText(text.slice(0, text.length - this.#held.length));
  }
}
