import { zonedTime } from "../../base/text/times.ts";
import { SYSTEM_CLOCK } from "../../runner/system_clock.ts";

export function isToday(seconds: number): boolean {
  return zonedTime(seconds).slice(0, 10) === zonedTime(SYSTEM_CLOCK.now()).slice(0, 10);
}

/** `14:05` for today, or else `11-02 14:05`. */
export function stamp(seconds: number): string {
  return zonedTime(seconds).slice(isToday(seconds) ? 11 : 5, 16).replace("T", " ");
}

/** Today's time, or an earlier day's date. A day to come keeps its time, since it may be minutes away. */
export function shortStamp(seconds: number): string {
  return seconds > SYSTEM_CLOCK.now() ? stamp(seconds) : stamp(seconds).slice(0, 5);
}
