// `--at` and `--after`: when a task may start, and what it is given of the tasks before it.

import { usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { parseDuration } from "../../base/text/times.ts";
import { LONGEST_WAIT } from "../../store/calls.ts";
import { followClock } from "../../store/clock.ts";
import { completeId, resolveId } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import type { Schedule, UnstartedTask } from "../../store/queue.ts";
import { PERSON } from "../../config/names.ts";
import type { Plan } from "../plan.ts";
import type { ContextFile } from "../request.ts";
import { lookAtTask, withExactResult } from "./follow.ts";

const EXAMPLES =
  'a time of day such as 03:00 or 6am, a date and time such as "2027-01-31 03:00", or a delay such as 90m';
const TIME_OF_DAY = /^(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)? ?([ap]m)?$/i;
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?$/;

function nextTimeOfDay(text: string, now: number): number | undefined {
  const [, hours, minutes, seconds, half] = TIME_OF_DAY.exec(text) ?? [];
  if (!(minutes || half) || Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? Number(hours) % 12 + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hours);
  const today = new Date(now * 1000);
  // By the calendar, since a day has 23 or 25 hours when summer time begins or ends.
  const onDay = (days: number): number =>
    new Date(
      today.getFullYear(),
      today.getMonth(),
      today.getDate() + days,
      hour,
      Number(minutes ?? 0),
      Number(seconds ?? 0),
    )
      .getTime() / 1000;
  return onDay(0) > now ? onDay(0) : onDay(1);
}

function dateAndTime(text: string): number | undefined {
  const [, date, time, zone = ""] = DATE_AND_TIME.exec(text) ?? [];
  const seconds = Date.parse(`${date}T${time}${zone}`) / 1000;
  // The parser would take 30 February for 2 March.
  return date && seconds && new Date(date).toISOString().startsWith(date) ? seconds : undefined;
}

/** Throws a `usage` error for a text that is no time, or one that is past or too far off. */
export function parseStart(given: string, now: number): Pick<Schedule, "notBefore" | "isDelay"> {
  const text = given.trim();
  // A bare 9 could be nine o'clock as well as nine seconds.
  const delay = /^[\d.]+$/.test(text) ? undefined : parseDuration(text);
  const notBefore = delay === undefined ? nextTimeOfDay(text, now) ?? dateAndTime(text) : now + delay;
  const quoted = JSON.stringify(excerpt(given, 50));
  if (notBefore === undefined) throw usageError(`${quoted} is not a time to start at. Give ${EXAMPLES}.`);
  if (notBefore < now - 60) throw usageError(`${quoted} is in the past. Give a later time, or none.`);
  if (notBefore > now + LONGEST_WAIT) {
    throw usageError(`${quoted} is more than 30 days off. Give an earlier time.`);
  }
  return { notBefore, isDelay: delay !== undefined };
}

/** Throws for a task that is not there, and for a time that is none. */
export function scheduleOf(
  { request: { after = [], at, waitsForLimit }, origin, settings }: Plan,
  journal: Journal,
): Schedule {
  if (settings.needsApproval && (after.length > 0 || at !== undefined)) {
    throw usageError(
      "a call that needs approval runs as it was shown, at once. Send it when its time has come.",
    );
  }
  if (settings.needsApproval && waitsForLimit) {
    throw usageError(
      "an approval is for one run, so this call cannot resume by itself. Leave out --wait-for-limit.",
    );
  }
  const whole = (given: string): string =>
    origin.sender === PERSON
      ? resolveId(journal, "task", given)
      : lookAtTask(journal, completeId(journal, "task", given)).id;
  return {
    after: after.length > 0 ? [...new Set(after.map(whole))] : undefined,
    ...at !== undefined && parseStart(at, followClock(journal)),
  };
}

/** The results of the tasks that this one follows, as its sender would collect them. */
export function earlierResults(journal: Journal, { after = [], caller }: UnstartedTask): ContextFile[] {
  return after.map((id) => {
    const { agent, result } = withExactResult(journal, lookAtTask(journal, id), caller);
    return { name: `the result of task ${id} (${agent})`, text: result };
  });
}
