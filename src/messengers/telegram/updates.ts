import * as z from "zod/mini";
import { now } from "../../journal/journal.ts";
import type { Responder } from "../messenger.ts";
import type { Bot, Memory } from "./bot.ts";

export const POLL_SECONDS = 25;
/** Telegram keeps an update for a day. After a quiet week, ids start again at random, perhaps below an old offset. */
const OFFSET_LIFETIME_SECONDS = 2 * 86_400;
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

const Message = z.object({
  message_id: z.int(),
  date: z.number(),
  chat: Chat,
  from: z.optional(User),
  sender_chat: z.optional(z.unknown()),
  forward_origin: z.optional(z.unknown()),
  text,
  message_thread_id: z.optional(z.int()),
  is_topic_message: z.optional(z.boolean()),
  migrate_to_chat_id: z.optional(z.int()),
  reply_to_message: z.optional(z.object({
    message_id: z.int(),
    from: z.optional(User),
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
const Update = z.object({
  update_id: z.int(),
  message: z.optional(Message),
  callback_query: z.optional(Tap),
});

export type Message = z.infer<typeof Message>;
export type Tap = z.infer<typeof Tap>;
export type Update = z.infer<typeof Update>;

export function responderOf({ id, username, first_name, last_name }: z.infer<typeof User>): Responder {
  return {
    userId: String(id),
    username: username ? `@${username}` : [first_name, last_name].filter(Boolean).join(" "),
  };
}

export function isAnonymous({ from, sender_chat }: Message): boolean {
  return sender_chat !== undefined || from?.id === ANONYMOUS_USER;
}

/** Undefined for General. A reply in a group without topics has a thread id too. */
export function topicOf(
  { message_thread_id: topic, is_topic_message, reply_to_message: replied }: Message,
): number | undefined {
  return topic !== 1 && (is_topic_message || replied?.forum_topic_created) ? topic : undefined;
}

/** Plain text in a topic arrives as a reply to the message that made the topic, which is no reply. */
export function repliedTo(message: Message): Message["reply_to_message"] {
  const { reply_to_message: replied } = message;
  return replied?.forum_topic_created || replied?.message_id === topicOf(message) ? undefined : replied;
}

/** Waits for updates, and gives each to `take`. One is confirmed only after it has been taken. Returns their number. */
export async function pollOnce(
  bot: Bot,
  memory: Memory,
  take: (update: Update) => void | Promise<void>,
  signal: AbortSignal,
  timeout = POLL_SECONDS,
): Promise<number> {
  const key = `offset:${bot.id}`;
  const [stored, storedAt = 0] = memory.recall(key)?.split(" ").map(Number) ?? [];
  const offset = now() - storedAt < OFFSET_LIFETIME_SECONDS ? stored : undefined;
  // Left out, the list would be whatever another program last asked for.
  const request = { offset, timeout, allowed_updates: ["message", "callback_query"] } as const;
  const updates = await bot.call((api, signal) => api.getUpdates(request, signal), signal, timeout + 15);
  for (const raw of updates) {
    const { data } = Update.safeParse(raw);
    if (data) await take(data);
    memory.remember(key, `${raw.update_id + 1} ${now()}`);
  }
  return updates.length;
}
