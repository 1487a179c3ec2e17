// Discord resets the token of a bot that logs in 1,000 times in a day, so hail spaces out its logins and never uses
// the last.

import * as z from "zod/mini";
import { backoffMs } from "../../base/async.ts";
import { MessengerError } from "../messenger.ts";
import type { DiscordContext } from "./memory.ts";
import { GATEWAY } from "./shapes.ts";

const COUNTS = z.object({
  left: z.number(),
  resetsAt: z.number(),
  lastAt: z.number(),
  /** Identifies since a session last proved sound. */
  streak: z.number(),
});
type Counts = z.infer<typeof COUNTS>;

/** Discord allows one in 5 s. The rest is for the time that the last one took to arrive. */
const SHORTEST_GAP_MS = 5250;
/** Even if every session fails, this spends under a third of the day's thousand. */
const LONGEST_GAP_MS = 300_000;
/** Discord resets the token of a bot that reaches the limit, so the last one is never used. */
export const IDENTIFIES_KEPT = 1;

export function noIdentifiesLeft(resetsAt: number): string {
  const time = new Date(resetsAt).toISOString().replace(/:\d\d\.\d+Z/, "Z");
  return `The Discord bot has used up the day's logins, so hail hears no answers there until ${time}: one more ` +
    "would reset the token. Stop any other program that uses it, and answer with `hail human answer` until then.";
}

/** Counts new sessions, by Discord's figure and by hail's own, which outlives the daemon. Resuming is free. */
export class IdentifyBudget {
  constructor(private readonly context: DiscordContext) {}

  /** Where to open a new session, and how long to wait first. Throws `limited` if none is left. */
  async check(signal: AbortSignal): Promise<{ readonly url: string; readonly waitMs: number }> {
    const call = { expects: GATEWAY, signal };
    const { url, session_start_limit: told } = await this.context.api.call("GET", "/gateway/bot", call);
    const now = this.context.clock.now() * 1000;
    const counts = this.#counts;
    const { left, resetsAt } = now < counts.resetsAt && counts.left < told.remaining
      ? counts
      : { left: told.remaining, resetsAt: now + told.reset_after };
    this.#update({ left, resetsAt });
    if (left <= IDENTIFIES_KEPT) {
      throw new MessengerError("limited", noIdentifiesLeft(resetsAt), (resetsAt - now) / 1000);
    }
    const gap = backoffMs(counts.streak - 1, SHORTEST_GAP_MS, LONGEST_GAP_MS);
    // The clock may have been set back since.
    return { url, waitMs: Math.max(0, gap - Math.abs(now - counts.lastAt)) };
  }

  /** Stored before the identify is sent, so that a crash cannot lose count of it. */
  spend(): void {
    const { left, streak } = this.#counts;
    this.#update({ left: left - 1, streak: streak + 1, lastAt: this.context.clock.now() * 1000 });
  }

  noteSoundSession(): void {
    this.#update({ streak: 0 });
  }

  get #counts(): Counts {
    return this.context.memory.recall("identifies", COUNTS) ?? { left: 0, resetsAt: 0, lastAt: 0, streak: 0 };
  }

  #update(change: Partial<Counts>): void {
    this.context.memory.remember("identifies", { ...this.#counts, ...change });
  }
}
