import { now } from "../../journal/journal.ts";
import { zonedTime } from "../../text/times.ts";

export function isToday(seconds: number): boolean {
  return zonedTime(seconds).slice(0, 10) === zonedTime(now()).slice(0, 10);
}

/** `14:05` for today, or else `11-02 14:05`. */
export function stamp(seconds: number): string {
  return zonedTime(seconds).slice(isToday(seconds) ? 11 : 5, 16).replace("T", " ");
}

/** Always five columns: today's time, or else the date. */
export function shortStamp(seconds: number): string {
  return stamp(seconds).slice(0, 5);
}
