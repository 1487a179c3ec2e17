import { HailError } from "../base/errors.ts";
import { duration } from "../base/text/times.ts";
import { messageClock } from "../store/clock.ts";
import type { Journal } from "../store/journal.ts";

export const MINUTE = 60;
export const DAY = 86_400;
/** Bounds the search for calls that started long after they were sent. */
export const LONGEST_WAIT = 30 * DAY;

export function overBudget(reason: string, secondsLeft: number): HailError {
  return new HailError(
    "temporary",
    `refused: ${reason} Do not retry now: there is room again in ${duration(secondsLeft)}.`,
  );
}

/** Which asks count against a limit. */
export interface CountedAsks {
  /** In SQL, over an ask and its call. */
  readonly condition: string;
  readonly values?: readonly string[];
  /** For a task that leaves the queue: the others count from their start, and not while they wait. */
  readonly startingAsk?: number;
}

/** Seconds until the window holds fewer than `limit` of the asks, or undefined if it does now. */
export function waitForRoom(
  journal: Journal,
  limit: number,
  window: number,
  { condition, values = [], startingAsk }: CountedAsks,
): number | undefined {
  const { earliest, written, time: present } = messageClock(
    journal,
    startingAsk === undefined ? window : window + LONGEST_WAIT,
  );
  const since = present - window;
  const time = startingAsk === undefined ? written : `iif(has_started, ${written} + waited, NULL)`;
  const asks = `FROM messages CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND ts > ? AND ${condition}`;
  // An index counts the asks, but cannot sort them by `time`, which is slow in a busy journal.
  if (!journal.get(`SELECT 1 ${asks} LIMIT 1 OFFSET ?`, earliest, ...values, limit - 1)) return undefined;
  const oldest = journal.get<{ time: number }>(
    `SELECT ${time} AS time ${asks} AND time > ? ORDER BY time DESC LIMIT 1 OFFSET ?`,
    earliest,
    ...values,
    since,
    limit - 1,
  );
  return oldest && oldest.time - since;
}
