import { InputFile } from "grammy/web";
import type { Post } from "../../store/deliveries.ts";
import { type Bot, says } from "./bot.ts";
import { type StyledText, unstyled } from "./styled_text.ts";

const UPLOAD_SECONDS = 50;
const BAD_ENTITIES = /can't parse entities|entit(?:y|ies)[_ ]/i;

export interface Button {
  readonly text: string;
  readonly callback_data: string;
  readonly style?: "primary" | "danger";
}

export interface Place {
  readonly chat: string;
  /** Absent for General, which Telegram refuses by its id. */
  readonly topic?: number;
}

type TextFields = { text: string; entities: StyledText["entities"][number][]; link_preview_options: object };
type Destination = { chat_id: string; message_thread_id?: number };
type Sender = (to: Destination) => Promise<{ message_id: number; chat: { id: number } }>;

/** Reopens a topic that somebody has closed, and sends again. */
async function post(bot: Bot, { chat, topic }: Place, send: Sender, signal: AbortSignal): Promise<Post> {
  const to = { chat_id: chat, message_thread_id: topic };
  const sent = await send(to).catch(async (error) => {
    if (!says(error, /TOPIC_CLOSED/)) throw error;
    const reopen = topic === undefined ? "reopenGeneralForumTopic" : "reopenForumTopic";
    // Whatever came of this, the second send tells whether the topic is open.
    await bot.inChat(reopen, to, signal).catch(() => {});
    return await send(to);
  });
  // A channel may be configured by its name, but its updates come with its id.
  if (chat.startsWith("@")) bot.noteMove(chat, String(sent.chat.id));
  return { chat: String(sent.chat.id), message: String(sent.message_id) };
}

/** Tries `write` with the styles, and once more without if Telegram refuses them. */
function withStyles<T>(content: StyledText, write: (fields: TextFields) => Promise<T>): Promise<T> {
  const attempt = ({ text, entities }: StyledText): Promise<T> =>
    write({ text, entities: [...entities], link_preview_options: { is_disabled: true } });
  return attempt(content).catch((error) =>
    says(error, BAD_ENTITIES) ? attempt(unstyled(content)) : Promise.reject(error)
  );
}

export function sendText(
  bot: Bot,
  place: Place,
  content: StyledText,
  signal: AbortSignal,
  { buttons, replyTo, opensReply }: { buttons?: Button[][]; replyTo?: number; opensReply?: boolean } = {},
): Promise<Post> {
  const extras = {
    reply_markup: opensReply ? { force_reply: true as const } : buttons && { inline_keyboard: buttons },
    reply_parameters: replyTo === undefined
      ? undefined
      : { message_id: replyTo, allow_sending_without_reply: true },
  };
  return withStyles(content, (fields) => {
    const message = { ...fields, ...extras };
    return post(bot, place, (to) => bot.inChat("sendMessage", { ...to, ...message }, signal), signal);
  });
}

/** Replaces a message's text, and takes its buttons off. */
export async function replaceText(
  bot: Bot,
  post: Post,
  text: StyledText,
  signal: AbortSignal,
): Promise<void> {
  const rest = {
    chat_id: post.chat,
    message_id: Number(post.message),
    reply_markup: { inline_keyboard: [] },
  };
  const edit = (fields: TextFields): Promise<unknown> =>
    bot.inChat("editMessageText", { ...fields, ...rest }, signal);
  await withStyles(text, edit).catch((error) =>
    says(error, /message is not modified/) || Promise.reject(error)
  );
}

export async function sendFile(
  bot: Bot,
  place: Place,
  { bytes, filename, isImage }: { bytes: Uint8Array; filename: string; isImage: boolean },
  signal: AbortSignal,
): Promise<Post> {
  // grammY writes the name into a header without quotes.
  const file = (): InputFile => new InputFile(bytes, filename.replace(/[\s;"\\]/g, "_"));
  const asPhoto: Sender = (to) => bot.inChat("sendPhoto", { ...to, photo: file() }, signal, UPLOAD_SECONDS);
  const asFile: Sender = (to) =>
    bot.inChat("sendDocument", { ...to, document: file() }, signal, UPLOAD_SECONDS);
  try {
    if (isImage) return await post(bot, place, asPhoto, signal);
  } catch (error) {
    if (!says(error, /PHOTO_|IMAGE_|too big for a photo|wrong (?:type|file)/i)) throw error;
  }
  return await post(bot, place, asFile, signal);
}
