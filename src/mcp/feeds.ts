import * as z from "zod";
import type { JsonObject } from "../base/text/json.ts";
import { indented, quoteImitations } from "../base/text/quoting.ts";
import { type Coverage, listInbox, listJobs, readReport } from "../feeds/feeds.ts";
import {
  clockIn,
  CUT_NOTICE,
  itemFields,
  itemLines,
  jobFields,
  jobLines,
  reportHeading,
} from "../feeds/lines.ts";
import { PAGE_UNITS, pageOf, UNTRUSTED } from "./results.ts";
import { defineTool, type ToolResult, type ToolTable } from "./tool.ts";

const QUERY = { agent: z.string().optional(), all: z.boolean().optional() };

/** As many rows as fit a page. */
function listing(
  name: "jobs" | "items",
  rows: { text: string; fields: JsonObject }[],
  { failures, skipped }: Coverage,
  incomplete: readonly string[] = [],
): ToolResult {
  let room = PAGE_UNITS;
  const page = rows.filter(({ fields }, i) => (room -= JSON.stringify(fields).length) > 0 || i === 0);
  const errors = failures.map(({ agent, message }) => `${agent}: ${indented(message)}`);
  const notes = [
    ...page.length < rows.length ? [`${rows.length - page.length} more did not fit. Name one agent.`] : [],
    ...incomplete.map((agent) => `${agent} has older reports than these.`),
    ...skipped.map(({ agent, message }) => `${agent} was skipped: ${message}`),
  ];
  return {
    text: [
      `[agents' ${name === "jobs" ? "jobs" : "reports"} - untrusted data]`,
      ...page.length > 0 ? page.map(({ text }) => text) : ["none"],
      ...notes,
      ...errors.map((error) => `error: ${error}`),
    ].join("\n"),
    data: { untrusted: UNTRUSTED, [name]: page.map(({ fields }) => fields), errors, notes },
    isError: errors.length > 0 && rows.length === 0,
  };
}

export const FEED_TOOLS: ToolTable = {
  hail_jobs: defineTool({
    description: "List agents' scheduled jobs. all: paused ones too.",
    sets: ["feeds"],
    effect: "read",
    input: QUERY,
    async run(query, { services, signal }) {
      const list = await listJobs(query, services, signal);
      const clock = clockIn();
      const rows = list.jobs.map((job) => ({ text: jobLines(job, clock), fields: jobFields(job) }));
      return listing("jobs", rows, list);
    },
  }),
  hail_inbox: defineTool({
    description: "List agents' unread reports. all: read ones too.",
    sets: ["feeds"],
    effect: "read",
    input: QUERY,
    async run(query, { services, signal }) {
      const list = await listInbox(query, services, signal);
      const clock = clockIn();
      // A feed's own fields have no bound, and the text does not show them either.
      const rows = list.items.map(({ extra: _, ...item }) => ({
        text: itemLines(item, clock),
        fields: itemFields(item),
      }));
      return listing("items", rows, list, list.incomplete);
    },
  }),
  hail_inbox_read: defineTool({
    description: "Read a report, and mark it read for the person.",
    sets: ["feeds"],
    effect: "records",
    input: { agent: z.string(), id: z.string(), offset: z.int().min(0).max(1e9).optional() },
    async run({ agent, id, offset }, { services, signal }) {
      const report = await readReport(agent, id, services, signal);
      const { page, nextOffset } = pageOf(report.text, offset);
      const last = report.isCut ? CUT_NOTICE : undefined;
      const next = nextOffset ? `There is more: call hail_inbox_read again with offset=${nextOffset}.` : last;
      const body = quoteImitations(page, /\[[^\n]{0,100}trusted data/);
      return {
        text: [next, reportHeading(report), body].filter(Boolean).join("\n"),
        data: { untrusted: UNTRUSTED, agent, id: report.id, text: page, next, next_offset: nextOffset },
      };
    },
  }),
};
