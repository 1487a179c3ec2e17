import type { TelegramSettings } from "../../config/messengers.ts";
import { messageOf } from "../../errors.ts";
import { now } from "../../journal/journal.ts";
import { delayed, pause, uptime } from "../../runner/waiting.ts";
import { splitText } from "../../text/split_text.ts";
import { type Desk, LAST_RESPONSES_MS, MessengerError, type Verdict } from "../messenger.ts";
import type { Bot } from "./bot.ts";
import { readButton } from "./letters.ts";
import { type Place, sendText } from "./sending.ts";
import { inert } from "./styled_text.ts";
import {
  isAnonymous,
  type Message,
  POLL_SECONDS,
  pollOnce,
  repliedTo,
  responderOf,
  type Tap,
  topicOf,
  type Update,
} from "./updates.ts";

const LONGEST_BACKOFF_SECONDS = 30;
/** Telegram discards a tap that nobody has fetched after this long. */
const TAP_LIFETIME_SECONDS = 150;
const ACKNOWLEDGE_SECONDS = 10;
/** A poll that should return at once, and has not after this long, is taken to hang. */
const CHECK_MS = 5000;
/** Lets the end of a poll that was cut short reach Telegram, which allows one at a time, before the next begins. */
const HANG_UP_MS = 50;
const COMMAND = /^\/(start|help|ask|threads|stop|resume)(?:@(\w+))?(?:\s+([^]*))?$/i;

/** Text in the mirror's chat that answers no question. */
export interface Remark {
  /** The same for every delivery of this message. */
  readonly key: string;
  readonly userId: string;
  readonly topic?: number;
  readonly sentAt: number;
  /** Lower case, without its slash. */
  readonly command?: string;
  /** What follows the command, if there is one. */
  readonly text: string;
}

export interface Steering {
  /** Resolves to the reply, if there is one. */
  take(remark: Remark): Promise<string | undefined>;
  /** Whether a question that was delivered before `time` is still open. */
  hasOpenQuestionFrom(time: number): boolean;
}

/** Polls for updates, and hands each to the desk or to the steering of threads. */
export class Listener {
  /** Acknowledgements and replies, which must never hold up the next update. */
  readonly #errands = new Set<Promise<unknown>>();
  #username?: string;
  /** Outlasts the listener's own signal. An update that was taken never comes again, so its response must go out. */
  readonly #errandSignal: AbortSignal;
  #isContested = false;
  #isCheckWanted = false;
  /** The poll or the backoff under way, and from when, by `performance.now`, a check may cut it short. */
  #wait?: { readonly cut: AbortController; readonly cutFrom: number };

  constructor(
    readonly bot: Bot,
    readonly settings: TelegramSettings,
    readonly desk: Desk,
    readonly steering: Steering,
    readonly signal: AbortSignal,
  ) {
    this.#errandSignal = delayed(signal, LAST_RESPONSES_MS);
  }

