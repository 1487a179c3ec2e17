import { delayed, pause } from "../../base/async.ts";
import { splitText } from "../../base/text/split_text.ts";
import type { TelegramSettings } from "../../config/messengers.ts";
import {
  type AnswerReceiver,
  EDIT_IS_IGNORED,
  LAST_RESPONSES_MS,
  onlyTextCounts,
  REACTION_IS_IGNORED,
  RecentMessages,
  type Responder,
  type Verdict,
} from "../messenger.ts";
import { type Bot, type Request, seesOnlyReplies } from "./bot.ts";
import { mayBeCut } from "./long_messages.ts";
import { quoted, unreadablePart, withMarkup } from "./message_text.ts";
import { readButton } from "./outgoing_messages.ts";
import { type Place, sendText } from "./sending.ts";
import { inert } from "./styled_text.ts";
import {
  isAnonymous,
  postOf,
  repliedTo,
  responderOf,
  type TelegramMessage,
  topicOf,
  type Update,
} from "./updates.ts";

const ACKNOWLEDGE_SECONDS = 10;
const COMMAND = /^\/(start|help|ask|threads|stop|resume|queue)(?:@(\w+))?(?:\s+([^]*))?$/i;
const ANONYMOUS =
  "This was sent anonymously, so hail cannot tell who you are. Send it as yourself, or tap a button.";
const MAY_BE_CUT =
  "Telegram may have split that message, and in this group hail sees only replies, so nothing of it " +
  "counts. Send less than 2,000 characters, or make the bot an admin.";
const STRAY_BUTTON =
  "This button belongs to no question here. If hail's chat was changed, answer in the new one.";
const COMMANDS_ARE_OFF =
  "Nothing was done: commands count only in the chat of chat_id, from those in allowed_users.";

/** Text in the mirror's chat that answers no question. */
export interface ChatInput {
  /** The same for every delivery of this message. */
  readonly key: string;
  readonly userId: string;
  readonly topic?: number;
  readonly sentAt: number;
  /** Lower case, without its slash. */
  readonly command?: string;
  /** What follows the command, if there is one. */
  readonly text: string;
  /** The message that it replies to, or the marked part of that, as a quotation. */
  readonly quotation?: string;
  /** Why it must not be acted on, if `text` is not all that it means. */
  readonly refusal?: string;
}

export interface CommandHandler {
  /** Resolves to the reply, if there is one. */
  take(input: ChatInput): Promise<string | undefined>;
  /** Whether a question that was delivered before `time` is still open. */
  hasOpenQuestionFrom(time: number): boolean;
}

/** Hands each update to the receiver of answers or to the handler of commands, and responds to it. */
export class UpdateHandler {
  /** Acknowledgements and replies, which must never hold up the next update. */
  readonly #responses = new Set<Promise<unknown>>();
  #username?: string;
  /** The messages that were taken as an answer or a command, and whose edits therefore matter. */
  readonly #read: RecentMessages;
  /** Outlasts the listener's own signal. An update that was taken never comes again, so its response must go out. */
  readonly #responseSignal: AbortSignal;

  constructor(
    readonly bot: Bot,
    readonly settings: TelegramSettings,
    readonly receiver: AnswerReceiver,
    readonly commands: CommandHandler,
    readonly signal: AbortSignal,
  ) {
    this.#read = new RecentMessages(receiver, `read:${bot.id}`);
    this.#responseSignal = delayed(signal, LAST_RESPONSES_MS);
  }

  /** Resolves once the responses so far have gone out. */
  async responded(): Promise<void> {
    await Promise.all(this.#responses);
  }

  #respond(response: Promise<unknown>): void {
    const done = response.catch(() => {}).finally(() => this.#responses.delete(done));
    this.#responses.add(done);
  }

  say(place: Place, words: string, replyTo?: number): void {
    const signal = this.#responseSignal;
    const say = (part: string, triesLeft: number): Promise<unknown> =>
      sendText(this.bot, place, inert(part, undefined, 80), signal, { replyTo }).catch(async (error) => {
        if (triesLeft === 0 || !["limited", "unavailable"].includes(error.kind)) throw error;
        await pause(1000 * Math.max(1, error.waitSeconds), signal);
        await say(part, triesLeft - 1);
      });
    this.#respond(Array.fromAsync(splitText(words, 4000), (part) => say(part, 5)));
  }

  #isChat(configured: string, { id }: { id: number }): boolean {
    return [configured, this.bot.currentChat(configured)].includes(String(id));
  }

