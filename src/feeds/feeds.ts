// What agents have scheduled and delivered. Nothing here asks an agent, so nothing counts against a budget.

import { asHailError, HailError, messageOf, refusal } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { findAgent, missingConfig } from "../calls/find_agent.ts";
import { mayTalk } from "../calls/guards.ts";
import type { Agent } from "../config/agent.ts";
import { PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import { callerOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import type { Journal } from "../store/journal.ts";
import { readMeta, writeMeta } from "../store/meta.ts";
import { markReportRead, readReports } from "../store/read_reports.ts";
import { commandFeed } from "./command_feed.ts";
import {
  type AgentFeed,
  checkId,
  type FeedContext,
  type InboxItem,
  type InboxScope,
  type ListedReport,
  originalId,
  type ScheduledJob,
  type Seen,
  spelledId,
  timeOf,
} from "./feed.ts";
import { hermesFeed } from "./hermes/feed.ts";
import { openClawFeed } from "./openclaw/feed.ts";

export interface FeedFailure {
  readonly agent: string;
  readonly message: string;
}

/** How the reading of each agent went. */
export interface Coverage {
  /** Those that were read. */
  readonly agents: readonly string[];
  readonly failures: readonly FeedFailure[];
  /** Those that have a feed, but a pinned key. */
  readonly skipped: readonly FeedFailure[];
}

const PINNED = "its key is pinned to one command, which would take a feed's script for a message.";

function sourceOf({ feed, preset }: Agent): ((context: FeedContext) => AgentFeed) | undefined {
  const command = feed?.command;
  if (command) return (context) => commandFeed(context, command);
  if (preset.parser === "hermes") return hermesFeed;
  if (preset.parser === "openclaw") return openClawFeed;
}

/** An agent may read its own feed, and those of the agents that it may consult. */
function mayRead({ name }: Agent, services: Services): boolean {
  const sender = callerOf(services);
  return sender === PERSON || sender === name ||
    mayTalk(services.config.policy, { sender, isVerified: sender !== UNKNOWN_AGENT }, name);
}

/** Throws unless the agent exists, has a feed that can be reached, and the caller may read it. */
async function feedOf(
  name: string,
  services: Services,
  signal: AbortSignal,
  seconds?: number,
): Promise<AgentFeed> {
  const agent = await findAgent(name, callerOf(services), services);
  if (!mayRead(agent, services)) {
    throw refusal(`[policy.talk] does not let ${callerOf(services)} read the jobs and reports of ${name}.`);
  }
  const source = sourceOf(agent);
  if (!source) {
    const message = `${name} has no jobs or inbox. Give it a feed_command in the agents file.`;
    throw new HailError("not_found", message);
  }
  if (!agent.target.runsScripts) {
    const message = `${name} was skipped: ${PINNED} Add it again with a full key to read it.`;
    throw new HailError("not_found", message);
  }
  return source({ agent, services, signal, seconds });
}

/** Runs `read` for the named agent, or at once for all that have a feed. One's failure spares the others. */
async function gather<T>(
  { agent: named, seconds }: FeedQuery,
  services: Services,
  signal: AbortSignal,
  read: (feed: AgentFeed, agent: string) => Promise<T>,
): Promise<Coverage & { results: T[] }> {
  const { config } = services;
  if (named === undefined && !config.exists) throw missingConfig(config);
  const candidates = named === undefined
    ? [...config.agents.values()].filter((agent) => sourceOf(agent) && mayRead(agent, services))
    : [];
  const pinned = candidates.filter(({ target }) => !target.runsScripts);
  const reachable = candidates.filter(({ target }) => target.runsScripts);
  const names = named === undefined ? reachable.map(({ name }) => name) : [named];
  const feeds = await Promise.all(names.map((name) => feedOf(name, services, signal, seconds)));
  const outcomes = await Promise.allSettled(feeds.map((feed, i) => read(feed, names[i]!)));
  signal.throwIfAborted();
  return {
    results: outcomes.flatMap((outcome) => outcome.status === "fulfilled" ? [outcome.value] : []),
    agents: names.filter((_, i) => outcomes[i]!.status === "fulfilled"),
    failures: outcomes.flatMap((outcome, i) =>
      outcome.status === "rejected" ? { agent: names[i]!, message: plainText(messageOf(outcome.reason)) } : []
    ),
    skipped: pinned.map(({ name }) => ({ agent: name, message: PINNED })),
  };
}

export type { InboxItem, ScheduledJob } from "./feed.ts";

/** How far another machine's clock may be off before its dates count as the future or the past. */
const CLOCK_SLACK_SECONDS = 600;

export interface FeedQuery {
  /** Without it, every agent that has a feed. */
  readonly agent?: string;
  /** Also the jobs that will not run, and the reports that are read. */
  readonly all?: boolean;
  /** How long a feed has to answer, where that is less than usual. */
  readonly seconds?: number;
}

export interface JobList extends Coverage {
  /** The active ones first, by their next run. */
  readonly jobs: readonly ScheduledJob[];
}

export interface Inbox extends Coverage {
  /** The newest first. */
  readonly items: readonly InboxItem[];
  /** The agents that have older reports than were listed. */
  readonly incomplete: readonly string[];
}

export interface WholeReport {
  readonly agent: string;
  readonly id: string;
  readonly text: string;
  /** True where the file goes on past the text. */
  readonly isCut: boolean;
}

export interface ClearRequest {
  readonly agent?: string;
  /** What a screen shows. With it, a report that has arrived or changed since stays unread. */
  readonly shown?: readonly InboxItem[];
}

export function isActive({ enabled, state = "" }: Pick<ScheduledJob, "enabled" | "state">): boolean {
  return enabled && !/^(paused|completed)$/i.test(state);
}

/** Whether its last run went wrong. Each agent has its own words for that. */
export function hasFailed({ lastStatus, lastError }: ScheduledJob): boolean {
  if (lastStatus === undefined) return lastError !== undefined;
  return /error|fail|blocked|time.*out/i.test(lastStatus);
}

function isOverdue(job: Omit<ScheduledJob, "agent">, now: number): boolean {
  const { state = "", nextRun = Infinity } = job;
  return isActive(job) && !/^running$/i.test(state) && nextRun < now - CLOCK_SLACK_SECONDS;
}

export async function listJobs(query: FeedQuery, services: Services, signal: AbortSignal): Promise<JobList> {
  const { all = false } = query;
  const now = services.environment.clock.now();
  const { results, ...coverage } = await gather(query, services, signal, async (feed, agent) => {
    return (await feed.jobs(all)).map((job) => ({ agent, ...job, isOverdue: isOverdue(job, now) }));
  });
  const next = ({ nextRun }: ScheduledJob): number => nextRun ?? Number.MAX_VALUE;
  const jobs = results.flat().filter((job) => all || isActive(job))
    .sort((a, b) => Number(isActive(b)) - Number(isActive(a)) || next(a) - next(b));
  return { jobs, ...coverage };
}

/** One agent's reports, each once and with whether it is read. */
async function inboxOf(
  feed: AgentFeed,
  agent: string,
  scope: InboxScope,
  services: Services,
): Promise<{ agent: string; hasMore: boolean; items: InboxItem[]; older: InboxItem[] }> {
  const seen = seenOf(services.journal(), agent);
  const { items, older = [], hasMore } = await feed.inbox(seen, scope);
  const wanted = (reports: readonly ListedReport[]): InboxItem[] =>
    [...new Map(reports.map((item) => [item.id, item])).values()]
      .map((item) => ({ agent, ...item, seen: isSeen(item, seen) }))
      .filter((item) => scope === "all" || !item.seen);
  return { agent, hasMore, items: wanted(items), older: wanted(older) };
}

export async function listInbox(query: FeedQuery, services: Services, signal: AbortSignal): Promise<Inbox> {
  const { results, ...coverage } = await gather(query, services, signal, (feed, agent) => {
    return inboxOf(feed, agent, query.all ? "all" : "unread", services);
  });
  return {
    items: results.flatMap(({ items }) => items).sort((a, b) => (b.created ?? 0) - (a.created ?? 0)),
    incomplete: results.filter(({ hasMore }) => hasMore).map(({ agent }) => agent),
    ...coverage,
  };
}

/** An agent reads on the person's behalf, unless it was asked to change nothing, or the report is its own. */
function readsForPerson(author: string, services: Services): boolean {
  const caller = callerOf(services);
  return caller === PERSON || (caller !== author && services.environment.variables.HAIL_MODE !== "advice");
}

/** The whole of a report, which is then marked read. */
export async function readReport(
  agent: string,
  givenId: string,
  services: Services,
  signal: AbortSignal,
): Promise<WholeReport> {
  const feed = await feedOf(agent, services, signal);
  const original = originalId(givenId);
  checkId(original);
  const id = spelledId(original);
  const found = await feed.read(original).catch((cause) => {
    signal.throwIfAborted();
    const { kind, message } = asHailError(cause);
    throw new HailError(kind, `${agent}: ${plainText(message)}`, { cause });
  });
  if (!found) {
    const message = `${agent} has no report "${excerpt(id, 100)}". See: hail inbox ${agent} --all`;
    throw new HailError("other", message);
  }
  if (readsForPerson(agent, services)) markReportRead(services.journal(), agent, original, found.revision);
  return { agent, id, text: plainText(found.text).trimEnd(), isCut: found.isCut ?? false };
}

/** The latest time that covers what was cleared, but nothing that was kept or is yet to come. */
function markAfter(cleared: readonly InboxItem[], kept: readonly InboxItem[], listedAt: number): number {
  const newest = cleared.map(({ created = 0 }) => created)
    .reduce((time, created) => created > listedAt + CLOCK_SLACK_SECONDS ? time : Math.max(time, created), 0);
  // A file's time may be in whole seconds, so one that is written just after the listing may share it.
  const latest = Math.min(newest, listedAt - 1);
  return kept.reduce((time, { created = Infinity }) => Math.min(time, created - 1), latest);
}

/** Marks the unread reports as read, including those that are too old to be listed. */
export async function clearInbox(
  { agent: named, shown }: ClearRequest,
  services: Services,
  signal: AbortSignal,
): Promise<Coverage & { readonly cleared: readonly InboxItem[] }> {
  const listedAt = Math.floor(services.environment.clock.now());
  const { results, ...coverage } = await gather({ agent: named }, services, signal, async (feed, agent) => {
    const { items, older } = await inboxOf(feed, agent, "backlog", services);
    const own = shown?.filter((item) => item.agent === agent);
    const wasShown = ({ id, revision }: InboxItem): boolean =>
      !own || own.some((item) => item.id === id && item.revision === revision);
    const wasThere = ({ created = 0 }: InboxItem): boolean =>
      !own || own.some((item) => created <= (item.created ?? 0));
    return {
      agent,
      cleared: [...items.filter(wasShown), ...older.filter(wasThere)],
      kept: [...items.filter((item) => !wasShown(item)), ...older.filter((item) => !wasThere(item))],
    };
  });
  const journal = services.journal();
  journal.transaction(() => {
    for (const { agent, cleared, kept } of results) {
      for (const { id, revision } of cleared) markReportRead(journal, agent, originalId(id), revision);
      raiseMark(journal, agent, markAfter(cleared, kept, listedAt));
    }
  });
  return { cleared: results.flatMap(({ cleared }) => cleared), ...coverage };
}

/** The time up to which every report of the agent counts as read. */
function markOf(journal: Journal, agent: string): number | undefined {
  return timeOf(readMeta(journal, `inbox_mark:${agent}`));
}

function seenOf(journal: Journal, agent: string): Seen {
  const rows = readReports(journal, agent);
  return { ids: new Map(rows.map(({ item, ts }) => [spelledId(item), ts])), mark: markOf(journal, agent) };
}

function isSeen({ id, created = Infinity, revision = 0 }: ListedReport, { ids, mark = 0 }: Seen): boolean {
  return revision <= (ids.get(id) ?? -1) || created <= mark;
}

/** Must run in a transaction, so that the mark is never lowered. */
function raiseMark(journal: Journal, agent: string, seconds: number): void {
  if (seconds <= (markOf(journal, agent) ?? 0)) return;
  const time = new Date(Math.round(seconds * 1000)).toISOString().replace(/(\.000)?Z$/, "+00:00");
  writeMeta(journal, `inbox_mark:${agent}`, time);
}
