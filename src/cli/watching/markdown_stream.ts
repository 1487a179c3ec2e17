import stringWidth from "string-width";
import { splitsCharacter } from "../../base/text/characters.ts";
import {
  BARE_CODE,
  closesFence,
  type Fence,
  HEADING,
  lexFence,
  lexSpans,
  lexTable,
  LONGEST_SPAN,
  mayOpenAfter,
  MOST_TABLE_LINES,
  type Span,
} from "../../base/text/markdown.ts";
import { BOLD, CODE, DIM, styled, UNDERLINED } from "./styles.ts";

/** A text that goes on past this is no longer for reading, and the rest is written as it is. */
const MOST_RENDERED = 1_000_000;

/** The start of a line that does not yet show what kind of line it is. */
const UNDECIDED = /^\s*(?:[#`~]*$|#+ +$|\||```|~~~)/;
const MAY_BE_BARE_CODE = /^(?:[{[] *|-+ ?|d(?:i(?:f(?:f(?: [-a-z]{0,5})?)?)?)?)$/;
const LIST_ITEM = /^\s*(?:[-+*]|\d+[.)]) /;
/** A mark that later text may close. */
const OPEN_MARK = /`|\*+$|\*\*(?![\s/])|\[(?![^\]]*\][^(])/g;

function emit(spans: readonly Span[], styles: readonly number[]): string {
  return spans.map((span) => {
    if (span.kind === "text") return styled(span.raw, styles);
    if (span.kind === "code") return styled(span.text, [...styles, CODE]);
    if (span.kind === "strong") return emit(span.spans, [...styles, BOLD]);
    const label = emit(span.spans, [...styles, UNDERLINED]);
    const isOwnLabel = span.spans.map(({ raw }) => raw).join("") === span.target;
    return isOwnLabel ? label : `${label} ${styled(`(${span.target})`, [DIM])}`;
  }).join("");
}

/** Undefined for lines that are no table, or one too wide for the screen. */
function emitTable(lines: readonly string[], columns: number): string | undefined {
  const table = lexTable(lines);
  if (!table) return undefined;
  const rows = table.rows.map((row, i) => row.map((cell) => emit(lexSpans(cell), i === 0 ? [BOLD] : [])));
  const widths = table.alignments.map((_, i) => Math.max(...rows.map((row) => stringWidth(row[i]!))));
  if (widths.reduce((sum, width) => sum + width + 2, -2) > columns) return undefined;
  const padded = (cell: string, i: number): string => {
    const room = " ".repeat(widths[i]! - stringWidth(cell));
    return table.alignments[i] === "right" ? room + cell : cell + room;
  };
  const [head, ...body] = rows.map((row) => row.map(padded).join("  ").trimEnd());
  return [head, styled(widths.map((width) => "─".repeat(width)).join("  "), [DIM]), ...body, ""].join("\n");
}

/** How much of `text` comes before the first mark that may yet be closed. */
function settledLength(text: string, before: string): number {
  let at = 0;
  let plainStart = 0;
  for (const span of [...lexSpans(text, before), undefined]) {
    if (span?.kind !== "text") {
      for (const { 0: mark, index } of text.slice(plainStart, at).matchAll(OPEN_MARK)) {
        const start = plainStart + index;
        if (mark === "`" || mayOpenAfter(text[start - 1] ?? before)) return start;
      }
      // What follows a span decides whether it is one.
      if (span && /^\.?$/.test(text.slice(at + span.raw.length))) return at;
      plainStart = at + (span?.raw.length ?? 0);
    }
    at += span?.raw.length ?? 0;
  }
  return at;
}

/**
 * Renders plain text that arrives in pieces. It only ever adds to what it has given, and holds back no more than an
 * open mark or a table. Lines are not wrapped, indented or given other bullets, so that they can be copied.
 */
export class MarkdownStream {
  /** What has not been given of the current line. */
  #held = "";
  /** Set once the line's kind is known. Code has no markup. */
  #line?: { readonly styles: readonly number[]; readonly isCode: boolean; before: string };
  #fence?: Fence;
  #table: string[] = [];
  /** Undefined until the text's first line has shown it. */
  #isBareCode?: boolean;
  #isInList = false;
  /** Whether an indented line would be code here. */
  #mayIndentCode = true;
  #room = MOST_RENDERED;

