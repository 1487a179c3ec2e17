// Markdown as runs of text that have one style each, which is all that a chat can show. Styles never nest, and a link's
// target is a part of the text.

import stringWidth from "string-width";
import { isWebAddress, type Span, withAddresses } from "../base/text/markdown.ts";
import type { Block } from "../base/text/markdown_blocks.ts";

export interface TextRun {
  readonly text: string;
  /** A `block` is code on lines of its own. */
  readonly style?: "bold" | "code" | "address" | "block";
  readonly language?: string;
  readonly isQuoted?: boolean;
}

/** A wider cell sticks out of its column, and does not make every row as long. */
const WIDEST_COLUMN = 30;
const LANGUAGE = /^[\w+#.-]{0,30}$/;

export function runsOfSpans(spans: readonly Span[], style?: "bold"): TextRun[] {
  return withAddresses(spans).flatMap((span): TextRun[] => {
    if (span.kind === "text") return [{ text: span.raw, style }];
    if (span.kind === "code") return [{ text: span.text, style: "code" }];
    if (span.kind === "strong") return runsOfSpans(span.spans, "bold");
    const target: TextRun = { text: span.target, style: isWebAddress(span.target) ? "address" : undefined };
    if (span.spans.map(({ raw }) => raw).join("") === span.target) return [target];
    return [...runsOfSpans(span.spans, style), { text: " (" }, target, { text: ")" }];
  });
}

function tableText({ alignments, rows }: Block & { kind: "table" }): string {
  const texts = rows.map((cells) => cells.map((cell) => runsOfSpans(cell).map(({ text }) => text).join("")));
  const widths = alignments.map((_, i) =>
    Math.min(WIDEST_COLUMN, Math.max(...texts.map((row) => stringWidth(row[i]!))))
  );
  const padded = (cell: string, i: number): string => {
    const room = " ".repeat(Math.max(0, widths[i]! - stringWidth(cell)));
    return alignments[i] === "right" ? room + cell : cell + room;
  };
  const [head, ...body] = texts.map((row) => row.map(padded).join(" │ ").trimEnd());
  return [head, widths.map((width) => "─".repeat(width)).join("─┼─"), ...body].join("\n");
}

function runsOfBlock(block: Block): TextRun[] {
  switch (block.kind) {
    case "paragraph":
      return runsOfSpans(block.spans);
    case "heading":
      return runsOfSpans(block.spans, "bold");
    case "item": {
      const start = `${"  ".repeat(block.depth)}${block.marker || " "} `;
      const indent = `\n${" ".repeat(start.length)}`;
      const runs = runsOfSpans(block.spans).map((run) => ({
        ...run,
        text: run.text.replaceAll("\n", indent),
      }));
      return [{ text: start }, ...runs];
    }
    case "quote":
      return runsOfBlocks(block.blocks).map((run) => ({ ...run, isQuoted: true }));
    case "table":
      return [{ text: tableText(block), style: "block" }];
    case "rule":
      return [{ text: "───" }];
    case "code": {
      const [language = ""] = block.info.split(" ", 1).filter((word) => LANGUAGE.test(word));
      const caption = block.info === language ? [] : [{ text: `${block.info}\n` }];
      return [...caption, { text: block.text, style: "block", language }];
    }
  }
}

export function runsOfBlocks(blocks: readonly Block[]): TextRun[] {
  return blocks.flatMap((block, i) => [
    ...i === 0 ? [] : [{ text: block.followsBlank ? "\n\n" : "\n" }],
    ...runsOfBlock(block),
  ]);
}
