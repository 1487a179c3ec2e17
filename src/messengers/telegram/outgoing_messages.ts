import { clip } from "../../base/text/characters.ts";
import { headOf } from "../../base/text/split_text.ts";
import { MASKED_REMARK, type OutgoingMessage, type Reaction } from "../messenger.ts";
import type { Button } from "./sending.ts";
import { inert, inertMarkdown, inertVerbatim, joined, styled, type StyledText } from "./styled_text.ts";

/** Of a message's 4096 units, this leaves room for the title, the sender and the outcome, even in emoji. */
const BODY_UNITS = 2200;
const OUTCOME_CHARACTERS = 300;
/** A phone cuts the labels of a row that holds more. */
const ROW_CHARACTERS = 30;
const ROW_BUTTONS = 3;

export function isTooLong({ body }: OutgoingMessage): boolean {
  return body.length > BODY_UNITS;
}

export function longBodyName({ id }: OutgoingMessage): string {
  return `question-${id}.md`;
}

function instructions({ isQuestion, allowsText, choices }: OutgoingMessage): string {
  if (!isQuestion || !allowsText) return "";
  return choices.length > 0 ? "Tap a choice, or reply to this message." : "Reply to this message to answer.";
}

/** The text of a question or notice: open, or closed with `outcome`. */
export function outgoingText(outgoing: OutgoingMessage, outcome?: string): StyledText {
  const { id, title, body, from, isQuestion, link } = outgoing;
  const shown = headOf(body, BODY_UNITS);
  return joined([
    joined([styled(isQuestion ? "❓ " : "🔔 "), inert(from), styled(" · "), styled(id, "code")]),
    inert(title, "bold"),
    ...outgoing.isVerbatim ? [inertVerbatim(shown)] : inertMarkdown(shown, BODY_UNITS),
    styled(isTooLong(outgoing) ? `… The whole text is in ${longBodyName(outgoing)}, above.` : "", "italic"),
    styled(outgoing.isMasked ? MASKED_REMARK : "", "italic"),
    outcome === undefined
      ? styled(instructions(outgoing), "italic")
      : inert(clip(outcome, OUTCOME_CHARACTERS), "bold"),
    styled(link && outcome === undefined ? `Also on your page: ${link}` : ""),
  ], "\n\n");
}

/** Goes ahead of a question in a group where the bot sees only replies. */
export function replyPromptText({ id, title }: OutgoingMessage): StyledText {
  return joined([
    inert(title || id, "bold"),
    styled("In this group hail sees only replies. To type an answer, reply to this message or to the next."),
  ], "\n");
}

/** A button names its question, and its choice by number, since its data may have only 64 bytes. */
export function buttonsFor({ id, choices, declineLabel = "Decline" }: OutgoingMessage): Button[][] {
  const rows: Button[][] = [];
  for (const [i, { label, style }] of choices.entries()) {
    const button = { text: label, callback_data: `q:${id}:${i}`, style };
    const row = [...rows.at(-1) ?? [], button];
    const fits = row.length <= ROW_BUTTONS &&
      row.every(({ text }) => text.length <= ROW_CHARACTERS / row.length);
    if (rows.length > 0 && fits) rows.at(-1)!.push(button);
    else rows.push([button]);
  }
  return [...rows, [{ text: declineLabel, callback_data: `q:${id}:no` }]];
}

export function readButton(data: string | undefined): { question: string; reaction: Reaction } | undefined {
  const [, question, choice] = /^q:([0-9a-f]{12}):(\d{1,2}|no)$/.exec(data ?? "") ?? [];
  if (question === undefined) return undefined;
  return { question, reaction: choice === "no" ? { declines: true } : { choice: Number(choice) } };
}
