import { type JsonObject, stringAt } from "../base/text/json.ts";
import { shortHash } from "../base/text/short_ids.ts";
import { type Device, pairDevice, recogniseDevice } from "../store/devices.ts";
import type { Journal } from "../store/journal.ts";
import { HttpRefusal, requiredText } from "./requests.ts";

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
    const paired = pairDevice(this.journal, requiredText(body, "code"), stringAt(body, "name") ?? "");
    if (paired) return Response.json({}, { headers: this.cookieFor(request, paired.secret) });
    this.#wrongAt.push(performance.now());
    throw new HttpRefusal(403, "That code is wrong, used or too old. For a new one, run: hail pair");
  }
}
