// Styled text, measured in a terminal's columns. All text passes through `cellsOf` on its way to the screen.

import stringWidth from "string-width";

export interface Style {
  /** The terminal's own palette, so that it suits a light theme as well as a dark one. */
  readonly color?: "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";
  readonly bold?: boolean;
  readonly dim?: boolean;
  readonly inverse?: boolean;
}

export interface StyledSpan extends Style {
  readonly text: string;
}

export type StyledLine = readonly StyledSpan[];

export const dim = (text: string): StyledSpan => ({ text, dim: true });

/** One character as the reader sees it. */
export interface Cell {
  readonly text: string;
  readonly width: number;
  readonly style: Style;
}

export const GRAPHEMES: Intl.Segmenter = new Intl.Segmenter();

const ASCII = /^[ -~]*$/;
const OBEYED = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const MOST_WIDTHS = 20_000;
const widths = new Map<string, number>();

function measure(character: string): number {
  if (character.length === 1 && character < "\x7f") return 1;
  if (widths.size > MOST_WIDTHS) widths.clear();
  if (!widths.has(character)) widths.set(character, stringWidth(character));
  return widths.get(character)!;
}

/** Leaves out what a terminal would obey, and what takes no room, which would shift the rest of its row. */
export function cellsOf(line: StyledLine): Cell[] {
  return line.flatMap((style) => {
    if (ASCII.test(style.text)) return style.text.split("").map((text) => ({ text, width: 1, style }));
    const clean = style.text.toWellFormed().replaceAll("\t", "    ").replace(OBEYED, "");
    const characters = Array.from(GRAPHEMES.segment(clean), ({ segment }) => segment);
    return characters.map((text) => ({ text, width: measure(text), style })).filter(({ width }) => width > 0);
  });
}

export function lineOf(cells: readonly Cell[]): StyledSpan[] {
  const spans: (Style & { text: string })[] = [];
  cells.forEach(({ text, style }, i) => {
    if (style === cells[i - 1]?.style) spans.at(-1)!.text += text;
    else spans.push({ ...style, text });
  });
  return spans;
}

export function widthOf(line: StyledLine): number {
  return cellsOf(line).reduce((sum, { width }) => sum + width, 0);
}

/** Cuts the line to `columns`, ending in an ellipsis if anything was cut. */
export function cut(line: StyledLine, columns: number): StyledLine {
  const cells = cellsOf(line);
  let used = cells.reduce((sum, { width }) => sum + width, 0);
  if (used <= columns) return lineOf(cells);
  let style: Style = {};
  while (cells.length > 0 && used >= columns) {
    const last = cells.pop()!;
    [used, style] = [used - last.width, last.style];
  }
  return columns > 0 ? lineOf([...cells, { text: "…", width: 1, style }]) : [];
}

/** Exactly `columns` wide, with `right` at its end. `left` gives way first. */
export function spread(
  left: StyledLine,
  right: StyledLine,
  columns: number,
  filler: StyledSpan = { text: " " },
): StyledLine {
  const end = cut(right, columns);
  const room = columns - widthOf(end);
  const start = cut(left, end.length > 0 ? room - 1 : room);
  return [...start, { ...filler, text: filler.text.repeat(Math.max(0, room - widthOf(start))) }, ...end];
}

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

export interface Pane {
  /** The size includes the border. */
  readonly size: Size;
  readonly title: string;
  /** Stands at the other end of the top border. */
  readonly note?: StyledLine;
  readonly hasFocus: boolean;
  readonly lines: readonly StyledLine[];
}

/** All that is on the screen, from the top. Each line fits its place. */
export interface ScreenFrame {
  readonly size: Size;
  readonly panes: readonly Pane[];
  readonly prompt?: Pane;
  readonly footer: readonly StyledLine[];
}

/** What is left inside a pane's border and padding. */
export function inside({ columns, rows }: Size): Size {
  return { columns: columns - 4, rows: rows - 2 };
}
