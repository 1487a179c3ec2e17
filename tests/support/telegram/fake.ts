import { Buffer } from "node:buffer";
import { createServer } from "node:http";
import type { Machine } from "../machine.ts";
import { until } from "../waiting.ts";
import {
  checkKeyboard,
  checkText,
  FloodControl,
  mentionsIn,
  misuse,
  readMultipart,
  Refusal,
  refuse,
} from "./rules.ts";

export const BOT_TOKEN = "7000000001:made-up-token-of-the-test-bot";
/** The person, and the id of their private chat. */
export const OWNER = 42;
export const STRANGER = 43;
export const GROUP = -1001;

const BOT = { id: 7000000001, is_bot: true, first_name: "hail", username: "hail_test_bot" };
const user = (id: number) => ({ id, is_bot: false, first_name: "Tester", username: `user${id}` });
const seconds = () => Math.floor(Date.now() / 1000);

/** `drop` does the work and then cuts the connection. `cut` and `hang` do none. `502` is a proxy's page. */
export type Mishap = Refusal | "drop" | "cut" | "hang" | "502";

/** The Bot API on loopback, with one private chat and one group with topics. Disposal throws if it was misused. */
export class FakeTelegram {
  /** Every message in any chat, the people's too. */
  readonly messages = [];
  readonly calls: { method: string; parameters }[] = [];
  /** By the tap's id. */
  readonly toasts = new Map<string, string>();
  readonly topics = new Map<number, { name: string; isClosed?: boolean }>();
  readonly chats = new Map<number, object>([
    [OWNER, { type: "private" }],
    [GROUP, { type: "supergroup", title: "Agents", is_forum: true }],
  ]);
  /** The new id of each group that was upgraded. */
  readonly moved = new Map<number, number>();
  webhook = "";
  /** Privacy mode is on, as by default. So a bot that is no admin gets only some of a group's messages. */
  isAdmin = true;
  /** Decides what befalls each request. */
  mishap: (method: string, parameters) => Mishap | undefined | false = () => undefined;
  /** When the last update was handed to a poll, by `performance.now`. */
  lastHandedOver = 0;
  /** How many requests have got a 429. */
  timesLimited = 0;
  readonly #flood: FloodControl;
  readonly #faults: string[] = [];
  readonly #server = createServer((request, response) => this.#handle(request, response));
  readonly #taps = new Set<string>();
  #updates = [];
  #poll?: { wake(): void };
  #lastId = 100;

  constructor(speed = 1) {
    this.#flood = new FloodControl(speed);
  }

