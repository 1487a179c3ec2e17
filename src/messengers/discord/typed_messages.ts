import * as z from "zod/mini";
import type { Desk, Post } from "../messenger.ts";
import { type Api, attempt } from "./api.ts";
import type { Chat } from "./chat.ts";
import { remark } from "./content.ts";
import { parseControlId } from "./controls.ts";
import type { Memory } from "./memory.ts";
import { ID, responderFor, USER } from "./shapes.ts";

const PLAIN = 0, REPLY = 19;
const OLDEST_SECONDS = 24 * 3600;
const UNREADABLE =
  "hail sees no text in that message. Tap a button on the question, or reply with the @ ping on.";

const ROW = z.object({ components: z.optional(z.array(z.object({ custom_id: z.optional(z.string()) }))) });
const MESSAGE = z.object({
  id: ID,
  channel_id: ID,
  type: z.number(),
  author: USER,
  webhook_id: z.optional(ID),
  content: z.string(),
  timestamp: z.iso.datetime({ offset: true }),
  message_reference: z.optional(z.object({ message_id: z.optional(ID) })),
  referenced_message: z.nullish(z.object({ components: z.optional(z.array(ROW)) })),
});
type Message = z.infer<typeof MESSAGE>;

function isWrittenByPerson({ type, author, webhook_id }: Message): boolean {
  return (type === PLAIN || type === REPLY) && !author.bot && !webhook_id;
}

/**
 * Takes what people write in the questions' chat to the desk, each message once and in order. The gateway replays
 * nothing to a new session, so the chat's history fills the gap, from the last message that was taken.
 */
export class TypedMessages {
  readonly #desk: Desk;
  readonly #api: Api;
  readonly #chat: Chat;
  readonly #memory: Memory;

  constructor(desk: Desk, api: Api, chat: Chat, memory: Memory) {
    this.#desk = desk;
    this.#api = api;
    this.#chat = chat;
    this.#memory = memory;
  }

  /** Nothing from before the first question in a chat is ever read. */
  beginAt({ chat, message }: Post): void {
    if (!this.#lastTaken(chat)) this.#memory.remember(`taken/${chat}`, message);
  }

  /** The latest hundred messages, oldest first. None if the bot may not read the history. */
  async recent(signal: AbortSignal): Promise<unknown[]> {
    const chat = this.#chat.knownId;
    if (!chat || !this.#lastTaken(chat)) return [];
    const call = { query: { limit: "100" }, expects: z.array(z.unknown()), signal };
    const history = await attempt(() => this.#api.call("GET", `/channels/${chat}/messages`, call), signal);
    return history?.reverse() ?? [];
  }

  /** Takes `event` to the desk before it first waits, and then replies if the desk has something to say. */
  async take(event: unknown, signal: AbortSignal): Promise<void> {
    const message = MESSAGE.safeParse(event).data;
    if (!message || !isWrittenByPerson(message) || message.channel_id !== this.#chat.knownId) return;
    if (BigInt(message.id) <= BigInt(this.#lastTaken(message.channel_id) ?? 0)) return;
    const words = this.#responseTo(message);
    this.#memory.remember(`taken/${message.channel_id}`, message.id);
    // Only the remark depends on the age, which a wrong clock misjudges.
    if (!words || Date.now() - Date.parse(message.timestamp) > OLDEST_SECONDS * 1000) return;
    const draft = { nonce: `re-${message.id}`, content: remark(words).content, replyTo: message.id };
    await attempt(() => this.#chat.post(draft, signal), signal);
  }

  #lastTaken(chat: string): string | undefined {
    return this.#memory.recall(`taken/${chat}`, ID);
  }

  #responseTo(message: Message): string | undefined {
    const sentAt = Date.parse(message.timestamp) / 1000;
    const from = responderFor(message.author);
    const bot = this.#memory.recall("user", ID);
    const text = message.content.replace(/^\s*<@!?(\d+)>/, (ping, user) => user === bot ? "" : ping).trim();
    if (text) {
      const replyTo = message.type === REPLY ? message.message_reference?.message_id : undefined;
      return this.#desk.read({ chat: message.channel_id, message: message.id, replyTo, text, sentAt, from })
        ?.words;
    }
    // Either there is only a picture, or Discord withholds the text from a bot that was not pinged.
    const control = message.referenced_message?.components?.[0]?.components?.[0]?.custom_id;
    const question = parseControlId(control ?? "")?.question;
    return question && (this.#desk.objectionTo(question, from)?.words ?? UNREADABLE);
  }
}
