import * as z from "zod/mini";
import { randomHex } from "../../base/text/short_ids.ts";
import type { Post } from "../../store/deliveries.ts";
import { EDIT_IS_IGNORED, onlyTextCounts, REACTION_IS_IGNORED, RecentMessages } from "../messenger.ts";
import { attempt } from "./api.ts";
import type { Chat } from "./chat.ts";
import { remark } from "./content.ts";
import type { DiscordContext } from "./memory.ts";
import { ID, responderFor, USER } from "./shapes.ts";

const PLAIN = 0, REPLY = 19;
const FORWARD = 1;
const OLDEST_SECONDS = 24 * 3600;
const UNREADABLE =
  "hail sees no text in that message. Tap a button on the question, or reply with the @ ping on.";
const TURNED_INTO_FILE =
  "Discord sent that as message.txt, which hail cannot pass on, so nothing of it counts. " +
  "Type an answer takes 4,000 characters, and hail human answer any length.";

const MESSAGE = z.object({
  id: ID,
  channel_id: ID,
  type: z.number(),
  author: USER,
  webhook_id: z.optional(ID),
  content: z.string(),
  timestamp: z.iso.datetime({ offset: true }),
  edited_timestamp: z.nullish(z.string()),
  attachments: z.optional(z.array(z.object({ filename: z.string() }))),
  sticker_items: z.optional(z.array(z.unknown())),
  poll: z.optional(z.unknown()),
  message_reference: z.optional(z.object({ type: z.optional(z.number()), message_id: z.optional(ID) })),
});
type Message = z.infer<typeof MESSAGE>;

const REACTION = z.object({ user_id: ID, channel_id: ID, message_id: ID });

/** Why the message's text is not all that it means, if so. */
function refusalOf(
  { attachments = [], sticker_items, poll, message_reference }: Message,
): string | undefined {
  if (message_reference?.type === FORWARD) return onlyTextCounts("a forwarded message");
  if (attachments.some(({ filename }) => filename === "message.txt")) return TURNED_INTO_FILE;
  if (attachments.length > 0) return onlyTextCounts("a file, a picture or a voice message");
  if (sticker_items?.length) return onlyTextCounts("a sticker");
  return poll ? onlyTextCounts("a poll") : undefined;
}

function isWrittenByPerson({ type, author, webhook_id }: Message): boolean {
  return (type === PLAIN || type === REPLY) && !author.bot && !webhook_id;
}

/**
 * Takes what people write in the questions' chat to the receiver, each message once and in order. The gateway replays
 * nothing to a new session, so the chat's history fills the gap, from the last message that was taken.
 */
export class TypedMessages {
  /** The messages that concerned a question, each with the time of its last edit. */
  readonly #read: RecentMessages;

  constructor(private readonly context: DiscordContext, private readonly chat: Chat) {
    this.#read = new RecentMessages(context.receiver, "read");
  }

  /** Nothing from before the first question in a chat is ever read. */
  beginAt({ chat, message }: Post): void {
    if (!this.#lastTaken(chat)) this.context.memory.remember(`taken/${chat}`, message);
  }

  /** The latest hundred messages, oldest first. None if the bot may not read the history. */
  async recent(signal: AbortSignal): Promise<unknown[]> {
    const chat = this.chat.knownId;
    if (!chat || !this.#lastTaken(chat)) return [];
    const call = { query: { limit: "100" }, expects: z.array(z.unknown()), signal };
    const fetchHistory = (): Promise<unknown[]> =>
      this.context.api.call("GET", `/channels/${chat}/messages`, call);
    return (await attempt(fetchHistory, signal))?.reverse() ?? [];
  }

  /** Hands `event` to the receiver before the first `await`, and then replies with its verdict, if there is one. */
  async take(event: unknown, signal: AbortSignal): Promise<void> {
    const message = MESSAGE.safeParse(event).data;
    if (!message || !isWrittenByPerson(message) || message.channel_id !== this.chat.knownId) return;
    if (BigInt(message.id) <= BigInt(this.#lastTaken(message.channel_id) ?? 0)) return;
    const words = this.#responseTo(message);
    this.context.memory.remember(`taken/${message.channel_id}`, message.id);
    // Only the remark depends on the age, which a wrong clock misjudges.
    if (!words || this.context.clock.now() - Date.parse(message.timestamp) / 1000 > OLDEST_SECONDS) return;
    await this.#remarkOn(message.id, words, signal, `re-${message.id}`);
  }

  /** Discord reports a link's preview as an update too, but without a new time of editing. */
  async takeUpdate(event: unknown, signal: AbortSignal): Promise<void> {
    const { id, edited_timestamp: editedAt } = MESSAGE.safeParse(event).data ?? {};
    if (!id || !editedAt || [undefined, editedAt].includes(this.#read.get(id))) return;
    this.#read.set(id, editedAt);
    await this.#remarkOn(id, EDIT_IS_IGNORED, signal);
  }

  async takeReaction(event: unknown, signal: AbortSignal): Promise<void> {
    const { data } = REACTION.safeParse(event);
    const post = data && { chat: data.channel_id, message: data.message_id };
    if (!post || !this.context.receiver.awaitsAnswerAt(post, data.user_id)) return;
    await this.#remarkOn(post.message, REACTION_IS_IGNORED, signal);
  }

  async #remarkOn(replyTo: string, words: string, signal: AbortSignal, nonce = randomHex(12)): Promise<void> {
    const draft = { nonce, content: remark(words).content, replyTo };
    await attempt(() => this.chat.post(draft, signal), signal);
  }

  #lastTaken(chat: string): string | undefined {
    return this.context.memory.recall(`taken/${chat}`, ID);
  }

  #responseTo(message: Message): string | undefined {
    const sentAt = Date.parse(message.timestamp) / 1000;
    const from = responderFor(message.author);
    const bot = this.context.memory.recall("user", ID);
    const text = message.content.replace(/^\s*<@!?(\d+)>/, (ping, user) => user === bot ? "" : ping).trim();
    const replyTo = message.type === REPLY ? message.message_reference?.message_id : undefined;
    // Discord withholds all of a message's content from a bot that was not pinged.
    const refusal = refusalOf(message) ?? (text ? undefined : UNREADABLE);
    const post = { chat: message.channel_id, message: message.id };
    const verdict = this.context.receiver.read({ ...post, replyTo, text, refusal, sentAt, from });
    if (verdict) this.#read.set(message.id, message.edited_timestamp ?? "");
    return verdict?.words;
  }
}
