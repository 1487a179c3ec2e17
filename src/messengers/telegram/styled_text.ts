// Styles go beside the text, as entities, and never into it as markup. So no text can break a message or forge a style.

export interface Entity {
  readonly type: "bold" | "italic" | "code" | "pre";
  /** In UTF-16 units, as `length` is. */
  readonly offset: number;
  readonly length: number;
}

export interface StyledText {
  readonly text: string;
  readonly entities: readonly Entity[];
}

/** Telegram drops the entities past a hundred. */
const MOST_ENTITIES = 80;
/** Telegram turns these into a ping or a command to tap, except inside code. */
const LIVE_WORD = /(?<![\w/.:-])(?:@\w+|\/[A-Za-z]\w*(?![\w/]))|tg:\/\/\S+/g;
const FENCE = /^```[^\n`]*\n([^]*?)\n```[ \t]*$/gm;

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

/** Somebody else's words, which must ping nobody. `type` styles all that need not be code. */
export function inert(text: string, type?: Entity["type"], most = 8): StyledText {
  const parts: StyledText[] = [];
  let end = 0;
  for (const { 0: word, index } of text.matchAll(LIVE_WORD)) {
    parts.push(styled(text.slice(end, index), type), styled(word, "code"));
    end = index + word.length;
  }
  const whole = joined([...parts, styled(text.slice(end), type)]);
  return whole.entities.length <= most ? whole : styled(text, "code");
}

/** The same for Markdown, of which only the code fences are converted. */
export function inertMarkdown(text: string): StyledText {
  const parts = text.split(FENCE).map((part, i) =>
    i % 2 === 1 ? styled(part, "pre") : inert(part, undefined, MOST_ENTITIES)
  );
  const whole = joined(parts);
  const fits = whole.entities.length <= MOST_ENTITIES - 10;
  return fits && whole.text.trim() !== "" ? whole : styled(text, "pre");
}

/** For when Telegram refuses the entities. A wide @ then keeps a mention from being one. */
export function unstyled({ text }: StyledText): StyledText {
  return styled(text.replace(/(?<!\w)@(?=\w)/g, "＠"));
}
