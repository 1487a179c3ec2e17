import { messageOf } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import type { Services } from "../../core/services.ts";
import type { Coverage, Inbox, InboxItem, ScheduledJob } from "../../feeds/feeds.ts";
import { clearInbox, hasFailed, isActive, listInbox, listJobs, readReport } from "../../feeds/feeds.ts";
import { clockIn, CUT_NOTICE, jobLines } from "../../feeds/lines.ts";
import { dim, type StyledSpan } from "../drawing/lines.ts";
import { heading, INDENT, type Paragraph, prose, remark, sentence } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import { speaker, turn } from "../pages/turns.ts";
import type { Folder, Item, ItemRow, Page, ScreenContext } from "../parts.ts";
import { UNREAD, unreadBadge } from "./threads.ts";

/** Feeds start processes, often over SSH, so passing through their folder does not read them each time. */
const FRESH_MS = 60_000;

/** The last reading of the agents' feeds, which is renewed in the background. */
class FeedReading<Result extends Coverage> {
  result?: Result;
  #problem?: string;
  #warnings: readonly string[] = [];
  #readAt = -Infinity;
  #config?: unknown;
  #current?: AbortController;

  constructor(
    readonly screen: ScreenContext,
    readonly read: (services: Services, signal: AbortSignal) => Promise<Result>,
  ) {}

  readonly load = (isAsked: boolean): void => {
    const { screen } = this;
    const isFresh = performance.now() - this.#readAt < FRESH_MS && this.#config === screen.config.current;
    if (isFresh && !isAsked) return;
    [this.#readAt, this.#config] = [performance.now(), screen.config.current];
    this.#current?.abort();
    const current = this.#current = new AbortController();
    screen.attempt(async () => {
      const warnings: string[] = [];
      const services = { ...screen.services(), warn: (text: string) => void warnings.push(text) };
      const outcome = await this.read(services, AbortSignal.any([screen.signal, current.signal]))
        .then((result) => [result, undefined] as const, (error) => [undefined, messageOf(error)] as const);
      if (current.signal.aborted) return;
      [this.result, this.#problem] = outcome;
      [this.#warnings, this.#current] = [warnings, undefined];
    });
  };

  /** The folder's badge, with a sign if a feed failed or gave a warning, since the count may then be short. */
  badge(count?: StyledSpan): StyledSpan | undefined {
    const sign = (text: string, color: StyledSpan["color"]): StyledSpan => (
      { text: count ? `${count.text} ${text}` : text, color }
    );
    if (this.result?.failures.length) return sign("✗", "red");
    return this.#warnings.length > 0 ? sign("!", "yellow") : count;
  }

  /** How the reading went. `none` is said if it found nothing. */
  remarks(none: string | false): Paragraph[] {
    if (this.#current) return remark("Reading…");
    if (!this.result) {
      return prose(sentence(this.#problem ?? "", this.screen.config.current), { color: "red" });
    }
    const { agents, failures, skipped } = this.result;
    if (agents.length + failures.length + skipped.length === 0) {
      return remark("No agent has a feed. Hermes and OpenClaw do, and any with a feed_command.");
    }
    return [
      ...failures.flatMap(({ agent, message }) => prose(`${agent}: ${message}`, { color: "red" })),
      ...this.#warnings.flatMap((warning) => prose(warning, { color: "yellow" })),
      ...skipped.flatMap(({ agent, message }) => remark(`${agent} was skipped: ${message}`)),
      ...none && agents.length > 0 ? remark(none) : [],
    ];
  }
}

const keyOf = ({ agent, id }: InboxItem): string => `report ${agent} ${id}`;

function reportPage(screen: ScreenContext, item: InboxItem, onRead: () => void): Page {
  const { agent, id, jobName, created } = item;
  let blocks = [remark("Reading…")];
  async function read(): Promise<void> {
    try {
      const { text, isCut } = await readReport(agent, id, screen.services(), screen.signal);
      const notice = isCut ? prose(sentence(CUT_NOTICE, screen.config.current), { color: "yellow" }) : [];
      const time = created ? stamp(created, screen.journal.clock.now()) : "undated";
      blocks = [turn([speaker(agent)], `${time}  ${id}`, text), notice];
      onRead();
    } catch (error) {
      blocks = [prose(sentence(messageOf(error), screen.config.current), { color: "red" })];
    }
  }
  return {
    key: keyOf(item),
    title: jobName ?? id,
    open() {
      screen.attempt(read);
      return 0;
    },
    content: () => blocks,
  };
}

export function inboxFolder(screen: ScreenContext): Folder {
  const reading: FeedReading<Inbox> = new FeedReading(screen, list);
  async function list(services: Services, signal: AbortSignal): Promise<Inbox> {
    const inbox = await listInbox({ all: true }, services, signal);
    const failed = inbox.failures.map(({ agent }) => agent).join(", ");
    // The first reading is one that nobody asked for, and a narrow screen hides the badge.
    if (failed && !reading.result) screen.say(`The reports of ${failed} could not be read. Inbox says why.`);
    return inbox;
  }
  /** The reports of the last listing that have been read since. */
  const read = new WeakSet<InboxItem>();
  const all = (): readonly InboxItem[] => reading.result?.items ?? [];
  const isNew = (item: InboxItem): boolean => !item.seen && !read.has(item);

  function rowOf(item: InboxItem): ItemRow {
    const { agent, id, preview, jobName, failed, created } = item;
    const source = { text: [agent, jobName].filter(Boolean).join(" · "), dim: true };
    return {
      mark: isNew(item) ? UNREAD : undefined,
      title: preview || id,
      detail: failed ? [{ text: "✗ failed ", color: "red" }, source] : [source],
      time: created,
    };
  }

  async function clear(): Promise<void> {
    // The listing that follows gives the same warnings, in their place.
    const services = { ...screen.services(), warn: () => {} };
    const { cleared } = await clearInbox({ shown: all() }, services, screen.signal);
    screen.say(`Marked ${counted(cleared.length, "report")} as read.`);
    reading.load(true);
  }

  return {
    name: "Inbox",
    badge: () => reading.badge(unreadBadge(all().filter(isNew).length)),
    items: () =>
      all().map((item) => ({
        key: keyOf(item),
        row: () => rowOf(item),
        page: () => reportPage(screen, item, () => read.add(item)),
      })),
    remarks: (isEmpty) => [
      ...reading.remarks(isEmpty && "No reports."),
      ...(reading.result?.incomplete ?? []).flatMap((name) => remark(`${name} has older reports.`)),
    ],
    actions: () => all().some(isNew) ? [{ keys: ["m"], label: "mark all read", run: clear }] : [],
    load: reading.load,
  };
}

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
