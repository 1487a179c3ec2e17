import { EXIT_CODES, type HailError, usageError } from "../../base/errors.ts";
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
import { defineCommand, flag, type FlagsOf, JSON_FLAG, manyWords, optionalWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { jsonLine } from "../terminal.ts";

const ZONE_FLAG = flag.text("zone", "Show local times in this zone, such as Europe/Paris");

const INBOX_FLAGS = { all: flag.switch("Also the reports that are read"), tz: ZONE_FLAG, json: JSON_FLAG };

type FeedFlags = FlagsOf<typeof INBOX_FLAGS>;

/** Tells which agents were not read, and gives the exit code. */
function conclude({ terminal }: CliContext, { agents, failures, skipped }: Coverage): number {
  for (const { agent, message } of skipped) terminal.remark(`${agent} was skipped: ${message}`);
  for (const { agent, message } of failures) terminal.remark(`${agent}: ${message}`);
  if (agents.length + failures.length + skipped.length === 0) {
    terminal.remark("no agent has jobs or an inbox. Hermes and OpenClaw do, and any with a feed_command.");
  }
  return failures.length > 0 ? EXIT_CODES.other : 0;
}

export const jobsCommand = defineCommand({
  synopsis: "jobs [agent]",
  brief: "List what agents have scheduled",
  access: "read",
  needs: "programs",
  flags: { all: flag.switch("Also paused, finished and built-in jobs"), tz: ZONE_FLAG, json: JSON_FLAG },
  words: optionalWord("agent", "Only this one"),
  async run(cli, { all, tz, json }, agent?: string) {
    const clock = clockIn(tz);
    const services = await cli.services();
    const list = await cli.interruptible((signal) => listJobs({ agent, all }, services, signal));
    for (const job of list.jobs) cli.terminal.print(json ? jsonLine(jobFields(job)) : jobLines(job, clock));
    if (list.jobs.length === 0 && list.agents.length > 0 && !json) {
      cli.terminal.remark(all ? "no jobs." : "no active jobs. For the others, add --all.");
    }
    return conclude(cli, list);
  },
});

async function list(cli: CliContext, { all, tz, json }: FeedFlags, agent?: string): Promise<number> {
  const { terminal } = cli;
  const clock = clockIn(tz);
  const services = await cli.services();
  const inbox = await cli.interruptible((signal) => listInbox({ agent, all }, services, signal));
  const { items, agents, incomplete } = inbox;
  for (const item of json ? items.toReversed() : items) {
    terminal.print(json ? jsonLine(itemFields(item)) : itemLines(item, clock));
  }
  if (agents.length > 0 && !json) {
    if (items.length > 0) terminal.remark("read one with: hail inbox read <agent> <id>");
    else terminal.remark(all ? "no reports." : "no new reports. For those that are read, add --all.");
  }
  for (const name of incomplete) terminal.remark(`${name} has older reports than these.`);
  return conclude(cli, inbox);
}

async function read(cli: CliContext, { json }: FeedFlags, agent: string, id: string): Promise<void> {
  const services = await cli.services();
  const report = await cli.interruptible((signal) => readReport(agent, id, services, signal));
  const { text, isCut } = report;
  const data = { agent, id: report.id, text, cut: isCut || undefined };
  cli.terminal.show(json, data, `${reportHeading(report)}\n${text}`);
  if (isCut) cli.terminal.remark(CUT_NOTICE);
}

async function clear(cli: CliContext, { json }: FeedFlags, agent?: string): Promise<number> {
  const services = await cli.services();
  const done = await cli.interruptible((signal) => clearInbox({ agent }, services, signal));
  const cleared = done.cleared.length;
  if (done.agents.length > 0) {
    cli.terminal.show(json, { cleared }, `marked ${counted(cleared, "report")} as read`);
  }
  return conclude(cli, done);
}

function misuse(form: string): HailError {
  return usageError(`the form is: hail inbox ${form}. See: hail help inbox`);
}

// Not `verbs`, because the first word may be an agent, and flags may stand before it.
export const inboxCommand = defineCommand({
  synopsis: "inbox [read|clear]",
  brief: "List agents' new reports, read one, or clear them",
  usage: ["[agent] [--all] [--tz zone] [--json]", "read <agent> <id>", "clear [agent]"],
  access: "read",
  needs: "programs",
  flags: INBOX_FLAGS,
  words: manyWords("words"),
  async run(cli, flags, ...words) {
    const [first, agent, id] = words;
    if (first !== "read" && first !== "clear") {
      if (words.length > 1) throw misuse("[agent], or read <agent> <id>, or clear [agent]");
      return await list(cli, flags, first);
    }
    await cli.checkAccess(first === "read" ? "work" : "all", `inbox ${first}`);
    if (first === "clear") {
      if (words.length > 2) throw misuse("clear [agent]");
      return await clear(cli, flags, agent);
    }
    if (agent === undefined || id === undefined || words.length > 3) {
      throw misuse("read <agent> <id>, with quotes around an id that has spaces");
    }
    await read(cli, flags, agent, id);
  },
});
