import type { StyledLine } from "./lines.ts";
import { type Paragraph, wrap } from "./paragraphs.ts";

/** Blocks of paragraphs, each asked for only when it comes into view. An array will do. */
export interface PageContent {
  readonly length: number;
  at(block: number): readonly Paragraph[] | undefined;
}

type Place = readonly [block: number, paragraph: number, row: number];

function isBefore(a: Place, b: Place): boolean {
  return (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]) < 0;
}

/** A window on content of any length. Its cost is that of the rows that it shows. */
export class Viewport {
  isAtEnd = false;
  height = 1;
  /** Undefined while the viewport keeps to the end. */
  #top?: Place;
  #pendingRows = 0;
  #columns = 0;
  #wrapped = new WeakMap<Paragraph, StyledLine[]>();

  /** A viewport that `follows` stays at the end, once it is there, as the content grows. */
  constructor(start: number | "end", readonly follows: boolean) {
    this.jump(start);
  }

  jump(block: number | "end"): void {
    this.#top = block === "end" ? undefined : [block, 0, 0];
    this.#pendingRows = 0;
  }

  scroll(rows: number): void {
    if (Number.isFinite(rows)) this.#pendingRows += rows;
    else this.jump(rows < 0 ? 0 : "end");
  }

  #rowsOf(paragraph: Paragraph): StyledLine[] {
    if (!this.#wrapped.has(paragraph)) this.#wrapped.set(paragraph, wrap(paragraph, this.#columns));
    return this.#wrapped.get(paragraph)!;
  }

  *#from(content: PageContent, [block, paragraph, row]: Place): Generator<[Place, StyledLine]> {
    for (; block < content.length; block++, paragraph = 0, row = 0) {
      for (const paragraphs = content.at(block) ?? []; paragraph < paragraphs.length; paragraph++, row = 0) {
        for (const rows = this.#rowsOf(paragraphs[paragraph]!); row < rows.length; row++) {
          yield [[block, paragraph, row], rows[row]!];
        }
      }
    }
  }

  #above(content: PageContent, [block, paragraph, row]: Place, rows: number): Place {
    for (row -= rows; row < 0;) {
      while (--paragraph < 0) {
        if (--block < 0) return [0, 0, 0];
        paragraph = content.at(block)?.length ?? 0;
      }
      const above = content.at(block)?.[paragraph];
      if (above) row += this.#rowsOf(above).length;
    }
    return [block, paragraph, row];
  }

  view(content: PageContent, columns: number, height: number): StyledLine[] {
    if (columns !== this.#columns) this.#wrapped = new WeakMap();
    [this.#columns, this.height] = [columns, height];
    const last = this.#above(content, [content.length, 0, 0], height);
    const from = this.#top ?? last;
    const moved = this.#pendingRows < 0
      ? this.#above(content, from, -this.#pendingRows)
      : this.#from(content, from).drop(this.#pendingRows).next().value?.[0] ?? last;
    this.isAtEnd = !isBefore(moved, last);
    const top = this.isAtEnd ? last : moved;
    this.#top = this.isAtEnd && this.follows ? undefined : top;
    this.#pendingRows = 0;
    return this.#from(content, top).take(height).map(([, line]) => line).toArray();
  }
}
