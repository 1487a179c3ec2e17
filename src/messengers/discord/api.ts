import { type RawFile, type RequestMethod, REST, type RouteLike } from "@discordjs/rest";
import * as z from "zod/mini";
import { backoffMs, pause } from "../../base/async.ts";
import { MessengerError } from "../messenger.ts";
import { unpooledClient } from "../network.ts";
import { asMessengerError, BAD_TOKEN, slowDown } from "./failures.ts";
import { parsedAs } from "./shapes.ts";

const DEFAULT_API_BASE = "https://discord.com/api";
const NOT_DISCORD = "The response is not Discord's. Check the network, and api_base.";
const REQUEST_LIMIT_MS = 15_000;
const UPLOAD_LIMIT_MS = 55_000;
/** A channel's usual limit is over within this. A longer wait is the caller's to plan. */
const LONGEST_WAIT_SECONDS = 6;

type LibraryResponse = Awaited<ReturnType<REST["queueRequest"]>>;

interface ApiCall<T> {
  /** What the response must look like. Without it, the response is not read. */
  readonly expects?: z.ZodMiniType<T>;
  readonly body?: object;
  readonly files?: RawFile[];
  readonly query?: Record<string, string>;
  readonly signal: AbortSignal;
}

const TOO_MANY = z.object({ retry_after: z.number(), global: z.optional(z.boolean()) });
const EVERY_ROUTE = "*";
const WAIT_WHEN_UNTOLD_SECONDS = 5;
/** Discord rounds its figures, and a timer may fire a little early. */
const MARGIN_MS = 50;

/**
 * When each route may be called again. The library would keep this too, but it waits on timers that no signal
 * can end, and it repeats at once a 429 that has no `Retry-After`.
 */
class RateLimits {
  readonly #opensAt = new Map<string, number>();

  secondsUntilOpen(method: string, path: string): number {
    // Responses to interactions are outside the limit on all routes.
    const routes = path.startsWith("/interactions/") ? [] : [EVERY_ROUTE];
    const times = [...routes, routeOf(method, path)].map((route) => this.#opensAt.get(route) ?? 0);
    return Math.max(0, ...times.map((time) => (time - performance.now()) / 1000));
  }

  note(method: string, path: string, { status, headers }: Response, body: string): void {
    for (const [route, time] of this.#opensAt) if (time < performance.now()) this.#opensAt.delete(route);
    const close = (route: string, seconds: number): void => {
      this.#opensAt.set(route, performance.now() + seconds * 1000 + MARGIN_MS);
    };
    if (status === 429) {
      const told = parsedAs(TOO_MANY, body);
      const seconds = told?.retry_after || Number(headers.get("Retry-After")) || WAIT_WHEN_UNTOLD_SECONDS;
      // Without Discord's own body, it is the proxy in front of Discord that has blocked this address.
      if (!told || told.global) close(EVERY_ROUTE, seconds);
      close(routeOf(method, path), seconds);
    } else if (headers.get("X-RateLimit-Remaining") === "0") {
      close(routeOf(method, path), Number(headers.get("X-RateLimit-Reset-After")) || 1);
    }
  }
}

/** The messages of one channel share their limit. */
function routeOf(method: string, path: string): string {
  return `${method} ${path.replace(/\/messages\/\d+$/, "/messages/*")}`;
}

/** Discord's REST API. Each call is made once, and throws only `MessengerError`. */
export class Api {
  readonly #token: string;
  readonly #rest: REST;
  readonly #limits = new RateLimits();

  constructor(token: string, private readonly apiBase = DEFAULT_API_BASE) {
    this.#token = token;
    this.#rest = new REST({
      api: apiBase,
      version: "10",
      retries: 0,
      timeout: UPLOAD_LIMIT_MS,
      hashSweepInterval: 0,
      handlerSweepInterval: 0,
      // The library's types describe undici's fetch, which takes and gives the same things.
      makeRequest: (url, init) => this.#fetch(url, init as RequestInit),
    });
  }

  async call<T = void>(method: `${RequestMethod}`, path: RouteLike, call: ApiCall<T>): Promise<T> {
    if (!/^[!-~]+$/.test(this.#token)) throw new MessengerError("refused", BAD_TOKEN);
    const response = await this.#request(method, path, call);
    if (!call.expects) return undefined as T;
    const { success, data } = call.expects.safeParse(response);
    if (success) return data;
    throw new MessengerError("unavailable", NOT_DISCORD);
  }

  async #request(method: string, path: RouteLike, call: ApiCall<unknown>): Promise<unknown> {
    const { body, files, query, signal } = call;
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

  async #fetch(url: string, init: RequestInit): Promise<LibraryResponse> {
    const path = new URL(url).pathname.slice(new URL(`${this.apiBase}/v10`).pathname.length);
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
    return new Response(body || null, { status, headers: kept }) as LibraryResponse;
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
