import { outcomeWords } from "../../base/outcome.ts";
import { checkIsPerson } from "../../core/origin.ts";
import { whatWaits } from "../../decisions/approvals/waiting.ts";
import type { Journal } from "../../store/journal.ts";
import { membersOf, openingOf, outcomeEndedBy, threadTitle } from "../../store/thread_contents.ts";
import {
  type Activity,
  allThreads,
  markAllSeen,
  namedThreads,
  runningThreads,
  stoppedThreads,
  threadsWith,
  unreadThreads,
} from "../../store/thread_lists.ts";
import { dim, type StyledLine, type StyledSpan } from "../drawing/lines.ts";
import { remark } from "../drawing/paragraphs.ts";
import { isToday } from "../drawing/stamps.ts";
import { type Match, threadPage } from "../pages/thread.ts";
import { speaker } from "../pages/turns.ts";
import type { Folder, Item, ItemRow, ScreenContext } from "../parts.ts";

export const UNREAD: StyledSpan = { text: "●", color: "green" };
const MOST_COUNTED = 99;

export function unreadBadge(count: number): StyledSpan | undefined {
  if (count > 0) return { ...UNREAD, text: count > MOST_COUNTED ? `${MOST_COUNTED}+` : String(count) };
}

function stateOf(journal: Journal, activity: Activity, work: string | undefined, waits: boolean): StyledLine {
  const { isStopped, kind, last } = activity;
  if (isStopped) return [{ text: "■ stopped ", color: "red" }];
  if (waits) return [{ text: "? waits ", color: "yellow" }];
  if (work) return [{ text: `◐ ${work} `, color: "yellow" }];
  if (kind !== "error" && kind !== "refused") return [];
  const outcome = outcomeEndedBy(journal, last) ?? "failed";
  if (outcome === "cancelled") return [{ text: "cancelled · ", dim: true }];
  return [{ text: `✗ ${outcome === "failed" ? kind : outcomeWords(outcome)} `, color: "red" }];
}

export function threadItems(
  screen: ScreenContext,
  threads: Activity[],
  matchIn?: (id: string) => Match,
): Item[] {
  const { journal } = screen;
  const running = runningThreads(journal);
  const waiting = new Set(whatWaits(journal).map(({ thread }) => thread));
  return threads.map((activity) => {
    const { thread, ts, unread } = activity;
    const row = (): ItemRow => ({
      mark: unread === undefined ? undefined : UNREAD,
      title: threadTitle(openingOf(journal, thread)) || thread,
      detail: [
        ...stateOf(journal, activity, running.get(thread), waiting.has(thread)),
        dim(membersOf(journal, thread).join(", ")),
      ],
      time: ts,
    });
    return { key: thread, row, page: () => threadPage(screen, thread, matchIn?.(thread)) };
  });
}

/** The unread threads, and those in `listed`, to which they are added. */
function unreadAndListed(journal: Journal, limit: number, listed: Set<string>): Activity[] {
  const unread = unreadThreads(journal, limit);
  const names = new Set(unread.map(({ thread }) => thread));
  const others = namedThreads(journal, [...listed.difference(names)]);
  for (const name of names) listed.add(name);
  return [...unread, ...others].sort((a, b) => b.last - a.last);
}

/** `listed` has the threads that Unread has shown since it was chosen. They stay, so that reading moves nothing under the cursor. */
export function threadFolders(screen: ScreenContext, listed: Set<string>): Folder[] {
  const { journal, environment, config } = screen;
  const unread = unreadThreads(journal, MOST_COUNTED + 1);
  function markAll(): void {
    checkIsPerson(environment.variables, "mark threads as read");
    // Only messages up to the frame that the person saw are marked as read.
    markAllSeen(journal, unread[0]?.last ?? 0);
    listed.clear();
  }
  const actions: Folder["actions"] = () =>
    unread.length > 0 ? [{ keys: ["m"], label: "mark all read", run: markAll }] : [];
  const folder = (name: string, none: string, list: (limit: number) => Activity[]): Folder => ({
    name,
    items: (limit) => threadItems(screen, list(limit)),
    remarks: (isEmpty) => isEmpty ? remark(none) : [],
  });
  const toStart = "To start one, press n.";
  const today = (limit: number): Activity[] =>
    allThreads(journal, limit).filter(({ ts }) => isToday(ts, journal.clock.now()));
  return [
    { ...folder("All", `No threads yet. ${toStart}`, (limit) => allThreads(journal, limit)), actions },
    {
      ...folder("Unread", "Nothing is unread.", (limit) => unreadAndListed(journal, limit, listed)),
      load: () => listed.clear(),
      badge: () => unreadBadge(unread.length),
      actions,
    },
    ...config.agents.map(({ name }) => ({
      ...folder(name, `No thread with ${name} yet. ${toStart}`, (limit) => threadsWith(journal, name, limit)),
      color: speaker(name).color,
    })),
    folder("Stopped", "No thread is stopped.", (limit) => stoppedThreads(journal, limit)),
    folder("Today", "Nothing was said today.", today),
  ];
}
