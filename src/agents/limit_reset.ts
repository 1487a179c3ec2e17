import { parseDuration } from "../base/text/times.ts";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const AFTER =
  /(?:try again|retry(?:ing)?|resets?)[ -](?:in|after):? ((?:\d+(?:\.\d+)? ?[a-z]*,? ?(?:and )?){1,4})/i;
const UNIT = /(\d+(?:\.\d+)?) ?(?:(ms|[smhd])(?![a-z])|(s)ec|(m)in|(h)(?:ou)?r|(d)ay)/g;
/** As Codex words it, in the zone of its machine. */
const AT = /try again at (?:([a-z]{3}) (\d+)(?:st|nd|rd|th), (\d{4}) )?(\d+):(\d\d) ([ap])m/i;

function secondsIn(words: string): number | undefined {
  const parts = [...words.toLowerCase().matchAll(UNIT)].map(([, amount, ...units]) =>
    amount + units.join("")
  );
  // A bare number is seconds, as in the header Retry-After.
  return parseDuration(parts.join("") || words.trim());
}

/** When a usage limit resets, in Unix seconds, if a program's words about the limit say so. */
export function resetTimeIn(words: string, now: number): number | undefined {
  const after = AFTER.exec(words)?.[1];
  const seconds = after === undefined ? undefined : secondsIn(after);
  if (seconds !== undefined) return now + seconds;
  const [, month, day, year, hour, minute, half] = AT.exec(words) ?? [];
  if (half === undefined) return undefined;
  const date = new Date(now * 1000);
  if (month) date.setFullYear(Number(year), MONTHS.indexOf(month.toLowerCase()), Number(day));
  // The seconds are left out, so the limit may last until the end of that minute.
  return date.setHours(Number(hour) % 12 + (half.toLowerCase() === "p" ? 12 : 0), Number(minute) + 1, 0, 0) /
    1000;
}
