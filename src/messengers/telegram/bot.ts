// grammy/web is used, since grammY's default entry sends a timed-out message twice.

import { Api, GrammyError, HttpError } from "grammy/web";
import { orAfter } from "../../base/async.ts";
import { excerpt } from "../../base/text/characters.ts";
import { MessengerError, type MessengerMemory } from "../messenger.ts";
import { networkReason, neverConnected, unpooledClient } from "../network.ts";

const REQUEST_SECONDS = 20;
const PROBE_SECONDS = 5;

/** grammY's own name for the platform's signal. */
type ApiSignal = Parameters<Api["getMe"]>[0];
type Methods = Api["raw"];
export type Request<T> = (api: Methods, signal: ApiSignal) => Promise<T>;

/** `status` is 0 where Telegram gave no answer. */
export class TelegramError extends MessengerError {
  constructor(
    kind: MessengerError["kind"],
    message: string,
    readonly status = 0,
    readonly description = "",
    waitSeconds = 0,
  ) {
    super(kind, message, waitSeconds);
  }
}

export function says(error: unknown, words: RegExp): boolean {
  return error instanceof TelegramError && words.test(error.description);
}

/** Whether another program gets the bot's updates, by polling or through a webhook. */
export function isConflict(error: unknown): boolean {
  return error instanceof TelegramError && error.status === 409;
}

