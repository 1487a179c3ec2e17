// The wall clock can be set to any time at any moment. The journal notices such a step by the machine's uptime,
// moves the time limits that are still running along with it, and remembers it for those who judge a record's age.

import { DAY_SECONDS } from "../base/clock.ts";
import type { Journal } from "./journal.ts";
import { lastMessageId } from "./messages.ts";
import { readMetaJson, writeMeta } from "./meta.ts";

/** Uptime comes in whole seconds, so a smaller difference between the two clocks is no step. */
const SMALLEST_STEP_SECONDS = 3;
const READING_LIFETIME_SECONDS = 3600;
/** A machine that was off looks as if its clock had stepped forward. Up to this long, that is likelier. */
const LONGEST_PAUSE_SECONDS = 7 * DAY_SECONDS;
const STEPS_KEPT = 100;

interface Step {
  readonly from: number;
  readonly to: number;
  /** The last message that was dated before the step. */
  readonly lastMessage: number;
  /** The machine was restarted meanwhile, so a step forward may be the time for which it was off. */
  readonly hasRestarted: boolean;
}

interface Reading {
  readonly wall: number;
  readonly uptime: number;
  /** Shows a restart after which the uptime has already passed its last reading. */
  readonly boot?: string;
}

interface ClockRecord extends Reading {
  /** Newest first. */
  readonly steps: readonly Step[];
}

function recordOf(journal: Journal): ClockRecord | undefined {
  return readMetaJson(journal, "clock");
}

function isRestart(last: Reading, next: Reading): boolean {
  return next.uptime < last.uptime ||
    (last.boot !== undefined && next.boot !== undefined && last.boot !== next.boot);
}

/** By how much the wall clock has stepped between two readings, or 0. */
function stepBetween(last: Reading, next: Reading): number {
  const seconds = next.wall - last.wall - (next.uptime - (isRestart(last, next) ? 0 : last.uptime));
  return Math.abs(seconds) < SMALLEST_STEP_SECONDS ? 0 : seconds;
}

function moveTimeLimits(journal: Journal, seconds: number, lastReading: number): void {
  const updates = [
    `decisions SET asked = asked + :by, delivered = delivered + :by, deadline = deadline + :by, booted = booted + :by
     WHERE question IS NOT NULL AND ended IS NULL`,
    // An owner gate that has just closed still counts for the limit on challenges, and for a denial.
    `decisions SET created = created + :by, expires = expires + :by, closed = closed + :by
     WHERE closed IS NULL OR (kind = 'gate' AND expires > :dayBefore)`,
    "deliveries SET failing_since = failing_since + :by WHERE state = 'queued'",
    "tasks SET not_before = not_before + :by WHERE NOT has_ended AND is_delay",
    "pairing_codes SET expires = expires + :by",
    `mission_leases SET body = json_set(body, '$.expires_at',
       strftime('%Y-%m-%dT%H:%M:%SZ', unixepoch(body ->> 'expires_at') + round(:by), 'unixepoch'))
     WHERE status = 'active'`,
  ];
  for (const update of updates) {
    journal.run(`UPDATE ${update}`, { by: seconds, dayBefore: lastReading - DAY_SECONDS });
  }
}

function recordReading(journal: Journal): number {
  const last = recordOf(journal);
  const next = { boot: journal.clock.bootId(), wall: journal.clock.now(), uptime: journal.clock.uptime() };
  const steps = [...last?.steps ?? []];
  const seconds = last ? stepBetween(last, next) : 0;
  if (last && seconds !== 0) {
    // The step's moment is unknown. The one chosen makes every record as young as it can be.
    const from = seconds > 0 ? next.wall - seconds : last.wall;
    const hasRestarted = isRestart(last, next);
    steps.unshift({ from, to: from + seconds, lastMessage: lastMessageId(journal), hasRestarted });
    // The hours for which the machine was off must not prolong an approval.
    if (seconds < 0 || !hasRestarted) moveTimeLimits(journal, seconds, last.wall);
  }
  writeMeta(journal, "clock", { ...next, steps: steps.slice(0, STEPS_KEPT) });
  return next.wall;
}

/** The time by which to set or check a stored time limit. Call it before reading the limit, which it may move. */
export function followClock(journal: Journal): number {
  const [last, next] = [recordOf(journal), { wall: journal.clock.now(), uptime: journal.clock.uptime() }];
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
  for (const { from, to, hasRestarted } of recordOf(journal)!.steps) {
    const isPause = hasRestarted && !hasGoneBack && to > from && to - from <= LONGEST_PAUSE_SECONDS &&
      seconds - left + time - to >= DAY_SECONDS;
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
  /** Needs `time` bound to `:time`. As part of the text, it would have the journal keep a new statement for each query. */
  readonly written: string;
  /** No row within the window has a `ts` before this, which lets a query use an index. */
  readonly earliest: number;
}

/**
 * For the rows of the last `window` seconds. Each step is added to the rows before it, except for the time that the
 * machine was off. A row that is still dated in the future gets NULL.
 */
export function messageClock(journal: Journal, window: number): MessageClock {
  const time = followClock(journal);
  let [sql, age, at, earliest] = ["ts", 0, time, time - window];
  for (const { from, to, lastMessage, hasRestarted } of recordOf(journal)!.steps) {
    age += at - to;
    // A step back is dated at the reading before it, and rows may have been written since.
    if (age > window + DAY_SECONDS) break;
    at = from;
    if (hasRestarted && to > from) continue;
    sql += ` + (id <= ${lastMessage}) * (${to - from})`;
    earliest -= Math.max(0, to - from);
  }
  return { time, earliest, written: `iif(${sql} <= :time + ${SMALLEST_STEP_SECONDS + 1}, ${sql}, NULL)` };
}
