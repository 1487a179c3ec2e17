// The wall clock can be set to any time at any moment. The journal notices such a step by the machine's uptime,
// moves the time limits that are still running along with it, and remembers it for those who judge a record's age.

import { uptime } from "../runner/waiting.ts";
import { type Journal, now } from "./journal.ts";
import { lastMessageId } from "./messages.ts";
import { readMeta, writeMeta } from "./meta.ts";

/** Uptime comes in whole seconds, so a smaller difference between the two clocks is no step. */
const SMALLEST_STEP_SECONDS = 3;
const DAY = 86_400;
const READING_LIFETIME_SECONDS = 3600;
/** A machine that was off or paused looks as if its clock had stepped forward. Up to this long, that is likelier. */
const LONGEST_PAUSE_SECONDS = 7 * DAY;
const STEPS_KEPT = 100;

interface Step {
  readonly from: number;
  readonly to: number;
  /** The last message that was dated before the step. */
  readonly lastMessage: number;
}

interface Reading {
  readonly wall: number;
  readonly uptime: number;
}

interface ClockRecord extends Reading {
  /** Newest first. */
  readonly steps: readonly Step[];
}

function recordOf(journal: Journal): ClockRecord | undefined {
  const json = readMeta(journal, "clock");
  return json === undefined ? undefined : JSON.parse(json);
}

/** By how much the wall clock has stepped between two readings, or 0. */
function stepBetween(last: Reading, next: Reading): number {
  const hasRestarted = next.uptime < last.uptime;
  const seconds = next.wall - last.wall - (next.uptime - (hasRestarted ? 0 : last.uptime));
  return Math.abs(seconds) < SMALLEST_STEP_SECONDS ? 0 : seconds;
}

function moveTimeLimits(journal: Journal, seconds: number): void {
  journal.run(
    `UPDATE questions SET created = created + ?1, delivered = delivered + ?1, deadline = deadline + ?1,
       booted = booted + ?1, lease = lease + ?1 WHERE ended IS NULL`,
    seconds,
  );
  journal.run("UPDATE deliveries SET failing_since = failing_since + ? WHERE state = 'queued'", seconds);
  journal.run(
    "UPDATE approvals SET created = created + ?1, expires = expires + ?1 WHERE status IN ('awaiting', 'approved')",
    seconds,
  );
}

function recordReading(journal: Journal): number {
  const [last, next] = [recordOf(journal), { wall: now(), uptime: uptime() }];
  const steps = [...last?.steps ?? []];
  const seconds = last ? stepBetween(last, next) : 0;
  if (last && seconds !== 0) {
    // The step's moment is unknown. The one chosen makes every record as young as it can be.
    const from = seconds > 0 ? next.wall - seconds : last.wall;
    steps.unshift({ from, to: from + seconds, lastMessage: lastMessageId(journal) });
    // The hours for which the machine was off must not prolong an approval.
    if (seconds < 0 || next.uptime >= last.uptime) moveTimeLimits(journal, seconds);
  }
  writeMeta(journal, "clock", JSON.stringify({ ...next, steps: steps.slice(0, STEPS_KEPT) }));
  return next.wall;
}

/** The time by which to set or check a stored time limit. Call it before reading the limit, which it may move. */
export function followClock(journal: Journal): number {
  const [last, next] = [recordOf(journal), { wall: now(), uptime: uptime() }];
  return last && stepBetween(last, next) === 0
    ? next.wall
    : journal.transaction(() => recordReading(journal));
}

/** Follows the clock, and keeps the stored reading recent enough for a restart to show as a fall in uptime. */
export function renewClockReading(journal: Journal): void {
  if (followClock(journal) - recordOf(journal)!.wall < READING_LIFETIME_SECONDS) return;
  journal.transaction(() => recordReading(journal));
}

/** Whatever is dated before this time is really more than `seconds` old, and so may be deleted for its age. */
export function cutoffForAge(journal: Journal, seconds: number): number {
  let time = followClock(journal);
  let [left, lowest, hasGoneBack] = [seconds, Infinity, false];
  for (const { from, to } of recordOf(journal)!.steps) {
    const isPause = !hasGoneBack && to > from && to - from <= LONGEST_PAUSE_SECONDS &&
      seconds - left + time - to >= DAY;
    if (isPause) continue;
    if (time - to >= left) break;
    left -= Math.max(0, time - to);
    [time, lowest] = [from, Math.min(lowest, to)];
    hasGoneBack ||= to < from;
  }
  return Math.min(lowest, time - left);
}

/** The time now, and SQL for when a row of `messages` was written, by that same clock. */
export interface MessageClock {
  readonly time: number;
  readonly written: string;
}

/**
 * For a window of up to a day. A step back is taken off the rows before it, and a row that is still dated in the
 * future gets NULL. A step forward is believed, since the machine may have been off.
 */
export function messageClock(journal: Journal): MessageClock {
  const time = followClock(journal);
  let [sql, age, at] = ["ts", 0, time];
  for (const { from, to, lastMessage } of recordOf(journal)!.steps) {
    age += at - to;
    if (age > DAY) break;
    if (to < from) sql += ` - (id <= ${lastMessage}) * ${from - to}`;
    at = from;
  }
  return { time, written: `iif(${sql} <= unixepoch() + ${SMALLEST_STEP_SECONDS + 1}, ${sql}, NULL)` };
}