  /** A long poll on a dead link looks just like silence, so it gives way to one that returns at once. */
  checkHearing(): void {
    if (this.#isContested) return;
    this.#isCheckWanted = true;
    if (this.#wait && performance.now() >= this.#wait.cutFrom) this.#wait.cut.abort();
  }

  /** A signal for the next wait, which a check may end after `ms`. */
  #beginWait(ms: number): AbortSignal {
    this.#wait = { cut: new AbortController(), cutFrom: performance.now() + ms };
    return AbortSignal.any([this.signal, this.#wait.cut.signal]);
  }

  async run(): Promise<void> {
    for (let failures = 0, isHeard = false, heardAt = uptime(); !this.signal.aborted;) {
      const begun = uptime();
      // A poll that returns at once shows that answers can be heard. It would not show that of a rival poller.
      const isCheck = !this.#isContested &&
        (!isHeard || this.#isCheckWanted || begun - heardAt > 2 * POLL_SECONDS + 5);
      this.#isCheckWanted = false;
      const signal = this.#beginWait(isCheck ? CHECK_MS : 0);
      try {
        const timeout = isCheck || this.#wasDeaf() ? 0 : POLL_SECONDS;
        const count = await pollOnce(this.bot, this.desk, (update) => this.#take(update), signal, timeout);
        this.#noteHeard();
        // Behind a poll that brought updates, more may be waiting.
        if (count === 0) this.desk.noteHeard(heardAt = begun);
        [failures, isHeard, this.#isContested] = [0, true, false];
      } catch (error) {
        if (signal.aborted) {
          await pause(HANG_UP_MS, this.signal);
          continue;
        }
        this.#isContested = /terminated by other/.test(messageOf(error));
        const isLimited = error instanceof MessengerError && error.kind === "limited";
        isHeard = false;
        const problem = `answers cannot be heard. ${messageOf(error)}`;
        if (/answers 409/.test(problem)) this.desk.noteLoss(problem);
        this.desk.report(problem);
        await pause(
          1000 * (isLimited ? error.waitSeconds : Math.min(0.5 * 2 ** failures++, LONGEST_BACKOFF_SECONDS)),
          this.#beginWait(isLimited ? Infinity : 400),
        );
      }
    }
    await Promise.all(this.#errands);
  }

  #wasDeaf(): boolean {
    const longAgo = now() - TAP_LIFETIME_SECONDS;
    return Number(this.desk.recall("heard") ?? 0) < longAgo && this.steering.hasOpenQuestionFrom(longAgo);
  }

  #noteHeard(): void {
    this.desk.report(undefined);
    if (this.#wasDeaf()) {
      this.#say(
        { chat: this.settings.questionChat },
        "hail could not hear taps for a while. If you tapped an open question, please tap again.",
      );
    }
    this.desk.remember("heard", String(now()));
  }

  #runErrand(errand: Promise<unknown>): void {
    const done = errand.catch(() => {}).finally(() => this.#errands.delete(done));
    this.#errands.add(done);
  }

  #say(place: Place, words: string, replyTo?: number): void {
    const say = async (part: string, triesLeft: number): Promise<void> => {
      await sendText(this.bot, place, inert(part, undefined, 80), this.#errandSignal, { replyTo }).catch(
        async (error) => {
          if (triesLeft === 0 || !["limited", "unavailable"].includes(error.kind)) throw error;
          await pause(1000 * Math.max(1, error.waitSeconds), this.#errandSignal);
          await say(part, triesLeft - 1);
        },
      );
    };
    this.#runErrand(
      splitText(words, 4000).reduce((before, part) => before.then(() => say(part, 5)), Promise.resolve()),
    );
  }

  #isChat(configured: string, { id }: { id: number }): boolean {
    return [configured, this.bot.currentChat(configured)].includes(String(id));
  }

  async #take({ update_id, message, callback_query: tap }: Update): Promise<void> {
    if (tap) this.#takeTap(tap);
    if (!message) return;
    const { chat, migrate_to_chat_id: movedTo } = message;
    for (
      const own of [this.settings.chat, this.settings.questionChat].filter((at) => this.#isChat(at, chat))
    ) {
      if (movedTo === undefined) return await this.#takeMessage(message, `${this.bot.id}:${update_id}`);
      this.bot.noteMove(own, String(movedTo));
    }
  }

  #takeTap({ id, from, data, message }: Tap): void {
    const button = readButton(data);
    const verdict = button && message && this.#isChat(this.settings.questionChat, message.chat)
      ? this.desk.react(button.question, button.reaction, responderOf(from), {
        chat: String(message.chat.id),
        message: String(message.message_id),
      })
      : {
        isAccepted: false,
        words: "This button belongs to no question here. If hail's chat was changed, answer in the new one.",
      };
    const toast = { callback_query_id: id, text: verdict.words, show_alert: !verdict.isAccepted };
    this.#runErrand(
      this.bot.call(
        (api, signal) => api.answerCallbackQuery(toast, signal),
        this.#errandSignal,
        ACKNOWLEDGE_SECONDS,
      ),
    );
  }

  /** Undefined if the message is no concern of any question. */
  #asAnswer(message: Message & Required<Pick<Message, "from">>): Verdict | undefined {
    const { chat, from, text, date: sentAt, message_id, forward_origin } = message;
    if (!this.#isChat(this.settings.questionChat, chat)) return undefined;
    const replied = repliedTo(message);
    const isOwn = String(replied?.from?.id) === this.bot.id;
    const named = isOwn
      ? readButton(replied?.reply_markup?.inline_keyboard[0]?.[0]?.callback_data)?.question
      : undefined;
    if (text === undefined) {
      return named ? { isAccepted: false, words: "Only text or a tap can answer." } : undefined;
    }
    const post = { chat: String(chat.id), message: String(replied?.message_id) };
    if (named) return this.desk.react(named, { text }, responderOf(from), post);
    // Questions are never posted in a topic.
    if (topicOf(message) !== undefined || forward_origin !== undefined) return undefined;
    const typed = {
      chat: post.chat,
      message: String(message_id),
      replyTo: replied && post.message,
      text,
      sentAt,
    };
    return this.desk.read({ ...typed, from: responderOf(from) });
  }

  async #isOwnName(name: string): Promise<boolean> {
    this.#username ??= (await this.bot.call((api, signal) => api.getMe(signal), this.signal)).username;
    return name.toLowerCase() === this.#username.toLowerCase();
  }

  async #takeMessage(message: Message, key: string): Promise<void> {
    const { from, chat, text, date: sentAt } = message;
    const topic = topicOf(message);
    const reply = (words: string): void =>
      this.#say({ chat: String(chat.id), topic }, words, message.message_id);
    const [, command, addressee, rest = ""] = COMMAND.exec(text?.trim() ?? "") ?? [];
    if (addressee && !await this.#isOwnName(addressee)) return;
    if (isAnonymous(message)) {
      const isForHail = command || String(repliedTo(message)?.from?.id) === this.bot.id || (text && topic);
      if (isForHail) {
        reply(
          "This was sent anonymously, so hail cannot tell who you are. Send it as yourself, or tap a button.",
        );
      }
      return;
    }
    if (!from || from.is_bot) return;

    const verdict = command ? undefined : this.#asAnswer({ ...message, from });
    if (verdict) return verdict.isAccepted ? undefined : reply(verdict.words);
    if (text === undefined || !this.#isChat(this.settings.chat, chat)) return;
    const words = await this.steering.take({
      key,
      userId: String(from.id),
      topic,
      sentAt,
      command: command?.toLowerCase(),
      text: command ? rest : text,
    });
    if (words) reply(words);
  }
}
