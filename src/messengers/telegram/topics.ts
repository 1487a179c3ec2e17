import { headOf } from "../../base/text/split_text.ts";
import { MessengerError, type Send } from "../messenger.ts";
import type { Bot } from "./bot.ts";
import { type Place, sendFile, sendText } from "./sending.ts";
import { inert, inertMarkdown, joined, styled, type StyledText } from "./styled_text.ts";

/** Leaves room for the heading in a message's 4096 units. */
const PART_UNITS = 3800;
/** A longer text would use up the group's rate limit, and goes as a file. */
const MOST_PARTS = 3;

/** The new topic's id, or undefined if this chat lets the bot make none. */
export async function createTopic(
  bot: Bot,
  chat: string,
  name: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  try {
    const made = await bot.inChat("createForumTopic", { chat_id: chat, name: headOf(name, 128) }, signal);
    return made.message_thread_id;
  } catch (error) {
    if (!(error instanceof MessengerError && ["refused", "uncertain"].includes(error.kind))) throw error;
  }
}

/** The sends that carry one mirror post whole. */
export function postSends(bot: Bot, place: Place, heading: string, text: string): Send[] {
  const message = (title: string, part: StyledText, note = ""): Send => {
    const content = joined([inert(title, "bold"), part, styled(note, "italic")], "\n");
    return (signal) => sendText(bot, place, content, signal);
  };
  const start = headOf(text, PART_UNITS * MOST_PARTS);
  const parts = inertMarkdown(start, PART_UNITS);
  if (start === text && parts.length <= 1) return [message(heading, parts[0] ?? styled(""))];
  if (start === text && parts.length <= MOST_PARTS) {
    return parts.map((part, i) => message(`${heading} (${i + 1}/${parts.length})`, part));
  }
  const file = { bytes: new TextEncoder().encode(text), filename: "message.md", isImage: false };
  return [
    message(heading, parts[0]!, "… The whole text follows as a file."),
    (signal) => sendFile(bot, place, file, signal),
  ];
}
