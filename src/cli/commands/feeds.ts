import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import { clearInbox, type Coverage, listInbox, listJobs, readReport } from "../../feeds/feeds.ts";
import {
  clockIn,
  CUT_NOTICE,
  itemFields,
  itemLines,
  jobFields,
  jobLines,
  reportHeading,
} from "../../feeds/lines.ts";
import type { FeedFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

/** Tells which agents were not read, and gives the exit code. */
function conclude({ terminal }: Session, { agents, failures, skipped }: Coverage): number {
  for (const { agent, message } of skipped) terminal.remark(`${agent} was skipped: ${message}`);
  for (const { agent, message } of failures) terminal.remark(`${agent}: ${message}`);
  if (agents.length + failures.length + skipped.length === 0) {
    terminal.remark("no agent has jobs or an inbox. Hermes and OpenClaw do, and any with a feed_command.");
  }
  return failures.length > 0 ? EXIT_CODES.other : 0;
}

export async function jobs(session: Session, { all, tz, json }: FeedFlags, agent?: string): Promise<number> {
  const clock = clockIn(tz);
  const services = await session.services();
  const list = await session.interruptible((signal) => listJobs({ agent, all }, services, signal));
  for (const job of list.jobs) session.terminal.print(json ? jsonLine(jobFields(job)) : jobLines(job, clock));
  if (list.jobs.length === 0 && list.agents.length > 0 && !json) {
    session.terminal.remark(all ? "no jobs." : "no active jobs. For the others, add --all.");
  }
  return conclude(session, list);
}

async function list(session: Session, { all, tz, json }: FeedFlags, agent?: string): Promise<number> {
  const { terminal } = session;
  const clock = clockIn(tz);
  const services = await session.services();
  const inbox = await session.interruptible((signal) => listInbox({ agent, all }, services, signal));
  const { items, agents, incomplete } = inbox;
  for (const item of json ? items.toReversed() : items) {
    terminal.print(json ? jsonLine(itemFields(item)) : itemLines(item, clock));
  }
  if (agents.length > 0 && !json) {
    if (items.length > 0) terminal.remark("read one with: hail inbox read <agent> <id>");
    else terminal.remark(all ? "no reports." : "no new reports. For those that are read, add --all.");
  }
  for (const name of incomplete) terminal.remark(`${name} has older reports than these.`);
  return conclude(session, inbox);
}

async function read(session: Session, { json }: FeedFlags, agent: string, id: string): Promise<void> {
  const services = await session.services();
  const report = await session.interruptible((signal) => readReport(agent, id, services, signal));
  const { text, isCut } = report;
  session.terminal.print(
    json
      ? jsonLine({ agent, id: report.id, text, cut: isCut || undefined })
      : `${reportHeading(report)}\n${text}`,
  );
  if (isCut) session.terminal.remark(CUT_NOTICE);
}

async function clear(session: Session, { json }: FeedFlags, agent?: string): Promise<number> {
  const services = await session.services();
  const done = await session.interruptible((signal) => clearInbox({ agent }, services, signal));
  const cleared = done.cleared.length;
  if (done.agents.length > 0) {
    session.terminal.print(json ? jsonLine({ cleared }) : `marked ${counted(cleared, "report")} as read`);
  }
  return conclude(session, done);
}

function misuse(form: string): HailError {
  return new HailError("usage", `the form is: hail inbox ${form}. See: hail help inbox`);
}

export async function inbox(session: Session, flags: FeedFlags, ...words: string[]): Promise<number | void> {
  const [first, agent, id] = words;
  if (first !== "read" && first !== "clear") {
    if (words.length > 1) throw misuse("[agent], or read <agent> <id>, or clear [agent]");
    return await list(session, flags, first);
  }
  await session.checkAccess(first === "read" ? "work" : "all", `inbox ${first}`);
  if (first === "clear") {
    if (words.length > 2) throw misuse("clear [agent]");
    return await clear(session, flags, agent);
  }
  if (agent === undefined || id === undefined || words.length > 3) {
    throw misuse("read <agent> <id>, with quotes around an id that has spaces");
  }
  await read(session, flags, agent, id);
}
