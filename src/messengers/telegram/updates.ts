import * as z from "zod/mini";
import type { Post } from "../../store/deliveries.ts";
import type { Responder } from "../messenger.ts";

/** Stands in for every anonymous admin. */
const ANONYMOUS_USER = 1087968824;

const text = z.optional(z.string());
const User = z.object({
  id: z.int(),
  is_bot: z.optional(z.boolean()),
  username: text,
  first_name: text,
  last_name: text,
});
const Chat = z.object({ id: z.int(), type: text, title: text, is_forum: z.optional(z.boolean()) });
const Keyboard = z.object({ inline_keyboard: z.array(z.array(z.object({ callback_data: text }))) });

const Entity = z.object({
  type: z.string(),
  offset: z.int(),
  length: z.int(),
  url: text,
  language: text,
  user: z.optional(z.object({ id: z.int() })),
});
const entities = z.optional(z.array(Entity));

/** Its other fields are kept, since they show what it holds besides text. */
const TelegramMessage = z.looseObject({
  message_id: z.int(),
  date: z.number(),
  chat: Chat,
  from: z.optional(User),
  sender_chat: z.optional(z.unknown()),
  forward_origin: z.optional(z.unknown()),
  text,
  entities,
  caption: text,
  /** The part of the message replied to that the person marked. */
  quote: z.optional(z.object({ text: z.string() })),
  message_thread_id: z.optional(z.int()),
  is_topic_message: z.optional(z.boolean()),
  migrate_to_chat_id: z.optional(z.int()),
  reply_to_message: z.optional(z.object({
    message_id: z.int(),
    from: z.optional(User),
    text,
    entities,
    forum_topic_created: z.optional(z.unknown()),
    reply_markup: z.optional(Keyboard),
  })),
});
const Tap = z.object({
  id: z.string(),
  from: User,
  data: text,
  message: z.optional(z.object({ message_id: z.int(), chat: Chat })),
});
const Reaction = z.object({
  chat: Chat,
  message_id: z.int(),
  user: z.optional(User),
  new_reaction: z.array(z.unknown()),
});
const Update = z.object({
  update_id: z.int(),
  message: z.optional(TelegramMessage),
  edited_message: z.optional(TelegramMessage),
  message_reaction: z.optional(Reaction),
  callback_query: z.optional(Tap),
});

/** `parts` is hail's own: the messages that this one was joined from. */
export type TelegramMessage = z.infer<typeof TelegramMessage> & {
  readonly parts?: readonly z.infer<typeof TelegramMessage>[];
};
export type Update = z.infer<typeof Update>;

/** Undefined if it is not of the shape that hail reads. */
export function readUpdate(raw: unknown): Update | undefined {
  return Update.safeParse(raw).data;
}

export function postOf({ chat, message_id }: { chat: { id: number }; message_id: number }): Post {
  return { chat: String(chat.id), message: String(message_id) };
}

export function responderOf({ id, username, first_name, last_name }: z.infer<typeof User>): Responder {
  const name = username ? `@${username}` : [first_name, last_name].filter(Boolean).join(" ");
  return { userId: String(id), username: name };
}

export function isAnonymous({ from, sender_chat }: TelegramMessage): boolean {
  return sender_chat !== undefined || from?.id === ANONYMOUS_USER;
}

/** Undefined for General. A reply in a group without topics has a thread id too. */
export function topicOf(message: TelegramMessage): number | undefined {
  const { message_thread_id: topic, is_topic_message, reply_to_message: replied } = message;
  return topic !== 1 && (is_topic_message || replied?.forum_topic_created) ? topic : undefined;
}

/** Plain text in a topic arrives as a reply to the message that made the topic, which is no reply. */
export function repliedTo(message: TelegramMessage): TelegramMessage["reply_to_message"] {
  const { reply_to_message: replied } = message;
  return replied?.forum_topic_created || replied?.message_id === topicOf(message) ? undefined : replied;
}
