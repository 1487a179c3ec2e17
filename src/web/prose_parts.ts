// An agent's Markdown as the parts that the page draws.

import { splitsCharacter } from "../base/text/characters.ts";
import { isWebAddress, lexSpans, type Span, withAddresses } from "../base/text/markdown.ts";
import { type Block, lexBlocks } from "../base/text/markdown_blocks.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { Inline, Part, PartsPatch } from "./text_wire.ts";

function inlineOf(span: Span): Inline {
  if (span.kind === "text") return span.raw;
  if (span.kind === "code") return { kind: "code", text: span.text };
  if (span.kind === "strong") return { kind: "strong", inlines: inlinesOf(span.spans) };
  const { spans, target } = span;
  const isOwnLabel = spans.map(({ raw }) => raw).join("") === target;
  return {
    kind: "link",
    target,
    isAddress: isWebAddress(target),
    inlines: isOwnLabel ? [] : spans.map(inlineOf),
  };
}

/** Texts that follow each other become one, so that the page makes few nodes. */
function inlinesOf(spans: readonly Span[]): Inline[] {
  return withAddresses(spans).map(inlineOf);
}

function partOf(block: Block): Part {
  switch (block.kind) {
    case "paragraph":
    case "heading":
      return { kind: block.kind, inlines: inlinesOf(block.spans) };
    case "item":
      return { kind: "item", depth: block.depth, marker: block.marker, inlines: inlinesOf(block.spans) };
    case "quote":
      return { kind: "quote", parts: block.blocks.map(partOf) };
    case "table":
      return {
        kind: "table",
        alignments: block.alignments,
        rows: block.rows.map((cells) => cells.map(inlinesOf)),
      };
    case "code":
      return { kind: "code", label: block.info, text: block.text };
    case "rule":
      return { kind: "rule" };
  }
}

/** For `partsView` of the page. */
export function proseParts(markdown: string): Part[] {
  return lexBlocks(plainText(markdown)).map(partOf);
}

/** A reply that is streaming, for `growingParts` of one page. A patch is about as long as what was added. */
export class ProseDraft {
  #markdown?: string;
  #sent = "";
  #spans = new Map<string, readonly Span[]>();

  /** What brings the page from the last text to this one. Undefined if they are the same. */
  patchTo(markdown: string): PartsPatch | undefined {
    if (markdown === this.#markdown) return undefined;
    this.#markdown = markdown;
    const [known, spans] = [this.#spans, new Map<string, readonly Span[]>()];
    const blocks = lexBlocks(plainText(markdown), (line) => {
      spans.set(line, known.get(line) ?? lexSpans(line));
      return spans.get(line)!;
    });
    const json = blocks.map((block) => JSON.stringify(partOf(block))).join("\n");
    let keep = 0;
    while (keep < json.length && json.charCodeAt(keep) === this.#sent.charCodeAt(keep)) keep++;
    if (splitsCharacter(json, keep)) keep--;
    [this.#sent, this.#spans] = [json, spans];
    return { keep, text: json.slice(keep) };
  }
}
