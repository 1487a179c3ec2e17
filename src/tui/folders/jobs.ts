import { hasFailed, isActive, listJobs, type ScheduledJob } from "../../feeds/feeds.ts";
import { clockIn, jobLines } from "../../feeds/lines.ts";
import { dim, type StyledSpan } from "../drawing/lines.ts";
import { heading, INDENT, prose } from "../drawing/paragraphs.ts";
import type { Folder, Item, ItemRow, Page, ScreenContext } from "../parts.ts";
import { FeedReading } from "./feed_reading.ts";

function troublesOf(job: ScheduledJob): StyledSpan[] {
  return [
    ...hasFailed(job) ? [{ text: "✗ failed ", color: "red" } as const] : [],
    ...job.isOverdue ? [{ text: "! overdue ", color: "yellow" } as const] : [],
  ];
}

function jobItem(job: ScheduledJob, index: number): Item {
  const { agent, id, schedule, nextRun } = job;
  const [key, title] = [`job ${agent} ${id ?? index}`, job.name ?? id ?? "(no name)"];
  const row = (): ItemRow => ({
    title,
    detail: [...troublesOf(job), dim([agent, isActive(job) ? schedule : "off"].filter(Boolean).join(" · "))],
    time: isActive(job) ? nextRun : undefined,
  });
  function page(): Page {
    const [first = "", ...rest] = jobLines(job, clockIn()).split("\n");
    const block = [heading(first), ...rest.flatMap((line) => prose(line.trim(), {}, INDENT))];
    return { key, title, content: () => [block] };
  }
  return { key, row, page };
}

export function jobsFolder(screen: ScreenContext): Folder {
  const reading = new FeedReading(screen, (services, signal) => listJobs({ all: true }, services, signal));
  return {
    name: "Jobs",
    badge: () => reading.badge(),
    items: () => reading.result?.jobs.map(jobItem) ?? [],
    remarks: (isEmpty) => reading.remarks(isEmpty && "No jobs."),
    load: reading.load,
  };
}
