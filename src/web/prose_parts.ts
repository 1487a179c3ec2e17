// An agent's Markdown as the parts that the page draws.

import { splitsCharacter } from "../base/text/characters.ts";
import { isWebAddress, lexSpans, type Span, withAddresses } from "../base/text/markdown.ts";
import { type Block, lexBlocks } from "../base/text/markdown_blocks.ts";
import { plainText } from "../base/text/plain_text.ts";
import { runsOfBlocks } from "../messengers/markdown_runs.ts";
import type { Inline, Part, PartsPatch } from "./text_wire.ts";

/** Plain words between two marks that stand at their edges. */
const EMPHASIS = /(?<![^\s(])([*_])(\p{L}(?:[\p{L}\p{N} ,'’-]{0,200}[\p{L}\p{N}])?)\1(?![^\s,;:!?).]|\.\S)/u;
const BULLETS = ["•", "◦"];
const CHECKBOX = /^\[([ x])\] /;
const GIST_UNITS = 2000;

function withEmphasis(text: string): Inline[] {
  return text.split(EMPHASIS).flatMap((piece, i, pieces): Inline | [] => {
    if (i % 3 === 1) return { kind: "emphasis", mark: piece, text: pieces[i + 1]! };
    return i % 3 === 0 && piece !== "" ? piece : [];
  });
}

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
  return withAddresses(spans).flatMap((span) =>
    span.kind === "text" ? withEmphasis(span.raw) : inlineOf(span)
  );
}

function itemPart({ depth, marker, spans }: Block & { kind: "item" }, keepsSigns: boolean): Part {
  const inlines = inlinesOf(spans);
  if (keepsSigns || !/^[-*]$/.test(marker)) return { kind: "item", depth, marker, inlines };
  const [first, ...others] = inlines;
  const box = typeof first === "string" && CHECKBOX.exec(first);
  if (!box) return { kind: "item", depth, marker: BULLETS[depth % 2]!, inlines };
  const rest = [first.slice(box[0].length), ...others];
  return { kind: "item", depth, marker: box[1] === "x" ? "☑" : "☐", inlines: rest };
}

function partsOf(blocks: readonly Block[]): Part[] {
  // Beside lines with a plus, a minus may be that of a diff.
  const keepsSigns = blocks.some((block) => block.kind === "item" && block.marker === "+");
  return blocks.map((block) => partOf(block, keepsSigns));
}

function partOf(block: Block, keepsSigns: boolean): Part {
  switch (block.kind) {
    case "paragraph":
    case "heading":
      return { kind: block.kind, inlines: inlinesOf(block.spans) };
    case "item":
      return itemPart(block, keepsSigns);
    case "quote":
      return { kind: "quote", parts: partsOf(block.blocks) };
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
  return partsOf(lexBlocks(plainText(markdown)));
}

/** The start of a text without its markup, for a row of a list. */
export function gistOf(markdown: string): string {
  return runsOfBlocks(lexBlocks(plainText(markdown.slice(0, GIST_UNITS)))).map(({ text }) => text).join("");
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
    const json = partsOf(blocks).map((part) => JSON.stringify(part)).join("\n");
    let keep = 0;
    while (keep < json.length && json.charCodeAt(keep) === this.#sent.charCodeAt(keep)) keep++;
    if (splitsCharacter(json, keep)) keep--;
    [this.#sent, this.#spans] = [json, spans];
    return { keep, text: json.slice(keep) };
  }
}
