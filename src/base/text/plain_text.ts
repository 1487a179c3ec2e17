// deno-lint-ignore-file no-control-regex

import { excerpt } from "./characters.ts";

/** Controls that make a terminal do something other than lay out text, and NUL, at which C programs stop reading. */
export const TERMINAL_CONTROL = /[\x00\x05\x07\x08\x0e\x0f\x1b\x80-\x9f]/;
/** The other controls but tab and line ends, and the marks that reorder the text around them. */
const UNSHOWN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const ESCAPE_START = /[\x1b\x9b\x9d]/;
/**
 * Escape sequences, and the carriage return that may be a part of an erase. Text that was decoded twice is full of C1
 * controls, so a sequence that starts with one counts only if it is whole and has a number.
 */
const ESCAPE = anyOf(
  /(?:\x1b\[|\x9b(?=\??\d))([0-?]{0,64})(?:(?<!\x9b[0-?]*)[ -/]{1,8})?([@-~])/,
  /\x1b\[[0-?]{0,64}[ -/]{0,8}$/,
  /\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?/,
  /\x9d\d+;[^\x07\x1b\x9c\x9d\n]*(?:\x07|\x1b\\|\x9c)/,
  // An ESC that stayed could form a new sequence with what follows a removed one.
  /\x1b(?:[ -/]{0,8}[0-~])?/,
  /\r/,
);
/** All that a terminal would obey. */
const ESCAPE_OR_CONTROL = anyOf(
  /(?:\x1b\[|\x9b)([0-?]{0,64})[ -/]{0,8}([@-~])/,
  // A reply that is still arriving may end inside one.
  /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}$/,
  // A title or link that is never closed ends with its line, so that it cannot swallow the answer.
  /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?/,
  /\x1b[ -/]{0,8}[0-~]/,
  TERMINAL_CONTROL,
  /\r/,
);
const UNFINISHED_AT_END = /(?:\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)|\r)$/;
const LONGEST_HELD_SEQUENCE = 2048;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join("|"), "g");
}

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
      if (unit === 0x0a || unit === 0x0d) this.#lineStart = this.#length;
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

/** Moving back and erasing are carried out, since programs that wrap words print the cut word twice. */
function without(sequences: RegExp, text: string): string {
  const page = new Page(text.length);
  let position = 0;
  let isAtMargin = false;
  /** Carriage returns wait for the next text, since one before an erase is a part of that. */
  let returns = "";

  const writeUpTo = (end: number): void => {
    if (end === position) return;
    page.write(returns);
    if (isAtMargin && text[position] !== "\n" && !page.isLineEmpty) page.write("\n");
    [isAtMargin, returns] = [false, ""];
    page.write(text, position, end);
  };

  for (const match of text.matchAll(sequences)) {
    const [sequence, argument, command] = match;
    writeUpTo(match.index);
    position = match.index + sequence.length;
    if (sequence === "\r") returns += sequence;
    if (sequence === "\r" || (command === "G" && Number(argument) <= 1)) isAtMargin = true;
    else if (sequence === "\b") page.erase(1);
    else if (command === "D") page.erase(Number(argument) || 1);
    else if (command === "K" && (isAtMargin || argument === "2")) {
      page.erase(Infinity);
      returns = "";
    }
  }
  writeUpTo(text.length);
  page.write(returns);
  return page.toString();
}

/** `text` as it was written, less escape sequences. Every other character stays, since a patch needs each of them. */
export function withoutEscapes(text: string): string {
  return ESCAPE_START.test(text) ? without(ESCAPE, text) : text;
}

/**
 * `text` for a screen, with no control character left but tab and newline, and nothing that changes the reading
 * direction. A lone carriage return ends its line rather than hide it.
 */
export function plainText(text: string): string {
  const inert = TERMINAL_CONTROL.test(text) ? without(ESCAPE_OR_CONTROL, text) : text;
  return inert.replace(UNSHOWN, "").replace(
    /\r+/g,
    (returns, at: number, all: string) =>
      (all[at - 1] ?? "\n") === "\n" || (all[at + returns.length] ?? "\n") === "\n" ? "" : "\n",
  );
}

/** Cleans text that arrives in pieces, holding back a sequence until its end has come. */
export class PlainTextStream {
  #held = "";
  #isInLine = false;

  push(piece: string): string {
    const text = this.#held + piece;
    this.#held = UNFINISHED_AT_END.exec(text.slice(-LONGEST_HELD_SEQUENCE))?.[0] ?? "";
    const plain = plainText(text.slice(0, text.length - this.#held.length));
    if (plain === "") return "";
    // The line that a carriage return ends may have come in an earlier piece.
    const lineEnd = this.#isInLine && text[0] === "\r" && plain[0] !== "\n" ? "\n" : "";
    this.#isInLine = !plain.endsWith("\n");
    return lineEnd + plain;
  }
}

/** CR CR LF is what Windows makes of a CRLF that is written in text mode. */
export function withUnixLineEnds(text: string): string {
  return text.replace(/\r\r?\n|\r/g, "\n");
}

const LONGEST_TITLE = 100;

/** The first line of a message that is not blank, as plain text. */
export function titleOf(message: string): string {
  return excerpt(plainText(message.slice(0, 2000)).trimStart().split("\n", 1)[0]!, LONGEST_TITLE);
}
