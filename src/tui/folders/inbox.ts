import { messageOf } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import type { Services } from "../../core/services.ts";
import { clearInbox, type Inbox, type InboxItem, listInbox, readReport } from "../../feeds/feeds.ts";
import { CUT_NOTICE } from "../../feeds/lines.ts";
import { prose, remark, sentence } from "../drawing/paragraphs.ts";
import { stamp } from "../drawing/stamps.ts";
import { speaker, turn } from "../pages/turns.ts";
import type { Folder, ItemRow, Page, ScreenContext } from "../parts.ts";
import { FeedReading } from "./feed_reading.ts";
import { UNREAD, unreadBadge } from "./threads.ts";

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
