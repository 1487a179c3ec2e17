// Words between single `*` or `_`. `*test*` may be a glob and `_build_` a folder, so the marks stay in view unless the
// words around them make a sentence.

import type { Inline } from "./text_wire.ts";

type Piece = string | Extract<Inline, { kind: "emphasis" }>;

/** Plain words between two marks that stand at their edges. */
const MARKED = /(?<![^\s(])([*_])(\p{L}(?:[\p{L}\p{N} ,'’-]{0,200}[\p{L}\p{N}])?)\1(?![^\s,;:!?).]|\.\S)/gu;

// No word of these lists is a command, an operator or a word for which one would search files.
const PRONOUN = "i|you|we|they|it|this|that|these|those";
const AUXILIARY =
  "is|are|was|were|do|does|did|has|have|had|can|cannot|could|will|would|should|must|may|might";
const ADVERB = "not|never|always|only|really|very|actually|still|already|exactly|also|definitely";
/** From the word before the mark on: "is *not", "it's *only", "you *must". */
const STRESS = new RegExp(
  `(?:^|[\\s(])(?:(?:${AUXILIARY}|(?:${PRONOUN})(?:['’]\\w\\w?)?) [*_](?:${ADVERB})|` +
    `(?:${PRONOUN}) [*_](?:${AUXILIARY}))[*_ ]$`,
  "i",
);
const LONGEST_WORD = 12;
/** In a text about patterns, any word may be one. */
const PATTERN_TALK = /\b(?:glob|pattern|wildcard|regex|match|name|folder|director)/i;

function isStress(text: string, { index, 2: words }: RegExpExecArray): boolean {
  const end = index + words!.split(" ", 1)[0]!.length + 2;
  return STRESS.test(text.slice(Math.max(0, index - LONGEST_WORD), end));
}

/** A run of plain text, with its marked words apart. */
export function withEmphasis(text: string): Piece[] {
  const inlines: Piece[] = [];
  const mayBeProse = !PATTERN_TALK.test(text);
  let at = 0;
  for (const match of text.matchAll(MARKED)) {
    const mark = mayBeProse && isStress(text, match) ? "" : match[1]!;
    inlines.push(text.slice(at, match.index), { kind: "emphasis", mark, text: match[2]! });
    at = match.index + match[0].length;
  }
  return [...inlines, text.slice(at)].filter((inline) => inline !== "");
}

/** The same for a place that has no italics. */
export function withoutStressMarks(text: string): string {
  return withEmphasis(text).map((inline) =>
    typeof inline === "string" ? inline : inline.mark + inline.text + inline.mark
  ).join("");
}
