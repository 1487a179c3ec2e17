// Styles go beside the text, as entities, and never into it as markup. So no text can break a message or forge a style.

import { lexSpans, type Span } from "../../base/text/markdown.ts";
import { lexBlocks } from "../../base/text/markdown_blocks.ts";
import { splitText } from "../../base/text/split_text.ts";
import { runsOfBlocks, type TextRun } from "../markdown_runs.ts";

export interface Entity {
  readonly type: "bold" | "italic" | "code" | "pre" | "blockquote";
  readonly language?: string;
  /** In UTF-16 units, as `length` is. */
  readonly offset: number;
  readonly length: number;
}

export interface StyledText {
  readonly text: string;
  readonly entities: readonly Entity[];
}

/** Telegram drops the entities past a hundred, and the rest of a message needs some. */
const MOST_ENTITIES = 70;
/** Telegram turns the group into a ping or a command to tap, except inside code or a web address. */
const LIVE_WORD =
  /(?<![\w@])https?:\/\/[a-z\d-]+\.[a-z]{2,}[\w.-]*\/[\w/@.-]*|((?<!\w)@\w+|(?<![\w/.:-])\/[A-Za-z]\w*(?![\w/])|tg:\/\/\S+)/g;
const ENTITY_TYPES = { bold: "bold", code: "code", block: "pre", address: undefined } as const;

export function styled(text: string, type?: Entity["type"]): StyledText {
  return { text, entities: type && text !== "" ? [{ type, offset: 0, length: text.length }] : [] };
}

export function joined(parts: readonly StyledText[], gap = ""): StyledText {
  let text = "";
  const entities: Entity[] = [];
  for (const part of parts.filter((at) => at.text !== "")) {
    if (text !== "") text += gap;
    entities.push(...part.entities.map((entity) => ({ ...entity, offset: entity.offset + text.length })));
    text += part.text;
  }
  return { text, entities };
}

type Look = Pick<Entity, "type" | "language"> | undefined;

const CODE: Look = { type: "code" };
const QUOTED: Look = { type: "blockquote" };

/** One entity for each stretch of units that have the same look. */
function entitiesOf(looks: readonly Look[]): Entity[] {
  const entities: Entity[] = [];
  for (let offset = 0, end = 1; offset < looks.length; end++) {
    const look = looks[offset];
    if (end < looks.length && looks[end] === look) continue;
    if (look) entities.push({ ...look, offset, length: end - offset });
    offset = end;
  }
  return entities;
}

/** `looks` has one for each unit of `text`. Live words are sought in the whole, since one can span several looks. */
function withLiveWordsAsCode(text: string, looks: Look[]): Entity[] {
  for (const { 1: word = "", index } of text.matchAll(LIVE_WORD)) {
    for (let at = index; at < index + word.length; at++) {
      if (looks[at]?.type !== "pre" && looks[at]?.type !== "code") looks[at] = CODE;
    }
  }
  return entitiesOf(looks);
}

/** Somebody else's words, which must ping nobody. `type` styles all that need not be code. */
export function inert(text: string, type?: Entity["type"], most = 8): StyledText {
  const entities = withLiveWordsAsCode(text, Array(text.length).fill(type && { type }));
  return entities.length <= most ? { text, entities } : styled(text, "code");
}

/** The same for a long text of which every character counts. */
export function inertVerbatim(text: string): StyledText {
  return inert(text, undefined, MOST_ENTITIES);
}

function partsOfRuns(runs: readonly TextRun[], units: number): StyledText[] {
  const looks = runs.flatMap(({ text, style, language }): Look[] => {
    const type = style && ENTITY_TYPES[style];
    return Array(text.length).fill(type && { type, ...language && { language } });
  });
  const quotes = runs.flatMap(({ text, isQuoted }): Look[] =>
    Array(text.length).fill(isQuoted ? QUOTED : undefined)
  );
  let end = 0;
  return splitText(runs.map(({ text }) => text).join(""), units).map((text) => {
    const start = end;
    end += text.length;
    const entities = [
      ...entitiesOf(quotes.slice(start, end)),
      ...withLiveWordsAsCode(text, looks.slice(start, end)),
    ];
    return { text, entities };
  });
}

/**
 * The same for Markdown, in parts of at most `units`. It is read before it is split, so that code stays code. With
 * too many styles, the marks within lines stay as they were written, and failing that, all of it does.
 */
export function inertMarkdown(markdown: string, units: number): StyledText[] {
  const sources = splitText(markdown, units);
  for (const spansOf of [lexSpans, (raw: string): Span[] => [{ kind: "text", raw }]]) {
    const parts = partsOfRuns(runsOfBlocks(lexBlocks(markdown, spansOf)), units);
    const fits = parts.length <= sources.length &&
      parts.every(({ entities }) => entities.length <= MOST_ENTITIES);
    if (fits && parts.some(({ text }) => text.trim() !== "")) return parts;
  }
  return sources.map((source) => styled(source, "pre"));
}

/** For when Telegram refuses the entities. A wide @ then keeps a mention from being one. */
export function unstyled({ text }: StyledText): StyledText {
  return styled(text.replace(/(?<!\w)@(?=\w)/g, "＠"));
}
