// How the values and ids of any feed are read, whatever their type turns out to be.

import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { type JsonObject, valueAt } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
import type { ScheduledJob } from "./feed.ts";

const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;
/** As a shell script quotes it. Other counts of digits may be a date without its dashes. */
const UNIX_TIME = /^\d{10}(?:\d{3})?(?:\.\d+)?$/;
const YEAR_10000 = 253_402_300_800;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LEAST_MILLISECONDS = 1e11;

/** One clean line, or undefined for a value that is empty or not text. */
export function lineOf(value: unknown, limit = 120): string | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  return excerpt(plainText(String(value)), limit) || undefined;
}

export function previewOf(value: unknown): string {
  return lineOf(value, 240) ?? "";
}

/** ISO 8601, which is UTC unless it has a zone, or Unix seconds or milliseconds. */
export function timeOf(value: unknown): number | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  const unix = typeof value === "number" ? value : UNIX_TIME.test(text) ? Number(text) : undefined;
  const seconds = unix === undefined ? isoSeconds(text) : unix / (unix < LEAST_MILLISECONDS ? 1 : 1000);
  return seconds > 0 && seconds < YEAR_10000 ? seconds : undefined;
}

function isoSeconds(text: string): number {
  const [, date, time = "00:00", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  // `Date` takes the 30th of February for a day in March.
  if (!date || new Date(date).getUTCDate() !== Number(date.slice(-2))) return NaN;
  return Date.parse(`${date}T${time.replace(",", ".")}${offset}`) / 1000;
}

/** The value as it can be shown, if it is given and is no time. */
export function oddTime(value: unknown): string | undefined {
  if (!value || timeOf(value) !== undefined) return undefined;
  return typeof value === "object" ? "a list or an object" : lineOf(JSON.stringify(value), 40);
}

/** A job from fields with the names that a `feed_command` uses. */
export function jobOf(fields: JsonObject): Omit<ScheduledJob, "agent"> {
  const { id, name, state, enabled, schedule, next_run, last_run, last_status, last_error } = fields;
  return {
    id: lineOf(id),
    name: lineOf(name),
    state: lineOf(state),
    enabled: !/^(false|0|no)$/i.test(String(typeof enabled === "object" || enabled)),
    schedule: [schedule, ...["display", "expr", "kind"].map((key) => valueAt(schedule, key))]
      .map((value) => lineOf(value)).find(Boolean),
    nextRun: timeOf(next_run),
    oddNextRun: oddTime(next_run),
    lastRun: timeOf(last_run),
    lastStatus: lineOf(last_status),
    lastError: lineOf(last_error, 500),
  };
}

/** Whether an answer says that there is nothing to report, by the rule that Hermes delivers by. */
export function isSilent(answer: string): boolean {
  const lines = answer.trim().split("\n");
  const isToken = (line = ""): boolean => /^(\[SILENT\]|SILENT|NO[_ ]REPLY)$/i.test(line.trim());
  return /^(\[SILENT\]|$)/i.test(answer.trim()) || isToken(lines[0]) || isToken(lines.at(-1));
}

/** An agent's id for a report, in a form that can be printed on one line and typed back. */
export function spelledId(id: string): string {
  return visibleText(
    id.replace(/[\t\n\r]|\\(?=u\{)/g, (unseen) => `\\u{${unseen.charCodeAt(0).toString(16)}}`),
  );
}

export function originalId(spelled: string): string {
  return spelled.replace(/\\u\{([\da-f]{1,5})\}/g, (_, code) => String.fromCodePoint(parseInt(code, 16)));
}

/** False for an id that a feed could take for a way out of its folder. */
export function isSafeId(id: string): boolean {
  return id !== "" && id.length <= 2000 && !/^\/|\0|(^|\/)\.\.(\/|$)/.test(id);
}

export function checkId(id: string): void {
  if (isSafeId(id)) return;
  throw new HailError("other", `"${excerpt(spelledId(id), 60)}" is not a report's id. See: hail inbox --all`);
}
