import { MASKED_REMARK, type OutgoingMessage } from "../messenger.ts";
import { needsChoiceList, numbered } from "./controls.ts";
import { cleaned, escaped, fitted, literal, oneLine, quoted } from "./markup.ts";

const LONGEST_CONTENT = 2000;
const ROOM_FOR_SENDER = 200;
const ROOM_FOR_TITLE = 500;
/** Left free in a question, so that settling it takes nothing away. */
const ROOM_FOR_OUTCOME = 400;

/** Every write carries this. An edit without it would allow all pings again. */
export const NO_PINGS = { parse: [], replied_user: false } as const;

export interface Content {
  readonly text: string;
  /** All of the letter, if the message cannot hold it. */
  readonly overflow?: { readonly name: string; readonly text: string };
}

function nounFor(letter: OutgoingMessage): string {
  return letter.isQuestion ? "Question" : "Notice";
}

function contentOf(letter: OutgoingMessage): Content {
  const list = needsChoiceList(letter) ? letter.choices.map(numbered).join("\n") : "";
  const paragraphs = (...texts: string[]): string => texts.filter((text) => text.trim()).join("\n\n");
  const name = `${nounFor(letter).toLowerCase()}-${letter.id}.md`;
  const pointer = `-# The whole text is in ${name}.`;

  const sender = fitted(oneLine(letter.from), ROOM_FOR_SENDER, literal).markup;
  const heading = `**${nounFor(letter)}** \`${letter.id}\``;
  const title = fitted(
    oneLine(letter.title),
    ROOM_FOR_TITLE,
    (text) => text && quoted(`**${escaped(text)}**`),
  );
  const top = [
    heading,
    letter.isMasked && `-# ${MASKED_REMARK}`,
    sender && quoted(`-# ${sender}`),
    title.markup,
  ].filter(Boolean).join("\n");

  const room = LONGEST_CONTENT - top.length - pointer.length - 2 - (letter.isQuestion ? ROOM_FOR_OUTCOME : 0);
  const source = cleaned(paragraphs(letter.body, list)).replace(/^\n+/, "").trimEnd();
  const body = fitted(source, room, (text) => text && quoted(literal(text)));

  const text = [top, body.markup].filter(Boolean).join("\n");
  if (title.isWhole && body.isWhole) return { text };
  const whole = paragraphs(letter.title && `# ${letter.title}`, letter.body, list);
  return { text: `${text}\n${pointer}`, overflow: { name, text: whole } };
}

/** The link stands where the outcome will. Its brackets keep Discord from fetching a preview. */
export function openContentOf(letter: OutgoingMessage): Content {
  const content = contentOf(letter);
  return letter.link
    ? { ...content, text: `${content.text}\n-# Also on your page: <${letter.link}>` }
    : content;
}

export function settledContentOf(letter: OutgoingMessage, outcome: string): string {
  const top = `${contentOf(letter).text}\n**Closed.** `;
  return top + fitted(oneLine(outcome), LONGEST_CONTENT - top.length, literal).markup;
}

export function attachmentCaption(letter: OutgoingMessage, index: number): string {
  const noun = nounFor(letter).toLowerCase();
  return `-# File ${index + 1} of ${letter.attachments.length} for ${noun} \`${letter.id}\``;
}

/** hail's words to the person, which may quote a name or an answer. */
export function remark(words: string): { readonly content: string; readonly allowed_mentions: object } {
  return { content: fitted(oneLine(words), LONGEST_CONTENT, literal).markup, allowed_mentions: NO_PINGS };
}
