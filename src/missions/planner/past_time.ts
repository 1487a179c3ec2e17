import { excerpt } from "../../base/text/characters.ts";
import { SYSTEM_CLOCK } from "../../runner/system_clock.ts";
import { Refusal } from "../refusal.ts";
import { parseIsoTime } from "./iso_time.ts";

const CLOCK_SKEW_SECONDS = 60;

/** Unix seconds for the argument `name`, which says when something happened. */
export function pastTime(text: string, name: string): number {
  const seconds = parseIsoTime(text.trim());
  if (seconds === undefined) {
    throw new Refusal(
      "invalid_args",
      `${name} is "${
        excerpt(text, 60)
      }", which is not a time. Write it as 2026-11-02 or 2026-11-02T14:05:00Z.`,
    );
  }
  if (seconds <= SYSTEM_CLOCK.now() + CLOCK_SKEW_SECONDS) return Math.min(seconds, SYSTEM_CLOCK.now());
  throw new Refusal("invalid_args", `${name} is in the future. Check the time and its zone.`);
}
