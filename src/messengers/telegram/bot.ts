import { Api, GrammyError, HttpError } from "grammy/web";
import { orAfter } from "../../base/async.ts";
import { excerpt } from "../../base/text/characters.ts";
import { MessengerError, type MessengerMemory } from "../messenger.ts";
import { networkReason, neverConnected, unpooledClient } from "../network.ts";

const REQUEST_SECONDS = 20;
const PROBE_SECONDS = 5;

/** grammY's own name for the platform's signal. */
type ApiSignal = Parameters<Api["getMe"]>[0];
export type Request<T> = (api: Api["raw"], signal: ApiSignal) => Promise<T>;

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
    return new TelegramError(
      neverConnected(reason) ? "unavailable" : "uncertain",
      `Telegram cannot be reached (${reason}).`,
      0,
      reason,
    );
  }

  async #attempt<T>(
    request: Request<T>,
    signal: AbortSignal,
    seconds: number,
  ): Promise<{ result: T } | { error: unknown }> {
    // One that has aborted already would go unnoticed by grammY.
    if (signal.aborted) return { error: new Error("the daemon is stopping (Connect)") };
    return await request(this.#api.raw, orAfter(signal, seconds) as ApiSignal).then(
      (result) => ({ result }),
      (error) => ({ error }),
    );
  }

  /** For a request that does no harm if it is made twice. */
  async call<T>(request: Request<T>, signal: AbortSignal, seconds = REQUEST_SECONDS): Promise<T> {
    const attempt = await this.#attempt(request, signal, seconds);
    if ("result" in attempt) return attempt.result;
    const error = this.#describe(attempt.error);
    throw error.kind === "uncertain" ? new TelegramError("unavailable", error.message) : error;
  }

  /**
   * For a request that changes a chat. It keeps to the chat's rate limit, and follows it to a new id. Where the
   * response is lost, the request counts as `uncertain` if Telegram is otherwise up, and as not made in an outage.
   */
  async inChat<T>(
    chat: string,
    request: (chat: string) => Request<T>,
    signal: AbortSignal,
    seconds = REQUEST_SECONDS,
  ): Promise<T> {
    const current = this.currentChat(chat);
    const wait = ((this.#notBefore.get(current) ?? 0) - performance.now()) / 1000;
    if (wait > 0) {
      const message = `Telegram's rate limit lasts ${Math.ceil(wait)} s more.`;
      throw new TelegramError("limited", message, 429, "", wait);
    }
    const attempt = await this.#attempt(request(current), signal, seconds);
    if ("result" in attempt) return attempt.result;

    const movedTo = attempt.error instanceof GrammyError
      ? attempt.error.parameters.migrate_to_chat_id
      : undefined;
    if (movedTo !== undefined && String(movedTo) !== current) {
      this.noteMove(chat, String(movedTo));
      return await this.inChat(chat, request, signal, seconds);
    }
    const error = this.#describe(attempt.error);
    if (error.kind === "limited") this.#notBefore.set(current, performance.now() + error.waitSeconds * 1000);
    if (error.kind !== "uncertain") throw error;
    await this.call((api, signal) => api.getMe(signal), signal, PROBE_SECONDS);
    const message =
      `delivery is uncertain: Telegram did not respond (${error.description}). It was not sent again.`;
    throw new TelegramError("uncertain", message, 0, error.description);
  }
}
