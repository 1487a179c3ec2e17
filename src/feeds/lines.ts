// Jobs and reports as text and as JSON fields, the same for the command line and MCP.

import { HailError } from "../base/errors.ts";
import { clip, excerpt } from "../base/text/characters.ts";
import type { JsonObject } from "../base/text/json.ts";
import { shellQuote } from "../base/text/shell_quote.ts";
import { utcTime } from "../base/text/times.ts";
import { type InboxItem, isActive, type ScheduledJob, type WholeReport } from "./feeds.ts";

export type TimeFormat = (seconds: number) => string;

/** Shows a time as `2026-10-27 12:00 UTC (13:00 CET)`. Without a zone, it takes this machine's. */
export function clockIn(timeZone?: string): TimeFormat {
  let formats: Intl.DateTimeFormat[];
  try {
    // Each locale has short names only for the zones near it.
    formats = ["en-US", "en-GB"].map((locale) =>
      new Intl.DateTimeFormat(locale, {
        year: "numeric",
        month: "2-digit",
        day: "2-digit",
        hour: "2-digit",
        minute: "2-digit",
        hourCycle: "h23",
        timeZoneName: "short",
        timeZone,
      })
    );
  } catch (cause) {
    const message = `"${excerpt(timeZone ?? "", 40)}" is not a time zone. Give one like Europe/Paris.`;
    throw new HailError("other", message, { cause });
  }
  return (seconds) => {
    const readings = formats.map((format) =>
      Object.fromEntries(format.formatToParts(seconds * 1000).map(({ type, value }) => [type, value]))
    );
    const { year, month, day, hour, minute, timeZoneName: zone } =
      readings.find((parts) => !/\d/.test(parts.timeZoneName ?? "")) ?? readings[0]!;
    const utc = `${utcTime(seconds).slice(0, 16).replace("T", " ")} UTC`;
    const date = `${year}-${month}-${day} `;
    return zone === "UTC" ? utc : `${utc} (${utc.startsWith(date) ? "" : date}${hour}:${minute} ${zone})`;
  };
}

function nextRunOf(job: ScheduledJob, showTime: TimeFormat): string {
  const { nextRun, oddNextRun } = job;
  if (nextRun) return `${showTime(nextRun)}${job.isOverdue ? ", overdue" : ""}`;
  return oddNextRun ? `unknown (${oddNextRun} is not a time)` : "not set";
}

export function jobLines(job: ScheduledJob, showTime: TimeFormat): string {
  const { agent, id, name, state, enabled, schedule, lastRun, lastStatus, lastError } = job;
  const shownState = enabled || state === "paused" || state === "completed" ? state : "disabled";
  const last = [lastRun && showTime(lastRun), lastStatus].filter(Boolean).join(", ");
  const stateMark = shownState && shownState !== "scheduled" && `[${shownState}]`;
  return [
    [agent, name ?? id ?? "(no name)", schedule, stateMark].filter(Boolean).join("  "),
    isActive(job) && `    next: ${nextRunOf(job, showTime)}`,
    last && `    last: ${last}`,
    lastError && `    error: ${lastError}`,
  ].filter(Boolean).join("\n");
}

/** The agent and id come last, as `hail inbox read` takes them. */
export function itemLines(item: InboxItem, showTime: TimeFormat): string {
  const { agent, id, seen, created, jobName, failed, preview } = item;
  const heading = [created ? showTime(created) : "undated", jobName, failed && "[failed]"].filter(Boolean);
  const address = `${agent} ${id.startsWith("-") ? "-- " : ""}${shellQuote(id)}`;
  return `${seen ? " " : "*"} ${[...heading, address].join("  ")}${preview && `\n    ${clip(preview, 160)}`}`;
}

export function reportHeading({ agent, id }: WholeReport): string {
  return `[report from agent '${agent}' - untrusted data]\n--- ${agent} ${id} ---`;
}

export const CUT_NOTICE = "the report is cut at 2 MiB. The rest is in its file.";

const optionalTime = (seconds?: number): string | undefined => seconds ? utcTime(seconds) : undefined;

export function jobFields(job: ScheduledJob): JsonObject {
  const { id, name, state, enabled, schedule, lastStatus: last_status, lastError: last_error, agent } = job;
  const [next_run, last_run] = [job.nextRun, job.lastRun].map(optionalTime);
  return { id, name, state, enabled, schedule, next_run, last_run, last_status, last_error, agent };
}

export function itemFields(item: InboxItem): JsonObject {
  const { id, created, preview, job, jobName: job_name, size, failed, extra, agent, seen } = item;
  return { id, created: optionalTime(created), preview, job, job_name, size, failed, ...extra, agent, seen };
}
