import assert from "node:assert/strict";
import { until } from "../waiting.ts";
import { type ApiRequest, ROUTES } from "./routes.ts";
import { ApiError, controlsOf, type Json } from "./rules.ts";
import { BOT, DIRECT, OWNER, SERVER, TOKEN, World } from "./world.ts";

/** A response in place of the real one; `hang` gives none; `lose` does the work and then fails, and `stall` then hangs. */
export type Fault = "hang" | "lose" | "stall" | { status: number; code?: number; message?: string } | {
  retryAfter: number;
  isGlobal?: boolean;
};

async function parseRequest(request: Request, bytes: BodyInit): Promise<ApiRequest> {
  const url = new URL(request.url);
  const type = request.headers.get("Content-Type") ?? "";
  const content = new Response(bytes, { headers: { "Content-Type": type } });
  if (type === "application/json") return { url, body: await content.json(), files: [] };
  if (!type.startsWith("multipart/form-data")) return { url, body: {}, files: [] };
  const form = await content.formData();
  const files = [...form].filter(([key]) => /^files\[\d+\]$/.test(key)).map(([, file]) => file as File);
  return { url, body: JSON.parse(String(form.get("payload_json"))), files };
}

/** Discord on loopback, and the people who use it. Its disposal fails the test if a rule was broken. */
export class FakeDiscord extends World implements AsyncDisposable {
  /** Each request's route, as `ROUTES` names it. */
  readonly requests: string[] = [];
  /** For each route of a channel, as Discord's headers announce it. */
  channelLimit = { requests: 50, seconds: 1 };
  readonly #faults = new Map<string, Fault[]>();
  readonly #closedUntil = new Map<string, number>();
  readonly #buckets = new Map<string, { left: number; resetsAt: number }>();
  readonly #requestTimes: number[] = [];
  readonly #closing = Promise.withResolvers<void>();
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => this.#serve(request),
  );
  readonly apiBase = `http://127.0.0.1:${this.#server.addr.port}/api`;

  /** Each fault is for one of the route's next requests. */
  fail(route: string, ...faults: Fault[]) {
    assert.ok(ROUTES[route], `${route} is no route`);
    this.#faults.set(route, faults);
  }

  count(route: string) {
    return this.requests.filter((each) => each === route).length;
  }

  get posts() {
    return this.messages.filter(({ author }) => author === BOT);
  }

  /** Waits for a message of the bot's that holds `text`. */
  post(text: string) {
    return until(
      `the bot has posted "${text}"`,
      () => this.posts.find(({ content }) => content.includes(text)),
    );
  }

  /** Waits until the controls are off `message`, and gives its text. */
  async settled(message: Json): Promise<string> {
    await until("the message is settled", () => !message.components.length);
    return message.content;
  }

  untilHeard() {
    return until("the bot is on the gateway", () => this.gateway.isHeard);
  }

  /** Taps a button, or picks from the menu, and gives the bot's response. */
  tap(message: Json, label: string, user: Json = OWNER) {
    return this.responseTo(this.startTap(message, label, user));
  }

  startTap(message: Json, label: string, user: Json = OWNER) {
    for (const { type, custom_id, options = [], ...button } of controlsOf(message)) {
      const option = options.find((option: Json) => option.label === label);
      if (!option && button.label !== label) continue;
      return this.#interact(
        3,
        message,
        { component_type: type, custom_id, values: option && [option.value] },
        user,
      );
    }
    assert.fail(`the message has no control "${label}"`);
  }

  /** Fills in the modal that `response` opened. */
  submit(message: Json, response: Json, value: string, user: Json = OWNER) {
    assert.equal(response.type, 9);
    const components = response.data.components.map(({ component: { custom_id } }: Json) => (
      { type: 18, id: 1, component: { type: 4, id: 2, custom_id, value } }
    ));
    return this.responseTo(
      this.#interact(5, message, { custom_id: response.data.custom_id, components }, user),
    );
  }

  responseTo(interaction: string) {
    return until("the bot responds within 3 s", () => this.interactions.get(interaction)!.response, 3200);
  }

  /** A reply pings the author of `replyTo`, unless `pings` is false. */
  write(
    content: string,
    { user = OWNER, replyTo, channel = replyTo?.channel_id ?? DIRECT, pings = true, ...rest }: Json = {},
  ) {
    return this.addMessage(channel, {
      author: user,
      content,
      mentions: content.includes(`<@${BOT.id}>`) ? [BOT] : replyTo && pings ? [replyTo.author] : [],
      message_reference: replyTo && { type: 0, message_id: replyTo.id, channel_id: channel },
      ...rest,
    });
  }

  replyTo(message: Json) {
    return until(
      "the bot replies",
      () => this.posts.find((post) => post.message_reference?.message_id === message.id),
    );
  }

  #interact(type: number, message: Json, data: Json, user: Json) {
    const { channel_id } = message;
    const event = {
      id: this.newId(),
      token: `aW50ZXJhY3Rpb246${crypto.randomUUID()}`,
      ...{ application_id: BOT.id, type, channel_id, data, message: this.asSeen(message, true) },
      ...channel_id === DIRECT ? { user } : { guild_id: SERVER, member: { user } },
    };
    this.interactions.set(event.id, { event, madeAt: Date.now() });
    this.gateway.dispatch("INTERACTION_CREATE", () => event);
    return event.id;
  }

  async #serve(request: Request): Promise<Response> {
    if (request.headers.get("Upgrade")) {
      return this.gateway.accept(request) ?? this.#faultyResponse("hang", "");
    }
    const asked = `${request.method} ${new URL(request.url).pathname.replace(/^\/api\/v10\//, "/")}`;
    try {
      for (const route of Object.keys(ROUTES)) {
        const [isMatch, ...ids] = new RegExp(`^${route.replaceAll("*", "([^/]+)")}$`).exec(asked) ?? [];
        if (isMatch) return await this.#answer(request, route, ids);
      }
      throw new ApiError(404, 0, "404: Not Found", true);
    } catch (error) {
      const { status, code, message, isMisuse } = error instanceof ApiError
        ? error
        : new ApiError(500, 0, String(error), true);
      if (isMisuse) this.misuses.push(`${asked}: ${message}`);
      return Response.json({ code, message }, { status });
    }
  }

  async #answer(request: Request, route: string, ids: string[]) {
    // A client that is killed breaks off its upload.
    const bytes = await request.bytes().catch(() => Promise.reject(new ApiError(400, 0, "400: Bad Request")));
    const parsed = await parseRequest(request, bytes);
    this.requests.push(route);
    if (!request.headers.get("User-Agent")?.startsWith("DiscordBot (")) {
      throw new ApiError(403, 40333, "the user agent must start with DiscordBot", true);
    }
    const isCallback = route.includes("/interactions/");
    if (!isCallback && request.headers.get("Authorization") !== `Bot ${TOKEN}`) {
      throw new ApiError(401, 0, "401: Unauthorized");
    }
    const headers = isCallback ? {} : this.#charge(route, ids[0]);
    const fault = this.#faults.get(route)?.shift();
    if (fault && fault !== "lose" && fault !== "stall") return await this.#faultyResponse(fault, route);
    const result = ROUTES[route](this, parsed, ...ids);
    if (fault) return this.#faultyResponse(fault === "stall" ? "hang" : { status: 502 }, route);
    return result ? Response.json(result, { headers }) : new Response(null, { status: 204 });
  }

  /** Going past a limit that has been announced is misuse. */
  #charge(route: string, channel: string): Record<string, string> {
    const now = Date.now();
    const refuse = (why: string) => new ApiError(429, 0, why, true);
    if (now < Math.max(this.#closedUntil.get(route) ?? 0, this.#closedUntil.get("all") ?? 0)) {
      throw refuse("a request came before retry_after was over");
    }
    this.#requestTimes.push(now);
    if (now - this.#requestTimes.at(-101)! < 1000) throw refuse("far more than 50 requests a second");
    if (!route.includes("/channels/")) return {};

    const { requests, seconds } = this.channelLimit;
    const key = `${route} ${channel}`;
    if (!(now < this.#buckets.get(key)?.resetsAt!)) {
      this.#buckets.set(key, { left: requests, resetsAt: now + seconds * 1000 });
    }
    const bucket = this.#buckets.get(key)!;
    if (--bucket.left < 0) throw refuse("a request came with none remaining");
    return {
      "X-RateLimit-Bucket": btoa(route),
      "X-RateLimit-Limit": String(requests),
      "X-RateLimit-Remaining": String(bucket.left),
      "X-RateLimit-Reset-After": String((bucket.resetsAt - now) / 1000),
    };
  }

  async #faultyResponse(fault: Exclude<Fault, "lose" | "stall">, route: string) {
    if (fault === "hang") return await this.#closing.promise.then(() => new Response(null, { status: 504 }));
    if ("status" in fault) {
      const { status, code, message = "Refused" } = fault;
      return code === undefined
        ? new Response("<html>Error</html>", { status })
        : Response.json({ code, message }, { status });
    }
    const { retryAfter, isGlobal = false } = fault;
    this.#closedUntil.set(isGlobal ? "all" : route, Date.now() + retryAfter * 1000);
    const headers = {
      "Retry-After": String(Math.ceil(retryAfter)),
      ...isGlobal && { "X-RateLimit-Global": "true" },
    };
    const body = { message: "You are being rate limited.", retry_after: retryAfter, global: isGlobal };
    return Response.json(body, { status: 429, headers });
  }

  async [Symbol.asyncDispose]() {
    this.#closing.resolve();
    this.gateway.state = "down";
    this.gateway.closeAll(4000);
    await until("the gateway's sockets are closed", () => !this.gateway.sockets.size);
    await this.#server.shutdown();
    assert.deepEqual(this.misuses, []);
  }
}
