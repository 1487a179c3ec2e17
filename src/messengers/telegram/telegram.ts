import type { TelegramSettings } from "../../config/messengers.ts";
import { messageOf } from "../../errors.ts";
import {
  type Desk,
  type Diagnosis,
  type Letter,
  type Messenger,
  MessengerError,
  type Post,
} from "../messenger.ts";
import { Bot } from "./bot.ts";
import { buttonsFor, isTooLong, letterText, longBodyName } from "./letters.ts";
import { Listener, type Steering } from "./listener.ts";
import { replaceText, sendFile, sendText } from "./sending.ts";

type Send = (signal: AbortSignal) => Promise<Post>;

function readCopy(path: string, filename: string): Uint8Array {
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    throw new MessengerError("refused", `hail's copy of ${filename} cannot be read: ${messageOf(error)}`);
  }
}

export class Telegram implements Messenger {
  readonly bot: Bot;
  /** Set by a daemon before it listens. */
  steering?: Steering;
  #listener?: Listener;

  constructor(readonly settings: TelegramSettings, token: string, readonly desk: Desk) {
    this.bot = new Bot(token, settings.apiBase, desk);
  }

  sendsFor(letter: Letter): Send[] {
    const { bot } = this;
    const place = { chat: this.settings.questionChat };
    const sends = letter.attachments.map(({ path, filename, kind }): Send => (signal) =>
      sendFile(bot, place, { bytes: readCopy(path, filename), filename, isImage: kind === "image" }, signal)
    );
    if (isTooLong(letter)) {
      const bytes = new TextEncoder().encode(letter.body);
      sends.push((signal) =>
        sendFile(bot, place, { bytes, filename: longBodyName(letter), isImage: false }, signal)
      );
    }
    const buttons = letter.isQuestion ? buttonsFor(letter) : undefined;
    return [...sends, (signal) => sendText(bot, place, letterText(letter), signal, { buttons })];
  }

  settle(post: Post, letter: Letter, outcome: string, signal: AbortSignal): Promise<void> {
    // In an upgraded group, the same number is another message.
    if (this.bot.currentChat(post.chat) !== post.chat) return Promise.resolve();
    return replaceText(this.bot, post, letterText(letter, outcome), signal);
  }

  listen(signal: AbortSignal): Promise<void> {
    this.#listener = new Listener(this.bot, this.settings, this.desk, this.steering!, signal);
    return this.#listener.run();
  }

  checkHearing(): void {
    this.#listener?.checkHearing();
  }

  async diagnose(signal: AbortSignal): Promise<Diagnosis> {
    const { bot } = this;
    const { username } = await bot.call((api, signal) => api.getMe(signal), signal);
    const chat = await bot.inChat(
      this.settings.questionChat,
      (chat_id) => (api, signal) => api.getChat({ chat_id }, signal),
      signal,
    );
    const { url } = await bot.call((api, signal) => api.getWebhookInfo(signal), signal);
    const detail = `@${username} reaches ${
      chat.type === "private" ? "a private chat" : `the ${chat.type} "${chat.title}"`
    }`;
    if (url) {
      return {
        state: "fail",
        detail: `${detail}, but a webhook takes its answers. Give hail a bot of its own`,
      };
    }
    return chat.type === "channel"
      ? { state: "warn", detail: `${detail}, which takes taps but no typed answers` }
      : { state: "ok", detail };
  }
}
