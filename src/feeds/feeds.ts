// What agents have scheduled and delivered. Nothing here asks an agent, so nothing counts against a budget.

import { callerOf } from "../calls/origin.ts";
import type { Services } from "../calls/services.ts";
import { PERSON } from "../config/names.ts";
import { HailError } from "../errors.ts";
import { now } from "../journal/journal.ts";
import { excerpt } from "../text/characters.ts";
import { plainText } from "../text/plain_text.ts";
import type { InboxItem, ScheduledJob } from "./feed.ts";
import { type Coverage, feedOf, gather } from "./gather.ts";
import { checkId, originalId, spelledId } from "./ids.ts";
import { isSeen, markRead, raiseMark, seenOf } from "./read_marks.ts";

export type { InboxItem, ScheduledJob } from "./feed.ts";
export type { Coverage } from "./gather.ts";

/** How far ahead another machine's clock may be before its dates count as the future. */
const CLOCK_SLACK_SECONDS = 600;

export interface FeedQuery {
  /** Without it, every agent that has a feed. */
  readonly agent?: string;
  /** Also the jobs that will not run, and the reports that are read. */
  readonly all?: boolean;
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

export interface Report {
  readonly agent: string;
  readonly id: string;
  readonly text: string;
  /** True where the file goes on past the text. */
  readonly isCut: boolean;
}

export interface ClearRequest {
  readonly agent?: string;
  /** What a screen shows. With it, a report that has arrived since stays unread. */
  readonly shown?: readonly Pick<InboxItem, "agent" | "id">[];
}

export interface Clearance extends Coverage {
  readonly cleared: readonly InboxItem[];
  /** Still unread, because they were not among those shown. */
  readonly kept: readonly InboxItem[];
}

export function isActive({ enabled, state = "" }: ScheduledJob): boolean {
  return enabled && !/^(paused|completed)$/i.test(state);
}

export async function listJobs(query: FeedQuery, services: Services, signal: AbortSignal): Promise<JobList> {
  const { all = false } = query;
  const { results, ...coverage } = await gather(
    query.agent,
    services,
    signal,
    async (feed, agent) => (await feed.jobs(all)).map((job) => ({ agent, ...job })),
  );
  const next = ({ nextRun }: ScheduledJob): number => nextRun ?? Number.MAX_VALUE;
  const jobs = results.flat().filter((job) => all || isActive(job))
    .sort((a, b) => Number(isActive(b)) - Number(isActive(a)) || next(a) - next(b));
  return { jobs, ...coverage };
}

export async function listInbox(query: FeedQuery, services: Services, signal: AbortSignal): Promise<Inbox> {
  const { results, ...coverage } = await gather(query.agent, services, signal, async (feed, agent) => {
    const seen = seenOf(services.journal(), agent);
    const { items, hasMore } = await feed.inbox(query.all ? { ids: new Set() } : seen);
    const distinct = [...new Map(items.map((item) => [item.id, item])).values()];
    return { agent, hasMore, items: distinct.map((item) => ({ agent, ...item, seen: isSeen(item, seen) })) };
  });
  return {
    items: results.flatMap(({ items }) => items).filter(({ seen }) => query.all || !seen)
      .sort((a, b) => (b.created ?? 0) - (a.created ?? 0)),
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
): Promise<Report> {
  const feed = await feedOf(agent, services, signal);
  const original = originalId(givenId);
  checkId(original);
  const id = spelledId(original);
  const found = await feed.read(original);
  if (!found) {
    throw new HailError(
      "other",
      `${agent} has no report "${excerpt(id, 100)}". See: hail inbox ${agent} --all`,
    );
  }
  if (readsForPerson(agent, services)) markRead(services.journal(), agent, id);
  return { agent, id, text: plainText(found.text).trimEnd(), isCut: found.isCut ?? false };
}

/** The latest time that covers what was cleared, but nothing that was kept or is yet to come. */
function markAfter(cleared: readonly InboxItem[], kept: readonly InboxItem[], listedAt: number): number {
  const newest = cleared.reduce(
    (time, { created = 0 }) => created > listedAt + CLOCK_SLACK_SECONDS ? time : Math.max(time, created),
    0,
  );
  // A file's time is in whole seconds, so one that is written just after the listing may share it.
  return kept.reduce(
    (time, { created = Infinity }) => Math.min(time, created - 1),
    Math.min(newest, listedAt - 1),
  );
}

/** Marks the unread reports as read, and with them any older ones that are not listed now. */
export async function clearInbox(
  { agent: named, shown }: ClearRequest,
  services: Services,
  signal: AbortSignal,
): Promise<Clearance> {
  const listedAt = Math.floor(now());
  const { items, agents, failures, skipped } = await listInbox({ agent: named }, services, signal);
  const { cleared = [], kept = [] } = Object.groupBy(
    items,
    (item) =>
      !shown || shown.some(({ agent, id }) => agent === item.agent && id === item.id) ? "cleared" : "kept",
  );
  const journal = services.journal();
  journal.transaction(() => {
    for (const { agent, id } of cleared) markRead(journal, agent, id);
    for (const agent of agents) {
      const isOwn = (item: InboxItem): boolean => item.agent === agent;
      raiseMark(journal, agent, markAfter(cleared.filter(isOwn), kept.filter(isOwn), listedAt));
    }
  });
  return { cleared, kept, agents, failures, skipped };
}