  #reply(message: TelegramMessage, words: string): void {
    this.say({ chat: String(message.chat.id), topic: topicOf(message) }, words, message.message_id);
  }

  #takeReaction({ chat, message_id, user, new_reaction }: NonNullable<Update["message_reaction"]>): void {
    const post = { chat: String(chat.id), message: String(message_id) };
    if (new_reaction.length > 0 && this.receiver.awaitsAnswerAt(post, String(user?.id))) {
      this.say(post, REACTION_IS_IGNORED, message_id);
    }
  }

  async take(update: Update): Promise<void> {
    const { update_id, message, edited_message: edited, message_reaction, callback_query: tap } = update;
    if (tap) this.#takeTap(tap);
    if (message_reaction) this.#takeReaction(message_reaction);
    // A live location is edited again and again, and has no text.
    if (edited?.text && this.#read.get(`${edited.chat.id}:${edited.message_id}`) !== undefined) {
      this.#reply(edited, EDIT_IS_IGNORED);
    }
    if (!message) return;
    const { chat, migrate_to_chat_id: movedTo } = message;
    const ownChats = [this.settings.chat, this.settings.questionChat];
    for (const own of ownChats.filter((at) => this.#isChat(at, chat))) {
      if (movedTo === undefined) return await this.#takeMessage(message, `${this.bot.id}:${update_id}`);
      this.bot.noteMove(own, String(movedTo));
    }
  }

  #takeTap({ id, from, data, message }: NonNullable<Update["callback_query"]>): void {
    const button = readButton(data);
    const verdict = button && message && this.#isChat(this.settings.questionChat, message.chat)
      ? this.receiver.react(button.question, button.reaction, responderOf(from), postOf(message))
      : { isAccepted: false, words: STRAY_BUTTON };
    const toast = { callback_query_id: id, text: verdict.words, show_alert: !verdict.isAccepted };
    const acknowledge: Request<true> = (api, signal) => api.answerCallbackQuery(toast, signal);
    this.#respond(this.bot.call(acknowledge, this.#responseSignal, ACKNOWLEDGE_SECONDS));
  }

  /** Undefined if the message is no concern of any question. */
  #asAnswer(message: TelegramMessage, from: Responder, refusal: string | undefined): Verdict | undefined {
    const { chat, date: sentAt, quote } = message;
    if (!this.#isChat(this.settings.questionChat, chat)) return undefined;
    const own = withMarkup(message.text ?? "", message.entities);
    const text = quote ? `${quoted(quote.text)}\n\n${own}` : own;
    const replied = repliedTo(message);
    const isOwn = String(replied?.from?.id) === this.bot.id;
    const named = isOwn
      ? readButton(replied?.reply_markup?.inline_keyboard[0]?.[0]?.callback_data)?.question
      : undefined;
    const post = { chat: String(chat.id), message: String(replied?.message_id) };
    if (named && refusal) {
      return this.receiver.objectionTo(named, from) ?? { isAccepted: false, words: refusal };
    }
    if (named) return this.receiver.react(named, { text }, from, post);
    // Questions are never posted in a topic.
    if (topicOf(message) !== undefined) return undefined;
    const replyTo = replied && post.message;
    return this.receiver.read({ ...postOf(message), replyTo, text, refusal, sentAt, from });
  }

  /** Why the message's text is not all that it means, if so. */
  async #refusalOf(message: TelegramMessage): Promise<string | undefined> {
    const part = unreadablePart(message);
    if (part) return onlyTextCounts(part);
    const isCut = mayBeCut(message.parts?.at(-1) ?? message) &&
      await seesOnlyReplies(this.bot, String(message.chat.id), this.signal);
    return isCut ? MAY_BE_CUT : undefined;
  }

  async #isOwnName(name: string): Promise<boolean> {
    this.#username ??= (await this.bot.call((api, signal) => api.getMe(signal), this.signal)).username;
    return name.toLowerCase() === this.#username.toLowerCase();
  }

  async #takeMessage(message: TelegramMessage, key: string): Promise<void> {
    const { from, chat, date: sentAt } = message;
    const topic = topicOf(message);
    const text = withMarkup(message.text ?? message.caption ?? "", message.entities);
    const replied = repliedTo(message);
    const [, name, addressee, rest = ""] = COMMAND.exec(text.trim()) ?? [];
    const command = name?.toLowerCase();
    if (addressee && !await this.#isOwnName(addressee)) return;
    const isReplyToHail = String(replied?.from?.id) === this.bot.id;
    if (isAnonymous(message)) {
      if (command || isReplyToHail || (text && topic)) this.#reply(message, ANONYMOUS);
      return;
    }
    if (!from || from.is_bot) return;
    const refusal = await this.#refusalOf(message) ??
      (!text && isReplyToHail ? onlyTextCounts("that kind of message") : undefined);
    // What is left are Telegram's own notes, as of a new member.
    if (!text && !refusal) return;

    const userId = String(from.id);
    const isListed = this.settings.answerers.includes(userId);
    const verdict = command ? undefined : this.#asAnswer(message, responderOf(from), refusal);
    const mayCommand = this.#isChat(this.settings.chat, chat) && this.settings.allowedUsers.includes(userId);
    if (verdict ? isListed : mayCommand && (command || topic)) {
      for (const { message_id } of message.parts ?? [message]) this.#read.set(`${chat.id}:${message_id}`);
    }
    if (verdict) return verdict.isAccepted ? undefined : this.#reply(message, verdict.words);
    if (!mayCommand) {
      if (isListed && command && command !== "start") this.#reply(message, COMMANDS_ARE_OFF);
      return;
    }
    const earlier = message.quote?.text ?? (replied?.text && withMarkup(replied.text, replied.entities));
    const dropsReplied = replied && !earlier && command === "ask";
    const words = await this.commands.take({
      key,
      userId,
      topic,
      sentAt,
      command,
      text: command ? rest : text,
      quotation: earlier && quoted(earlier),
      refusal: refusal ?? (dropsReplied ? onlyTextCounts("the message that this replies to") : undefined),
    });
    if (words) this.#reply(message, words);
  }
}
