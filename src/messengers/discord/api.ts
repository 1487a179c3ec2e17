import { type RawFile, type RequestMethod, REST, type RouteLike } from "@discordjs/rest";
import type * as z from "zod/mini";
import { backoffMs, pause } from "../../base/async.ts";
import { MessengerError } from "../messenger.ts";
import { unpooledClient } from "../network.ts";
import { asMessengerError, BAD_TOKEN, slowDown } from "./failures.ts";
import { RateLimits } from "./rate_limits.ts";

const DEFAULT_API_BASE = "https://discord.com/api";
const REQUEST_LIMIT_MS = 15_000;
const UPLOAD_LIMIT_MS = 55_000;
/** A channel's usual limit is over within this. A longer wait is the caller's to plan. */
const LONGEST_WAIT_SECONDS = 6;

export interface ApiCall<T> {
  /** What the response must look like. Without it, the response is not read. */
  readonly expects?: z.ZodMiniType<T>;
  readonly body?: object;
  readonly files?: RawFile[];
  readonly query?: Record<string, string>;
  readonly signal: AbortSignal;
}

/** Discord's REST API. Each call is made once, and throws only `MessengerError`. */
export class Api {
  readonly #token: string;
  readonly #rest: REST;
  readonly #limits = new RateLimits();

  constructor(token: string, apiBase = DEFAULT_API_BASE) {
    this.#token = token;
    const pathStart = new URL(`${apiBase}/v10`).pathname.length;
    this.#rest = new REST({
      api: apiBase,
      version: "10",
      retries: 0,
      timeout: UPLOAD_LIMIT_MS,
      hashSweepInterval: 0,
      handlerSweepInterval: 0,
      // The library's types describe undici's fetch, which takes and gives the same things.
      makeRequest: (url, init) =>
        this.#fetch(url, new URL(url).pathname.slice(pathStart), init as RequestInit),
    });
  }

  async call<T = void>(method: `${RequestMethod}`, path: RouteLike, call: ApiCall<T>): Promise<T> {
    if (!/^[!-~]+$/.test(this.#token)) throw new MessengerError("refused", BAD_TOKEN);
    const response = await this.#request(method, path, call);
    if (!call.expects) return undefined as T;
    const { success, data } = call.expects.safeParse(response);
    if (success) return data;
    throw new MessengerError(
      "unavailable",
      "The response is not Discord's. Check the network, and api_base.",
    );
  }

  async #request(
    method: string,
    path: RouteLike,
    { body, files, query, signal }: ApiCall<unknown>,
  ): Promise<unknown> {
    // The library never takes its listener off a signal, so it gets one that ends with the call.
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, files?.length ? UPLOAD_LIMIT_MS : REQUEST_LIMIT_MS);
    signal.addEventListener("abort", end);
    try {
      signal.throwIfAborted();
      // After a 401 the library forgets the token, and would fail in other words.
      return await this.#rest.setToken(this.#token).request({
        method: method as RequestMethod,
        fullRoute: path,
        auth: !path.startsWith("/interactions/"),
        query: new URLSearchParams(query),
        signal: ending.signal,
        body,
        files,
      });
    } catch (error) {
      if (!signal.aborted && !ending.signal.aborted) throw asMessengerError(error, this.#token);
      throw new MessengerError("unavailable", "Discord did not respond in time. Check the network.");
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
    }
  }

  async #fetch(
    url: string,
    path: string,
    init: RequestInit,
  ): Promise<Awaited<ReturnType<REST["queueRequest"]>>> {
    const method = init.method ?? "GET";
    // The library lets one call a route at a time get here, so each knows of the response before it.
    const wait = this.#limits.secondsUntilOpen(method, path);
    if (wait > LONGEST_WAIT_SECONDS) throw slowDown(wait);
    if (wait > 0) await pause(wait * 1000, init.signal!);

    // A kept connection may have died while the machine slept, and a tap must be acknowledged within 3 s.
    const response = await fetch(url, { ...init, client: unpooledClient(), redirect: "error" });
    const body = await response.text();
    const { status, headers } = response;
    this.#limits.note(method, path, response, body);
    if (status === 429) throw slowDown(this.#limits.secondsUntilOpen(method, path));
    // The limits' headers are left out, so that the library does not wait for them as well.
    const kept = { "Content-Type": body && headers.get("Content-Type") || "text/plain" };
    return new Response(body || null, { status, headers: kept }) as Awaited<ReturnType<REST["queueRequest"]>>;
  }
}

/** For a call that nobody waits for. Makes it up to three times, and gives undefined if it never succeeds. */
export async function attempt<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  for (let tries = 1; !signal.aborted; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof MessengerError)) throw error;
      if (error.kind === "refused" || error.waitSeconds > 30 || tries === 3) break;
      await pause(error.waitSeconds * 1000 || backoffMs(tries - 1, 300, 600), signal);
    }
  }
}
