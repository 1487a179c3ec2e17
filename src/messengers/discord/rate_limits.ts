import * as z from "zod/mini";
import { parsedAs } from "./shapes.ts";

const TOO_MANY = z.object({ retry_after: z.number(), global: z.optional(z.boolean()) });
const EVERY_ROUTE = "*";
const WAIT_WHEN_UNTOLD_SECONDS = 5;
/** Discord rounds its figures, and a timer may fire a little early. */
const MARGIN_MS = 50;

/**
 * When each route may be called again. The library would keep this too, but it waits on timers that no signal
 * can end, and it repeats at once a 429 that has no `Retry-After`.
 */
export class RateLimits {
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
