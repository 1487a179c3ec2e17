import { zonedTime } from "../../base/text/times.ts";

export function isToday(seconds: number, now: number): boolean {
  return zonedTime(seconds).slice(0, 10) === zonedTime(now).slice(0, 10);
}

/** `14:05` for today, or else `11-02 14:05`. */
export function stamp(seconds: number, now: number): string {
  return zonedTime(seconds).slice(isToday(seconds, now) ? 11 : 5, 16).replace("T", " ");
}

/** Today's time, or an earlier day's date. A day to come keeps its time, since it may be minutes away. */
export function shortStamp(seconds: number, now: number): string {
  return seconds > now ? stamp(seconds, now) : stamp(seconds, now).slice(0, 5);
}
