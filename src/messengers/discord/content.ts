import { MASKED_REMARK, type OutgoingMessage } from "../messenger.ts";
import { needsChoiceList, numbered } from "./controls.ts";
import { cleaned, escaped, fitted, inertLine, inertMarkdown, literal, oneLine, quoted } from "./markup.ts";

const LONGEST_CONTENT = 2000;
const ROOM_FOR_SENDER = 200;
const ROOM_FOR_TITLE = 500;
/** Left free in a question, so that settling it takes nothing away. */
const ROOM_FOR_OUTCOME = 400;

/** Every write carries this. An edit without it would allow all pings again. */
export const NO_PINGS = { parse: [], replied_user: false } as const;

interface MessageContent {
  readonly text: string;
  /** The whole text, as a file, if Discord's message cannot hold it. */
  readonly overflow?: { readonly name: string; readonly text: string };
}

function nounFor(outgoing: OutgoingMessage): string {
  return outgoing.isQuestion ? "Question" : "Notice";
}

function contentOf(outgoing: OutgoingMessage): MessageContent {
  const list = needsChoiceList(outgoing) ? outgoing.choices.map(numbered).join("\n") : "";
  const paragraphs = (...texts: string[]): string => texts.filter((text) => text.trim()).join("\n\n");
  const name = `${nounFor(outgoing).toLowerCase()}-${outgoing.id}.md`;
  const pointer = `-# The whole text is in ${name}.`;

  const sender = fitted(oneLine(outgoing.from), ROOM_FOR_SENDER, literal).markup;
  const heading = `**${nounFor(outgoing)}** \`${outgoing.id}\``;
  const inBold = (text: string): string => text && quoted(`**${escaped(text)}**`);
  const title = fitted(oneLine(outgoing.title), ROOM_FOR_TITLE, inBold);
  const masking = outgoing.isMasked && `-# ${MASKED_REMARK}`;
  const top = [heading, masking, sender && quoted(`-# ${sender}`), title.markup].filter(Boolean).join("\n");

  const room = LONGEST_CONTENT - top.length - pointer.length - 2 -
    (outgoing.isQuestion ? ROOM_FOR_OUTCOME : 0);
  const source = cleaned(paragraphs(outgoing.body, list)).replace(/^\n+/, "").trimEnd();
  const render = outgoing.isVerbatim ? literal : inertMarkdown;
  const body = fitted(source, room, (text) => text && quoted(render(text)));

  const text = [top, body.markup].filter(Boolean).join("\n");
  if (title.isWhole && body.isWhole) return { text };
  const whole = paragraphs(outgoing.title && `# ${outgoing.title}`, outgoing.body, list);
  return { text: `${text}\n${pointer}`, overflow: { name, text: whole } };
}

/** The link stands where the outcome will. Its brackets keep Discord from fetching a preview. */
export function openContentOf(outgoing: OutgoingMessage): MessageContent {
  const content = contentOf(outgoing);
  const link = outgoing.link ? `\n-# Also on your page: <${outgoing.link}>` : "";
  return { ...content, text: content.text + link };
}

export function settledContentOf(outgoing: OutgoingMessage, outcome: string): string {
  const top = `${contentOf(outgoing).text}\n**Closed.** `;
  return top + fitted(oneLine(outcome), LONGEST_CONTENT - top.length, literal).markup;
}

export function attachmentCaption(outgoing: OutgoingMessage, index: number): string {
  const noun = nounFor(outgoing).toLowerCase();
  return `-# File ${index + 1} of ${outgoing.attachments.length} for ${noun} \`${outgoing.id}\``;
}

/** hail's words to the person, which may quote a name or an answer. */
export function remark(words: string): { readonly content: string; readonly allowed_mentions: object } {
  return { content: fitted(oneLine(words), LONGEST_CONTENT, inertLine).markup, allowed_mentions: NO_PINGS };
}
