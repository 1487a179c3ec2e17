import { plainText } from "../../base/text/plain_text.ts";
import type { Config } from "../../config/config.ts";
import { cellsOf, lineOf, type Style, type StyledLine, type StyledSpan, widthOf } from "./lines.ts";

/** Text that wraps. */
export interface Paragraph {
  readonly spans: StyledLine;
  /** Stands before its first row, and `hang` before each of the others. */
  readonly lead?: StyledSpan;
  readonly hang?: StyledSpan;
}

export const BLANK: Paragraph = { spans: [] };
const DIM: Style = { dim: true };
export const INDENT: StyledSpan = { text: "  " };

/** A longer line is wrapped in pieces, so that showing a part of it never costs the whole. */
const LONGEST_LINE = 8000;
const PIECE = new RegExp(`[^]{1,${LONGEST_LINE}}`, "gu");

export function heading(text: string, style: Style = {}): Paragraph {
  return { spans: [{ text, bold: true, ...style }] };
}

/** Anybody's text, as plain text. With a `margin`, no row of it can pass for a heading of hail's. */
export function prose(text: string, style: Style = {}, margin?: StyledSpan): Paragraph[] {
  return plainText(text).split("\n")
    .flatMap((line) => line.length > LONGEST_LINE ? line.match(PIECE)! : line)
    .map((text) => ({ spans: [{ ...style, text }], lead: margin, hang: margin }));
}

/** A remark of hail's own, such as that a list is empty. */
export const remark = (text: string): Paragraph[] => prose(text, DIM);

/** A row of a table with two columns. */
export function labelled(label: string, width: number, text: string, style: Style = DIM): Paragraph {
  const lead = { ...style, text: label.padEnd(width) };
  return { lead, hang: { text: " ".repeat(width) }, spans: [{ text }] };
}

/** Breaks after a space where it can. */
export function wrap({ spans, lead, hang }: Paragraph, columns: number): StyledLine[] {
  const cells = cellsOf(spans);
  const rows: StyledLine[] = [];
  let start = 0;
  do {
    const given = rows.length === 0 ? lead : hang;
    const margin = given ? lineOf(cellsOf([given])) : [];
    let room = columns - widthOf(margin);
    let end = start;
    while (end < cells.length && (room -= cells[end]!.width) >= 0) end++;
    if (end < cells.length) {
      // Text without spaces between its words has wide characters, and may break after any of them.
      const gap = cells.slice(start, end).findLastIndex(({ text, width }) => text === " " || width > 1);
      end = gap > 0 ? start + gap + 1 : Math.max(end, start + 1);
    }
    rows.push([...margin, ...lineOf(cells.slice(start, end))]);
    start = end;
  } while (start < cells.length);
  return rows;
}

/** hail's messages are written to follow "hail: ". Alone, one needs a capital, unless it starts with a name. */
export function sentence(message: string, { agents }: Pick<Config, "agents">): string {
  const [word] = /^[a-z]+(?= )/.exec(message) ?? [];
  if (!word || word === "hail" || agents.has(word)) return message;
  return message[0]!.toUpperCase() + message.slice(1);
}
