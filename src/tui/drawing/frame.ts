import type { Line } from "./lines.ts";

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

export interface Pane {
  /** With its border. */
  readonly size: Size;
  readonly title: string;
  /** Stands at the other end of the top border. */
  readonly note?: Line;
  readonly hasFocus: boolean;
  readonly lines: readonly Line[];
}

/** All that is on the screen, from the top. Each line fits its place. */
export interface Frame {
  readonly size: Size;
  readonly panes: readonly Pane[];
  readonly prompt?: Pane;
  readonly footer: readonly Line[];
}

/** What is left inside a pane's border and padding. */
export function inside({ columns, rows }: Size): Size {
  return { columns: columns - 4, rows: rows - 2 };
}
