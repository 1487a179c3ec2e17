import type { StyledLine } from "./lines.ts";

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