  constructor(readonly columns: () => number) {}

  push(piece: string): string {
    if ((this.#room -= piece.length) < 0) return this.flush() + piece;
    return piece.split("\n").map((part, i, all) => {
      this.#held += part;
      return i < all.length - 1 ? this.#endLine("\n") : this.#advance(false);
    }).join("");
  }

  /** Gives all that is held, and takes what comes next as the start of a line. */
  flush(): string {
    const last = this.#held === "" ? "" : this.#endLine("");
    this.#line = this.#isBareCode = undefined;
    return last + this.#takeTable();
  }

  #endLine(end: string): string {
    const given = (this.#line ? undefined : this.#takeWholeLine(end)) ?? this.#advance(true) + end;
    [this.#held, this.#line] = ["", undefined];
    return given;
  }

  /** Deals with a fence or a table's row, and leaves any other line. */
  #takeWholeLine(end: string): string | undefined {
    const line = this.#held;
    if (this.#isBareCode) return undefined;
    if (this.#fence) {
      if (!closesFence(this.#fence, line)) return undefined;
      this.#fence = undefined;
      return styled("───", [DIM]) + end;
    }
    if (line.length > LONGEST_SPAN) return undefined;
    this.#isBareCode ??= BARE_CODE.test(line);
    if (/^ {0,3}\|/.test(line)) return this.#table.push(line) < MOST_TABLE_LINES ? "" : this.#takeTable();
    this.#fence = lexFence(line);
    return this.#fence && this.#takeTable() + styled(`─── ${this.#fence.language}`.trim(), [DIM]) + end;
  }

  #takeTable(): string {
    const lines = this.#table.splice(0);
    if (lines.length === 0) return "";
    return emitTable(lines, this.columns()) ?? lines.map((line) => `${emit(lexSpans(line), [])}\n`).join("");
  }

  /** Settles the line's kind, and returns what stands before its text. */
  #startLine(): string {
    const text = this.#held;
    if (this.#fence) {
      this.#held = text.slice(Math.min(this.#fence.indent, text.search(/[^ ]|$/)));
      this.#line = { styles: [CODE], isCode: true, before: "" };
      return "";
    }
    const isBlank = text.trim() === "";
    const isCode = (this.#isBareCode ??= BARE_CODE.test(text)) ||
      (!isBlank && this.#mayIndentCode && !this.#isInList && /^(?: {4}|\t)/.test(text));
    if (!isBlank && !isCode) this.#isInList = LIST_ITEM.test(text) || (this.#isInList && /^\s/.test(text));
    this.#mayIndentCode = isBlank || isCode;
    const heading = isCode ? null : HEADING.exec(text);
    this.#held = text.slice(heading?.[0].length);
    this.#line = { styles: heading ? [BOLD] : [], isCode, before: "" };
    return this.#takeTable() + (heading?.[1] ? styled(heading[0], [DIM]) : "");
  }

  #isUndecided(): boolean {
    const text = this.#held;
    if (text.length > LONGEST_SPAN) return false;
    if (this.#isBareCode === undefined && MAY_BE_BARE_CODE.test(text)) return true;
    return this.#fence
      ? /^\s*[`~]*\s*$/.test(text)
      : UNDECIDED.test(text) || /^\s*(?:[-+*]|\d+[.)]?)$/.test(text);
  }

  #advance(isLineEnd: boolean): string {
    if (!this.#line && !isLineEnd && this.#isUndecided()) return "";
    let given = this.#line ? "" : this.#startLine();
    const line = this.#line!;
    while (this.#held !== "") {
      const text = line.isCode ? this.#held : this.#held.slice(0, LONGEST_SPAN);
      const isFull = text.length < this.#held.length;
      const isSettled = line.isCode || (isLineEnd && !isFull);
      const length = isSettled ? text.length : settledLength(text, line.before) || (isFull ? text.length : 0);
      const end = length + Number(splitsCharacter(this.#held, length));
      if (end === 0) break;
      const part = this.#held.slice(0, end);
      given += line.isCode ? styled(part, line.styles) : emit(lexSpans(part, line.before), line.styles);
      [this.#held, line.before] = [this.#held.slice(end), part.at(-1)!];
    }
    return given;
  }
}