  async start(port = 0) {
    await new Promise<void>((resolve) => this.#server.listen(port, "127.0.0.1", resolve));
    return this;
  }

  get url() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  get isPolled() {
    return this.#poll !== undefined;
  }

  count(method: string) {
    return this.calls.filter((call) => call.method === method).length;
  }

  /** Has the next `times` requests of that method go wrong. */
  failNext(method: string, mishap: Mishap, times = 1) {
    const before = this.mishap;
    this.mishap = (asked, parameters) => asked === method && times-- > 0 ? mishap : before(asked, parameters);
  }

  /** The bot's messages. */
  get posts() {
    return this.messages.filter(({ from, forum_topic_created }) =>
      from.id === BOT.id && !forum_topic_created
    );
  }

  /** Waits for a message of the bot's that matches. */
  post(pattern: RegExp) {
    return until(`the bot posts ${pattern}`, () => this.posts.find(({ text }) => pattern.test(text ?? "")));
  }

  buttons(message) {
    return message.reply_markup?.inline_keyboard.flat() ?? [];
  }

  /** Returns a function that waits for the toast. `message` may be a copy from before its buttons went. */
  tap(message, label: string, from = OWNER) {
    const { callback_data: data } = this.buttons(message).find(({ text }) => text === label);
    const id = crypto.randomUUID();
    this.#taps.add(id);
    this.#push({
      callback_query: { id, from: user(from), data, message: structuredClone(message), chat_instance: "1" },
    });
    return () => until("the tap is acknowledged", () => this.toasts.get(id));
  }

  type(
    text: string | undefined,
    { from = OWNER, chat = OWNER, replyTo = undefined, topic = undefined, ...more } = {},
  ) {
    const opener = this.messages.find(({ message_id }) => message_id === topic);
    const inTopic = topic && { message_thread_id: topic, is_topic_message: true };
    const message = this.#store(chat, {
      from: user(from),
      text,
      reply_to_message: replyTo ?? opener,
      ...inTopic,
      ...more,
    });
    if ((text ?? "").length > 4096) throw new Error("An app splits a text that is this long");
    if (this.#isSeen(message)) this.#push({ message: structuredClone(message) });
    return message;
  }

  edit(message, text: string) {
    Object.assign(message, { text, edit_date: seconds() });
    if (this.#isSeen(message)) this.#push({ edited_message: structuredClone(message) });
  }

  /** In a group, only an admin is told of reactions. */
  react({ chat, message_id }, emoji: string, from = OWNER) {
    const reaction = { chat, message_id, user: user(from), date: seconds(), old_reaction: [] };
    if (chat.id > 0 || this.isAdmin) {
      this.#push({ message_reaction: { ...reaction, new_reaction: [{ type: "emoji", emoji }] } });
    }
  }

  #isSeen({ chat, text = "", reply_to_message: replied }) {
    return chat.id > 0 || this.isAdmin || (replied?.from.id === BOT.id && !replied.forum_topic_created) ||
      new RegExp(`^/\\w+@${BOT.username}\\b`).test(text);
  }

  /** Waits for the bot's reply to one of the people's messages. */
  async replyTo({ message_id }) {
    return await until("the bot replies", () => this.posts.find(({ replied }) => replied === message_id));
  }

  /** Waits until the bot has taken in every update so far. */
  caughtUp() {
    return until("the updates are confirmed", () => this.#updates.length === 0);
  }

  #store(chat: number, fields: object) {
    const message = {
      message_id: ++this.#lastId,
      date: seconds(),
      chat: { id: chat, ...this.chats.get(chat) },
      from: BOT,
      ...fields,
    };
    this.messages.push(message);
    return message;
  }

  #push(update: object) {
    this.#updates.push({ update_id: ++this.#lastId, ...update });
    this.#poll?.wake();
  }

  #chat(id: string | number) {
    const chat = Number(id);
    if (this.moved.has(chat)) {
      refuse("group chat was upgraded to a supergroup chat", { migrate_to_chat_id: this.moved.get(chat) });
    }
    if (chat === STRANGER) throw new Refusal(403, "Forbidden: bot can't initiate conversation with a user");
    return this.chats.has(chat) ? chat : refuse("chat not found");
  }

  #send({ chat_id, message_thread_id, reply_parameters }, content: object) {
    const chat = this.#chat(chat_id);
    const topic = message_thread_id === undefined ? undefined : Number(message_thread_id);
    if (topic === 1) misuse("message thread not found");
    if (topic && !this.topics.has(topic)) refuse("message thread not found");
    if (topic && this.topics.get(topic)!.isClosed) refuse("TOPIC_CLOSED");
    this.#flood.take(chat);
    return this.#store(chat, { ...content, message_thread_id: topic, replied: reply_parameters?.message_id });
  }

  #content(parameters) {
    checkText(parameters);
    checkKeyboard(parameters.reply_markup);
    if (mentionsIn(parameters).length > 0) this.#faults.push(`A message pings ${mentionsIn(parameters)}`);
    const { text, entities, reply_markup: markup } = parameters;
    if (markup?.force_reply && markup.inline_keyboard) misuse("a message has one kind of reply markup");
    const reply_markup = markup?.inline_keyboard?.length ? markup : undefined;
    return { text, entities, reply_markup, opensReply: markup?.force_reply };
  }

  async #getUpdates({ offset = 0, timeout = 0, allowed_updates }, response) {
    if (!allowed_updates?.includes("callback_query")) misuse("allowed_updates persists, so it must be sent");
    if (this.webhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
    if (this.#poll) this.#faults.push("Two polls were in flight");
    this.#updates = this.#updates.filter(({ update_id }) => update_id >= offset);
    if (this.#updates.length === 0 && timeout > 0) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const poll = this.#poll = { wake: resolve };
      const timer = setTimeout(resolve, Math.min(timeout, 50) * 1000);
      response.on("close", resolve);
      await promise.finally(() => {
        clearTimeout(timer);
        if (this.#poll === poll) this.#poll = undefined;
      });
    }
    this.lastHandedOver = performance.now();
    this.#updates = this.#updates.filter((update) => allowed_updates.some((kind) => kind in update));
    return this.#updates.slice(0, 100);
  }

  #methods = {
    getMe: () => ({ ...BOT, can_read_all_group_messages: false }),
    getChatMember: ({ chat_id, user_id }) => {
      this.#chat(chat_id);
      return { user: user(user_id), status: user_id === BOT.id && this.isAdmin ? "administrator" : "member" };
    },
    deleteMessage: ({ chat_id, message_id }) => {
      const post = this.posts.find((at) =>
        at.chat.id === this.#chat(chat_id) && at.message_id === message_id
      );
      return Boolean(
        this.messages.splice(this.messages.indexOf(post ?? refuse("message to delete not found")), 1),
      );
    },
    getWebhookInfo: () => ({ url: this.webhook }),
    getChat: ({ chat_id }) => ({ id: this.#chat(chat_id), ...this.chats.get(Number(chat_id)) }),
    getUpdates: (parameters, response) => this.#getUpdates(parameters, response),
    sendMessage: (parameters) => this.#send(parameters, this.#content(parameters)),
    sendDocument: (parameters) =>
      this.#send(parameters, { document: parameters.document ?? misuse("there is no document") }),
    sendPhoto: (parameters) =>
      parameters.photo.bytes.subarray(1, 4).toString() === "PNG"
        ? this.#send(parameters, { photo: parameters.photo })
        : refuse("IMAGE_PROCESS_FAILED"),
    editMessageText: (parameters) => {
      const chat = this.#chat(parameters.chat_id);
      const message =
        this.posts.find((post) => post.chat.id === chat && post.message_id === parameters.message_id) ??
          refuse("message to edit not found");
      const content = this.#content(parameters);
      if (content.text === message.text && !message.reply_markup) refuse("message is not modified");
      this.#flood.take(chat);
      return Object.assign(message, content);
    },
    answerCallbackQuery: ({ callback_query_id: id, text = "" }) => {
      if (text.length > 200) misuse("MESSAGE_TOO_LONG");
      if (!this.#taps.delete(id)) {
        refuse("query is too old and response timeout expired or query ID is invalid");
      }
      return Boolean(this.toasts.set(id, text));
    },
    createForumTopic: ({ chat_id, name }) => {
      if (!this.chats.get(this.#chat(chat_id))!.is_forum) refuse("the chat is not a forum");
      if (!name || name.length > 128) misuse("TOPIC_TITLE_INVALID");
      const { message_id } = this.#store(Number(chat_id), { forum_topic_created: { name } });
      this.topics.set(message_id, { name });
      return { message_thread_id: message_id, name };
    },
    reopenForumTopic: ({ message_thread_id }) => {
      const topic = this.topics.get(message_thread_id) ?? refuse("TOPIC_ID_INVALID");
      if (!topic.isClosed) refuse("TOPIC_NOT_MODIFIED");
      return !(topic.isClosed = false);
    },
  };

  async #handle(request, response) {
    const chunks = await Array.fromAsync<Buffer>(request).catch(() => undefined);
    if (!chunks) return;
    const respond = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    try {
      const [, token, method] = /^\/bot([^/]*)\/(\w+)$/.exec(request.url) ??
        misuse(`there is no route ${request.url}`);
      if (token !== BOT_TOKEN) throw new Refusal(401, "Unauthorized");
      const [body, type = ""] = [Buffer.concat(chunks), request.headers["content-type"]];
      const parameters = type.startsWith("multipart")
        ? readMultipart(body, type)
        : JSON.parse(body.toString() || "{}");
      this.calls.push({ method, parameters });
      const mishap = this.mishap(method, parameters);
      if (mishap instanceof Refusal) throw mishap;
      if (mishap === "hang") return;
      if (mishap === "502") return response.writeHead(502).end("<html>502 Bad Gateway</html>");
      const result = mishap === "cut" ||
        await (this.#methods[method] ?? misuse(`this fake has no ${method}`))(parameters, response);
      if (mishap) response.destroy();
      else {respond(200, {
          ok: true,
          result: JSON.parse(JSON.stringify(result, (key, value) => key === "bytes" ? undefined : value)),
        });}
    } catch (error) {
      if (!(error instanceof Refusal) || error.isMisuse) this.#faults.push(String(error));
      if (error.status === 429) this.timesLimited++;
      respond(error.status ?? 500, {
        ok: false,
        error_code: error.status ?? 500,
        description: error.message,
        parameters: error.parameters,
      });
    }
  }

  async [Symbol.asyncDispose]() {
    this.#poll?.wake();
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
    if (this.#faults.length > 0) throw new Error(`Telegram was misused:\n${this.#faults.join("\n")}`);
  }
}

/** Starts a fake that ends with the machine. Returns it with a `[telegram]` table for its private chat. */
export async function startTelegram(machine: Machine, speed = 1) {
  const telegram = await new FakeTelegram(speed).start();
  machine.defer(() => telegram[Symbol.asyncDispose]());
  const table = {
    chat_id: OWNER,
    mirror: false,
    api_base: telegram.url,
    token_file: machine.write("telegram.token", `${BOT_TOKEN}\n`, 0o600),
  };
  machine.configure({ telegram: table });
  return { telegram, table };
}
