// What a person's message means. Telegram takes the markup out of its text, and sends it beside the text.

import type { TelegramMessage } from "./updates.ts";

type Entity = NonNullable<TelegramMessage["entities"]>[number];

/** As they are typed in Telegram, so that `__init__.py` comes back as it was written. */
const MARKS: Readonly<Record<string, readonly [string, string]>> = {
  bold: ["**", "**"],
  italic: ["__", "__"],
  strikethrough: ["~~", "~~"],
  spoiler: ["||", "||"],
  underline: ["<u>", "</u>"],
};
/** Around all of a message, as around a pasted password, these add nothing to its meaning. */
const ONLY_A_LOOK = ["code", "spoiler"];

/** By the field of a message that holds it. An animation is also a document, and a venue a location. */
const NOT_TEXT = {
  voice: "a voice message",
  video_note: "a video message",
  sticker: "a sticker",
  animation: "an animation",
  photo: "a photo",
  video: "a video",
  audio: "a sound file",
  document: "a file",
  location: "a location",
  contact: "a contact",
  poll: "a poll",
  checklist: "a checklist",
  dice: "a die",
  story: "a story",
  game: "a game",
  paid_media: "paid media",
  forward_origin: "a forwarded message",
} as const;

export function quoted(text: string): string {
  return `> ${text.replaceAll("\n", "\n> ")}`;
}

function backticksAround(code: string, atLeast: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(atLeast, longest + 1));
}

function marked(inner: string, { type, url, user, language = "" }: Entity): string {
  if (type === "text_link") return `[${inner}](${url})`;
  if (type === "text_mention") return `[${inner}](tg://user?id=${user?.id})`;
  if (type.endsWith("blockquote")) return quoted(inner);
  if (type === "pre") {
    const fence = backticksAround(inner, 3);
    return `${fence}${language}\n${inner.replace(/\n$/, "")}\n${fence}`;
  }
  const ticks = backticksAround(inner, 1);
  const space = ticks.length > 1 ? " " : "";
  const [before, after] = type === "code" ? [ticks + space, space + ticks] : MARKS[type] ?? ["", ""];
  return before + inner + after;
}

/** `text` with its entities as Markdown. Telegram's entities nest, and never cross. */
export function withMarkup(text: string, entities: readonly Entity[] = []): string {
  const waiting = entities
    .filter(({ type, length }) => length < text.length || !ONLY_A_LOOK.includes(type))
    .sort((a, b) => a.offset - b.offset || b.length - a.length);
  function render(from: number, to: number): string {
    let result = "";
    while (waiting[0] && waiting[0].offset < to) {
      const entity = waiting.shift()!;
      const start = Math.max(from, entity.offset);
      const end = Math.max(start, Math.min(to, entity.offset + entity.length));
      const isBlock = entity.type === "pre" || entity.type.endsWith("blockquote");
      result += text.slice(from, start);
      if (isBlock && /[^\n]$/.test(result.slice(-1))) result += "\n";
      result += marked(render(start, end), entity);
      if (isBlock && end < to && text[end] !== "\n") result += "\n";
      from = end;
    }
    return result + text.slice(from, to);
  }
  return render(0, text.length);
}

/** What the message holds that hail cannot pass on, as in "a photo". */
export function unreadablePart(message: TelegramMessage): string | undefined {
  const part = Object.entries(NOT_TEXT).find(([field]) => field in message)?.[1];
  return part ?? (message.external_reply && !message.quote ? "a reply to another chat" : undefined);
}
