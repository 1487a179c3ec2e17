import type * as z from "zod/mini";
import type { Clock } from "../../../base/clock.ts";
import { HailError, usageError } from "../../../base/errors.ts";
import { type JsonObject, parseObject } from "../../../base/text/json.ts";
import { randomHex } from "../../../base/text/short_ids.ts";
import type { SessionHost } from "../../driver.ts";
import { JOIN, LINKED, REPORT } from "./requests.ts";
import { ClaudeSession } from "./session.ts";

const LARGEST_BODY_BYTES = 8 * 1024 * 1024;

async function bodyOf<Schema extends z.ZodMiniType>(
  request: Request,
  schema: Schema,
): Promise<z.infer<Schema>> {
  if (!(Number(request.headers.get("content-length") ?? Infinity) <= LARGEST_BODY_BYTES)) {
    throw usageError("a request must give its length, of at most 8 MiB");
  }
  const { data, error } = schema.safeParse(parseObject(await request.text().catch(() => "")));
  if (error) throw usageError(`a request has no valid ${error.issues[0]?.path.join(".") || "JSON object"}`);
  return data;
}

/** The mod joins, and then both reports and waits for orders. After any refusal it joins anew. */
export class ClaudeSessions {
  readonly #byLink = new Map<string, ClaudeSession>();

  constructor(readonly host: SessionHost, readonly clock: Clock) {}

  #linked(link: string): ClaudeSession {
    const session = this.#byLink.get(link);
    if (!session || session.isClosed) throw new HailError("temporary", "that link has ended. Join again.");
    return session;
  }

  /** Throws a `HailError` for a request that is not taken. */
  async answer(request: Request): Promise<JsonObject> {
    switch (`${request.method} ${new URL(request.url).pathname}`) {
      case "POST /1/join": {
        const session = new ClaudeSession(await bodyOf(request, JOIN), this.host, this.clock);
        const link = randomHex(16);
        this.#byLink.set(link, session);
        return { link, sharing: session.sharing };
      }
      case "POST /1/orders": {
        const { link, round } = await bodyOf(request, LINKED);
        const orders = await this.#linked(link).nextOrders(round);
        return { orders, sharing: this.#linked(link).sharing };
      }
      case "POST /1/report": {
        const report = await bodyOf(request, REPORT);
        const session = this.#linked(report.link);
        session.take(report);
        return { sharing: session.sharing };
      }
      default:
        throw usageError("a request is not of this hail's mod. Run: hail install claude-code");
    }
  }

  tick(): void {
    for (const [link, session] of this.#byLink) {
      if (session.isClosed) this.#byLink.delete(link);
      else session.checkAlive();
    }
  }
}