const NEXT_STEPS: [RegExp, string][] = [
  [
    /^(?:Unauthorized|Not Found)$/,
    "The bot's token is wrong. Get it from @BotFather, and run: hail human setup",
  ],
  [/can't initiate|blocked by the user/, "Open the bot in Telegram, and send it /start."],
  [/kicked|not a member|not enough rights/, "Add the bot to the chat, with the right to post."],
  [/chat not found/, "Correct the chat's id under [telegram], and send the bot /start there."],
  [
    /webhook is active/,
    "Another program gets this bot's updates through a webhook. Give hail a bot of its own.",
  ],
  [
    /terminated by other/,
    "Another program is polling this bot. Give hail a bot of its own, or share one with [human] host.",
  ],
];

/** The Bot API, with its failures sorted by what to do next. No error that leaves here holds the token. */
export class Bot {
  readonly #api: Api;
  readonly #token: string;
  /** By chat: when a 429 ends, by `performance.now`. */
  readonly #notBefore = new Map<string, number>();

  constructor(token: string, apiBase: string | undefined, readonly memory: MessengerMemory) {
    this.#token = token;
    this.#api = new Api(token, { apiRoot: apiBase, baseFetchConfig: { client: unpooledClient() } as object });
  }

  /** The digits before the colon, which are no secret. */
  get id(): string {
    return /^\d+(?=:)/.exec(this.#token)?.[0] ?? "";
  }

  /** A group gets a new id when it is upgraded, as by turning topics on. */
  currentChat(chat: string): string {
    return this.memory.recall(`moved:${chat}`) ?? chat;
  }

  noteMove(from: string, to: string): void {
    if (this.currentChat(from) !== to) this.memory.remember(`moved:${from}`, to);
  }

  #describe(error: unknown): TelegramError {
    const clean = (text: string): string => excerpt(text.replaceAll(this.#token, "[token]"), 200);
    if (error instanceof GrammyError) {
      const { error_code: status, parameters } = error;
      const description = clean(error.description ?? "");
      const next = NEXT_STEPS.find(([words]) => words.test(description))?.[1];
      const kind = status === 429 ? "limited" : status >= 500 || status === 409 ? "unavailable" : "refused";
      const message = `Telegram answers ${status} (${description}).${next ? ` ${next}` : ""}`;
      return new TelegramError(kind, message, status, description, parameters.retry_after ?? 1);
    }
    const cause = error instanceof HttpError ? error.error : error;
    // A proxy in front of Telegram answers 502 with a page.
    if (cause instanceof SyntaxError) {
      return new TelegramError("unavailable", "Telegram's address answers, but not as the Bot API.", 502);
    }
    const reason = clean(networkReason(cause));
    const kind = neverConnected(reason) ? "unavailable" : "uncertain";
    return new TelegramError(kind, `Telegram cannot be reached (${reason}).`, 0, reason);
  }

  async #attempt<T>(request: Request<T>, signal: AbortSignal, seconds: number): Promise<T> {
    // A signal that has aborted already would go unnoticed by grammY.
    if (signal.aborted) throw new Error("the daemon is stopping (Connect)");
    return await request(this.#api.raw, orAfter(signal, seconds) as ApiSignal);
  }

  /** For a request that does no harm if it is made twice. */
  call<T>(request: Request<T>, signal: AbortSignal, seconds = REQUEST_SECONDS): Promise<T> {
    return this.#attempt(request, signal, seconds).catch((thrown) => {
      const error = this.#describe(thrown);
      throw error.kind === "uncertain" ? new TelegramError("unavailable", error.message) : error;
    });
  }

  /**
   * For a request that changes a chat. It keeps to the chat's rate limit, and follows it to a new id. Where the
   * response is lost, the request counts as `uncertain` if Telegram is otherwise up, and as not made in an outage.
   */
  async inChat<M extends keyof Methods>(
    method: M,
    payload: Parameters<Methods[M]>[0] & { chat_id: string },
    signal: AbortSignal,
    seconds = REQUEST_SECONDS,
  ): Promise<Awaited<ReturnType<Methods[M]>>> {
    const current = this.currentChat(payload.chat_id);
    const wait = ((this.#notBefore.get(current) ?? 0) - performance.now()) / 1000;
    if (wait > 0) {
      const message = `Telegram's rate limit lasts ${Math.ceil(wait)} s more.`;
      throw new TelegramError("limited", message, 429, "", wait);
    }
    const request: Request<never> = (api, signal) =>
      Reflect.apply(api[method], api, [{ ...payload, chat_id: current }, signal]);
    return await this.#attempt(request, signal, seconds).catch(async (thrown) => {
      const movedTo = thrown instanceof GrammyError ? thrown.parameters.migrate_to_chat_id : undefined;
      if (movedTo !== undefined && String(movedTo) !== current) {
        this.noteMove(payload.chat_id, String(movedTo));
        return await this.inChat(method, payload, signal, seconds);
      }
      const error = this.#describe(thrown);
      const { kind, waitSeconds, description } = error;
      if (kind === "limited") this.#notBefore.set(current, performance.now() + waitSeconds * 1000);
      if (kind !== "uncertain") throw error;
      await this.call((api, signal) => api.getMe(signal), signal, PROBE_SECONDS);
      const message = `delivery is uncertain: Telegram did not respond (${description}).`;
      throw new TelegramError("uncertain", `${message} It was not sent again.`, 0, description);
    });
  }
}

export const PRIVACY_ADVICE =
  "where privacy mode shows it only taps, replies and commands with its name. Make the bot an admin of the group";

export function isGroup(chat: string): boolean {
  return chat.startsWith("-");
}

/** Telegram's privacy mode is on by default. It hides a group's other messages from a bot that is no admin. */
export async function seesOnlyReplies(bot: Bot, chat: string, signal: AbortSignal): Promise<boolean> {
  if (!isGroup(chat)) return false;
  const me = await bot.call((api, signal) => api.getMe(signal), signal);
  if (me.can_read_all_group_messages) return false;
  const request = { chat_id: bot.currentChat(chat), user_id: me.id };
  // A chat that has moved or is gone refuses this. The next send deals with that.
  const member = await bot.call((api, signal) => api.getChatMember(request, signal), signal)
    .catch((error) => error.kind === "refused" ? undefined : Promise.reject(error));
  return member !== undefined && member.status !== "administrator";
}
