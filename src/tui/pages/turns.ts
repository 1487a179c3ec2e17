// What a thread and a live session have in common: turns, each a heading and an indented text.

import { signedStep, type ToolStep } from "../../base/steps.ts";
import { clipStart } from "../../base/text/characters.ts";
import type { Style, StyledLine, StyledSpan } from "../drawing/lines.ts";
import { BLANK, INDENT, type Paragraph, prose } from "../drawing/paragraphs.ts";
import type { PageContent } from "../drawing/viewport.ts";

const KEPT_TURNS = 200;
/** A reply that is still arriving is wrapped anew as it grows, so only its end is shown. */
export const LONGEST_DRAFT = 20_000;

export const YOU: StyledSpan = { text: "you", color: "cyan", bold: true };

export function speaker(name: string): StyledSpan {
  return { text: name, color: "magenta", bold: true };
}

export function turn(who: StyledLine, facts: string, text: string, style?: Style): Paragraph[] {
  const body = text.trim() === "" ? [] : prose(text.trimEnd(), style, INDENT);
  return [{ spans: [...who, { text: `  ${facts}`, dim: true }] }, ...body, BLANK];
}

const STEP_STYLES: Record<ToolStep["state"], Style> = {
  running: { color: "yellow" },
  done: { dim: true },
  failed: { color: "red" },
  denied: { color: "red" },
};

export function stepParagraphs(step: ToolStep): Paragraph[] {
  return prose(signedStep(step), STEP_STYLES[step.state], INDENT);
}

/** A turn that goes on: what its agent has said, with any steps in between. */
export function arriving(name: string, state: string, ...work: readonly (string | ToolStep)[]): Paragraph[] {
  const [title] = turn([speaker(name), { text: `  ◐ ${state}`, color: "yellow" }], "", "");
  const body = work.flatMap((part) => {
    if (typeof part !== "string") return stepParagraphs(part);
    return part.trim() === "" ? [] : prose(clipStart(part, LONGEST_DRAFT).trimEnd(), {}, INDENT);
  });
  return [title!, ...body, BLANK];
}

/** Finished turns, by their ids. Each is read when it comes into view. */
export class Turns {
  ids: readonly number[] = [];
  readonly #read = new Map<number, readonly Paragraph[]>();

  constructor(readonly read: (id: number) => readonly Paragraph[]) {}

  append(ids: readonly number[]): void {
    if (ids.length > 0) this.ids = this.ids.concat(ids);
  }

  followedBy(last: readonly Paragraph[]): PageContent {
    const { ids } = this;
    if (this.#read.size > KEPT_TURNS) this.#read.clear();
    return {
      length: ids.length + 1,
      at: (block) => {
        const id = ids[block];
        if (id === undefined) return last;
        if (!this.#read.has(id)) this.#read.set(id, this.read(id));
        return this.#read.get(id);
      },
    };
  }
}
