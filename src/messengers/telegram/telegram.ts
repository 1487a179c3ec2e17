import type { Clock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { TelegramSettings } from "../../config/messengers.ts";
import type { Post } from "../../store/deliveries.ts";
import {
  type AnswerReceiver,
  type Diagnosis,
  type Messenger,
  MessengerError,
  type OutgoingMessage,
  RecentMessages,
  type Send,
} from "../messenger.ts";
import { Bot, isGroup, PRIVACY_ADVICE, seesOnlyReplies } from "./bot.ts";
import { Listener } from "./listener.ts";
import { buttonsFor, isTooLong, longBodyName, outgoingText, replyPromptText } from "./outgoing_messages.ts";
import { replaceText, sendFile, sendText } from "./sending.ts";
import type { CommandHandler } from "./update_handler.ts";

const WEBHOOK_ADVICE = "but a webhook takes its answers. Give hail a bot of its own";
const CHANNEL_LIMIT = "which takes taps but no typed answers";

function readCopy(path: string, filename: string): Uint8Array {
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    throw new MessengerError("refused", `hail's copy of ${filename} cannot be read: ${messageOf(error)}`);
  }
}

export class Telegram implements Messenger {
  readonly bot: Bot;
  /** By chat and question: the message that opens a reply. */
  readonly #prompts: RecentMessages;
  /** Set by a daemon before it listens. */
  commands?: CommandHandler;
  #listener?: Listener;

  constructor(
    readonly settings: TelegramSettings,
    token: string,
    readonly receiver: AnswerReceiver,
    readonly clock: Clock,
  ) {
    this.bot = new Bot(token, settings.apiBase, receiver);
    this.#prompts = new RecentMessages(receiver, `prompts:${this.bot.id}`);
  }

  /** Has the person's app turn what they type next into a reply. A message with buttons cannot do that. */
  async #promptForReply(outgoing: OutgoingMessage, signal: AbortSignal): Promise<Post | undefined> {
    const chat = this.settings.questionChat;
    if (!await seesOnlyReplies(this.bot, chat, signal)) return undefined;
    const post = await sendText(this.bot, { chat }, replyPromptText(outgoing), signal, { opensReply: true });
    this.#prompts.set(`${post.chat}:${outgoing.id}`, post.message);
    return post;
  }

  sendsFor(outgoing: OutgoingMessage): Send[] {
    const { bot } = this;
    const place = { chat: this.settings.questionChat };
    const sends = outgoing.attachments.map(({ path, filename, kind }): Send => (signal) =>
      sendFile(bot, place, { bytes: readCopy(path, filename), filename, isImage: kind === "image" }, signal)
    );
    if (isTooLong(outgoing)) {
      const bytes = new TextEncoder().encode(outgoing.body);
      const file = { bytes, filename: longBodyName(outgoing), isImage: false };
      sends.push((signal) => sendFile(bot, place, file, signal));
    }
    if (outgoing.isQuestion && outgoing.allowsText && isGroup(place.chat)) {
      sends.push((signal) => this.#promptForReply(outgoing, signal));
    }
    const buttons = outgoing.isQuestion ? buttonsFor(outgoing) : undefined;
    return [...sends, (signal) => sendText(bot, place, outgoingText(outgoing), signal, { buttons })];
  }

  async settle(post: Post, outgoing: OutgoingMessage, outcome: string, signal: AbortSignal): Promise<void> {
    // In an upgraded group, the same number is another message.
    if (this.bot.currentChat(post.chat) !== post.chat) return;
    await replaceText(this.bot, post, outgoingText(outgoing, outcome), signal);
    const prompt = this.#prompts.get(`${post.chat}:${outgoing.id}`);
    if (!prompt) return;
    const target = { chat_id: post.chat, message_id: Number(prompt) };
    await this.bot.call((api, signal) => api.deleteMessage(target, signal), signal);
  }

  listen(signal: AbortSignal): Promise<void> {
    this.#listener = new Listener(this.bot, this.settings, this.receiver, this.clock, this.commands!, signal);
    return this.#listener.run();
  }

  checkConnection(): void {
    this.#listener?.checkConnection();
  }

  async diagnose(signal: AbortSignal): Promise<Diagnosis> {
    const { bot } = this;
    const { username } = await bot.call((api, signal) => api.getMe(signal), signal);
    const chat = await bot.inChat("getChat", { chat_id: this.settings.questionChat }, signal);
    const { url } = await bot.call((api, signal) => api.getWebhookInfo(signal), signal);
    const place = chat.type === "private" ? "a private chat" : `the ${chat.type} "${chat.title}"`;
    const detail = `@${username} reaches ${place}`;
    if (url) return { state: "fail", detail: `${detail}, ${WEBHOOK_ADVICE}` };
    if (chat.type === "channel") return { state: "warn", detail: `${detail}, ${CHANNEL_LIMIT}` };
    const isLimited = await seesOnlyReplies(bot, this.settings.questionChat, signal);
    return isLimited ? { state: "warn", detail: `${detail}, ${PRIVACY_ADVICE}` } : { state: "ok", detail };
  }
}
