// What a search takes for a word, and where a text holds one. Nothing that the person types is an operator.

import { clip, splitsCharacter } from "./characters.ts";
import { plainText } from "./plain_text.ts";

/** Scripts that put no space between words, or join endings to them. Each of their characters counts as a word. */
const UNSPACED = String
  .raw`\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u{20000}-\u{3ffff}`;
const NOT_ASCII = /[^\0-\x7f]/gu;
const ACCENTS = /[\u0300-\u036f]/g;
/** The letter before a later part of a name such as `parseCart`. */
const BEFORE_HUMP = /[a-z](?=[A-Z][a-z]{2})/g;
/** The quotes and marks that a sentence puts around a word. */
const SENTENCE_MARKS = /^["'`“‘«]+|(?<!["'`”’».,:;?!。？！])["'`”’».,:;?!。？！]+$/g;
/** How many of a word's places are tried for the passage to show. */
const MOST_PLACES = 20;
const LONGEST_TERM = 24;
/** A shorter term must be a whole word, since it starts too many. */
const SHORTEST_PREFIX = 3;

type Kind = "letter" | "unspaced" | "other";
type WordSpan = readonly [start: number, end: number];

function remembered<T>(work: (character: string) => T): (character: string) => T {
  const known = new Map<string, T>();
  return (character) => known.get(character) ?? known.set(character, work(character)).get(character)!;
}

const kindOf = remembered((character): Kind => {
  if (character < "\x80") return /[a-z\d]/i.test(character) ? "letter" : "other";
  if (new RegExp(`[${UNSPACED}]`, "u").test(character)) return "unspaced";
  return /[\p{L}\p{N}\p{Mc}]/u.test(character) ? "letter" : "other";
});

/** Without case or accent, unless that would change its length. */
const foldedCharacter = remembered((character) => {
  const bare = character.normalize("NFD").replace(ACCENTS, "").normalize("NFC");
  return [bare.toUpperCase().toLowerCase(), bare.toLowerCase()].find((it) =>
    it.length === character.length
  ) ??
    character;
});

/** A text, and its form without case and accents, in which every character keeps its place. */
export class FoldedText {
  readonly folded: string;

  constructor(readonly text: string) {
    this.folded = text.replace(NOT_ASCII, foldedCharacter).toLowerCase();
  }

  /** A message's text, without terminal escapes, and with each accent as a part of its letter. */
  static of(raw: string): FoldedText {
    return new FoldedText(plainText(raw).normalize("NFC").replace(ACCENTS, ""));
  }

  /** Whether a word starts or ends before the character at `at`. */
  #isEdge(at: number): boolean {
    const isLetter = (character?: string): boolean => !!character && kindOf(character) === "letter";
    const [before, after] = [
      [...this.text.slice(Math.max(0, at - 2), at)].at(-1),
      [...this.text.slice(at, at + 2)][0],
    ];
    return !isLetter(before) || !isLetter(after);
  }

  #isHump(at: number): boolean {
    return /^[a-z][A-Z][a-z]{2}/.test(this.text.slice(at - 1, at + 3));
  }

  /** The first `most` places of a folded word. It may be the start of a longer one, or of a part of a name. */
  find({ folded, isPrefix }: SearchWord, most: number): WordSpan[] {
    const spans: WordSpan[] = [];
    for (let at = -1; spans.length < most && (at = this.folded.indexOf(folded, at + 1)) >= 0;) {
      const end = at + folded.length;
      if ((this.#isEdge(at) || this.#isHump(at)) && (isPrefix || this.#isEdge(end))) spans.push([at, end]);
    }
    return spans;
  }

  isWhole([, end]: WordSpan): boolean {
    return this.#isEdge(end);
  }

  /** Its terms, parted by any ASCII character that is neither a letter nor a digit. */
  terms(): string {
    const parts = Array.from(
      this.text.matchAll(BEFORE_HUMP),
      ({ index }) =>
        /^[a-z\d\x80-\uffff]*/.exec(this.folded.slice(index + 1, index + 1 + 2 * LONGEST_TERM))![0],
    );
    return spaced(`${this.folded} ${parts.join(" ")}`);
  }
}

function spaced(folded: string): string {
  return folded.replace(NOT_ASCII, (character) => {
    const kind = kindOf(character);
    return kind === "letter" ? character : kind === "unspaced" ? ` ${character} ` : " ";
  });
}

export interface SearchWord {
  readonly folded: string;
  /** Whether it also counts as the start of a longer word. */
  readonly isPrefix: boolean;
  /** Every text that holds the word has these among its terms. A word such as `=>` has none. */
  readonly terms: readonly { readonly text: string; readonly isPrefix: boolean }[];
}

export function searchWords(typed: string): SearchWord[] {
  const words = FoldedText.of(typed).folded.split(/\s+/).filter(Boolean)
    .map((word) => word.replace(SENTENCE_MARKS, "") || word);
  return [...new Set(words)].map((folded) => {
    const parts = spaced(folded).match(/[a-z\d\x80-\uffff]+/g) ?? [];
    const isPrefix = (parts.at(-1)?.length ?? 0) >= SHORTEST_PREFIX;
    const terms = parts.map((part, i) => ({
      text: [...part].slice(0, LONGEST_TERM).join(""),
      isPrefix: part.length > LONGEST_TERM || (isPrefix && i === parts.length - 1),
    }));
    return { folded, isPrefix, terms };
  });
}

/** `text` in pieces, of which every second is one of the words. */
export function splitAtWords(text: string, words: readonly SearchWord[]): string[] {
  const folded = new FoldedText(text);
  const spans = words.flatMap((word) => folded.find(word, Infinity)).sort((a, b) =>
    a[0] - b[0] || b[1] - a[1]
  );
  const pieces: string[] = [];
  let done = 0;
  for (const [start, end] of spans) {
    if (end <= done) continue;
    pieces.push(text.slice(done, Math.max(done, start)), text.slice(Math.max(done, start), end));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

/** The part of a message that has the most of the words, on one line of at most `length` characters. */
export function bestPassage(raw: string, words: readonly SearchWord[], length: number): string {
  const line = new FoldedText(FoldedText.of(raw).text.replace(/\s+/g, " ").trim());
  const { text } = line;
  const places = words.map((word) => line.find(word, MOST_PLACES));
  const lead = length >> 2;
  const wordsFrom = (from: number): number =>
    places.filter((spans) => spans.some(([start, end]) => start >= from && end < from + length - lead))
      .length;
  const starts = places.flat().map(([at]) => ({ at, count: wordsFrom(at) }));
  const first = starts.sort((a, b) => b.count - a.count || a.at - b.at)[0]?.at ?? 0;
  let start = Math.max(0, Math.min(first - lead, text.length - length + 1));
  if (start <= 1) return clip(text, length);
  const space = text.slice(start - 1, first).indexOf(" ");
  start += space >= 0 ? space : Number(splitsCharacter(text, start));
  return clip(`…${text.slice(start)}`, length);
}
