// Threads as rows of the page's lists.

import { outcomeWords } from "../base/outcome.ts";
import { plainText } from "../base/text/plain_text.ts";
import { ENDED_TASKS_THREAD } from "../calls/tasks/end_notice.ts";
import type { Journal } from "../store/journal.ts";
import { membersOf, openingOf, outcomeEndedBy, threadTitle } from "../store/thread_contents.ts";
import { type Activity, allThreads, runningThreads } from "../store/thread_lists.ts";
import type { ThreadsPage, WorkRow } from "./list_wire.ts";

export const ROWS_A_PAGE = 30;

type Badge = Pick<WorkRow, "badge" | "tone">;

export function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function badgeOf(journal: Journal, { last, kind, isStopped }: Activity, work?: "working" | "queued"): Badge {
  if (work) return { badge: capitalised(work), tone: work === "working" ? "busy" : "idle" };
  if (isStopped) return { badge: "Stopped", tone: "ended" };
  if (kind === "refused") return { badge: "Refused", tone: "failed" };
  if (kind !== "error") return { badge: "", tone: "idle" };
  const outcome = outcomeEndedBy(journal, last) ?? "failed";
  return { badge: capitalised(outcomeWords(outcome)), tone: outcome === "cancelled" ? "ended" : "failed" };
}

export function threadRows(journal: Journal, threads: readonly Activity[]): WorkRow[] {
  const running = runningThreads(journal);
  return threads.map((activity) => {
    const { thread, last, ts, unread } = activity;
    const members = membersOf(journal, thread);
    // An approval is asked for by hail itself.
    const agents = members.length > 1 ? members.filter((name) => name !== "hail") : members;
    return {
      id: thread,
      title: threadTitle(openingOf(journal, thread)) || thread,
      who: plainText(agents.join(", ")),
      time: ts,
      last,
      // Each ended task has a mark of its own.
      isUnread: unread !== undefined && thread !== ENDED_TASKS_THREAD,
      ...badgeOf(journal, activity, running.get(thread)),
    };
  });
}

export function threadsPage(journal: Journal, before?: number): ThreadsPage {
  const threads = allThreads(journal, ROWS_A_PAGE + 1, before);
  return { rows: threadRows(journal, threads.slice(0, ROWS_A_PAGE)), hasMore: threads.length > ROWS_A_PAGE };
}
