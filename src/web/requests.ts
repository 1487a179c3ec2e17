// The checks of a request to the page, and the response that refuses one.

import { asHailError, type ErrorKind } from "../base/errors.ts";
import { isObject, type JsonObject, parseJson, stringAt } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { shortHash } from "../base/text/short_ids.ts";
import { type ListenAddress, sourceRefusal } from "../http/address.ts";
import { type Device, pairDevice, recogniseDevice } from "../store/devices.ts";
import type { Journal } from "../store/journal.ts";
import { masked } from "../store/messages.ts";

/** A request that HTTP has a status for. */
export class HttpRefusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

const STATUSES: Partial<Record<ErrorKind, number>> = { usage: 400, not_found: 404, other: 500 };

/** The page shows `error` to the person. */
export function errorResponse(error: unknown): Response {
  const { kind, message } = asHailError(error);
  const status = error instanceof HttpRefusal ? error.status : STATUSES[kind] ?? 409;
  return Response.json({ error: masked(plainText(message)) }, { status });
}

/** Throws for a request from anywhere but hail's own page, whether or not its browser is paired. */
export function checkSource(request: Request, peer: string, address: ListenAddress): void {
  const notOwnPage = "Only hail's own page may call this.";
  const refusal = sourceRefusal(request, peer, address, {
    host: "This Host is not served. Use the address that hail pair printed.",
    origin: notOwnPage,
  });
  if (refusal) throw new HttpRefusal(...refusal);
  // Another port of this host is the same site, so it gets the cookie. It cannot add a header without asking first.
  const needsHeader = request.method !== "GET" || new URL(request.url).pathname.startsWith("/api/");
  if (needsHeader && !request.headers.has("x-hail-page")) throw new HttpRefusal(403, notOwnPage);
}

export async function readBody(request: Request, largestMib = 1): Promise<JsonObject> {
  const largest = largestMib * 2 ** 20;
  const decoder = new TextDecoder();
  let [text, size] = ["", 0];
  try {
    for await (const bytes of request.body ?? []) {
      if ((size += bytes.length) > largest) break;
      text += decoder.decode(bytes, { stream: true });
    }
  } catch {
    throw new HttpRefusal(400, "The body broke off. Send it again.");
  }
  if (size > largest) throw new HttpRefusal(413, `That is over ${largestMib} MiB. Send less.`);
  const { value, problem = "is not a JSON object" } = parseJson(text);
  if (!isObject(value)) throw new HttpRefusal(400, `The body ${problem}.`);
  return value;
}

export function countIn(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name) ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

export function requiredCount(query: URLSearchParams, name: string): number {
  const count = countIn(query, name);
  if (count === undefined) throw new HttpRefusal(400, `Give a number as ${name}.`);
  return count;
}

export function requiredText(body: JsonObject, field: string): string {
  const text = body[field];
  if (typeof text !== "string" || text.trim() === "") throw new HttpRefusal(400, `The ${field} is missing.`);
  return text;
}

const WRONG_CODES_A_MINUTE = 10;
/** The longest that browsers allow. Each visit starts it anew. */
const COOKIE_SECONDS = 400 * 24 * 3600;

/** Trades a pairing code for a cookie, and knows a device by it. */
export class DeviceAuth {
  /** Cookies ignore ports, so each home on a machine needs a name of its own. */
  readonly #cookie: string;
  #wrongAt: number[] = [];

  constructor(readonly journal: Journal) {
    this.#cookie = `hail-${shortHash(journal.home)}`;
  }

  #secretIn({ headers }: Request): string {
    const cookies = headers.get("cookie")?.split(/; */) ?? [];
    return cookies.find((cookie) => cookie.startsWith(`${this.#cookie}=`))?.slice(this.#cookie.length + 1) ??
      "";
  }

  /** The header that gives the browser its secret, or renews the one that it has. */
  cookieFor(request: Request, secret = this.#secretIn(request)): HeadersInit {
    const { headers } = request;
    const isHttps = headers.get("x-forwarded-proto") === "https" ||
      headers.get("origin")?.startsWith("https:");
    const rules = `Max-Age=${COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Strict${isHttps ? "; Secure" : ""}`;
    return { "set-cookie": `${this.#cookie}=${secret}; ${rules}` };
  }

  /** Throws unless the request comes from a paired device. */
  deviceOf(request: Request): Device {
    const device = recogniseDevice(this.journal, this.#secretIn(request));
    if (!device) throw new HttpRefusal(401, "This browser is not paired. On your computer, run: hail pair");
    return device;
  }

  pair(request: Request, body: JsonObject): Response {
    this.#wrongAt = this.#wrongAt.filter((time) => performance.now() - time < 60_000);
    if (this.#wrongAt.length >= WRONG_CODES_A_MINUTE) {
      throw new HttpRefusal(429, "Too many wrong codes were tried. Wait a minute.");
    }
    const [code, name] = [requiredText(body, "code"), stringAt(body, "name") ?? ""];
    const paired = pairDevice(this.journal, code, name, this.#secretIn(request));
    if (paired) return Response.json({}, { headers: this.cookieFor(request, paired.secret) });
    this.#wrongAt.push(performance.now());
    throw new HttpRefusal(403, "That code is wrong, used or too old. For a new one, run: hail pair");
  }
}
