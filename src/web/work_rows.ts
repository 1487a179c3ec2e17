// The recap as the rows of the first screen. Questions are cards there, and sessions have rows of their own.

import { counted } from "../base/text/amounts.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText, titleOf } from "../base/text/plain_text.ts";
import { isTaskId } from "../calls/hosts/far_task.ts";
import { isAboutWork, LOST_STEER, readRecapEntries } from "../calls/recap/read_recap.ts";
import { type Recap, type RecapEntry, type RecapSection, usualRecapStart } from "../calls/recap/recap.ts";
import { stateWorthSaying } from "../calls/recap/words.ts";
import { activityOf } from "../calls/watching/activity.ts";
import { PERSON } from "../config/names.ts";
import type { Journal } from "../store/journal.ts";
import { tasksToldOf } from "../store/task_notices.ts";
import { callsOfTask, isActive, readTask, startOfLatestEnds, type Task } from "../store/tasks.ts";
import { namedThreads, runningThreads } from "../store/thread_lists.ts";
import { endOfCall } from "../store/watched_calls.ts";
import { worktreesCalled, worktreesOfThread } from "../store/worktrees.ts";
import type { WorkRow, WorkSections } from "./list_wire.ts";
import { gistOf } from "./prose_parts.ts";
import { capitalised, threadRows } from "./thread_rows.ts";

/** Earlier ones are under Threads. */
const MOST_ENDS = 50;
const MOST_TOLD = 200;
const ERROR_CHARACTERS = 160;

const LOOKS = {
  waiting: { badge: "Needs you", tone: "asking" },
  running: { badge: "Working", tone: "busy" },
  queued: { badge: "Queued", tone: "idle" },
  finished: { badge: "Done", tone: "idle" },
  failed: { badge: "Failed", tone: "failed" },
} as const satisfies Partial<Record<RecapSection, Partial<WorkRow>>>;

type Section = keyof typeof LOOKS;

const newestFirst = (a: WorkRow, b: WorkRow): number => (b.time ?? 0) - (a.time ?? 0);

function entryRow(entry: RecapEntry, section: Section): WorkRow {
  const { id, title, agent = "", time, state, files, added = 0, removed = 0 } = entry;
  const { badge, tone } = LOOKS[section];
  return {
    id,
    title,
    who: agent,
    time: time === undefined ? undefined : Date.parse(time) / 1000,
    badge: capitalised(stateWorthSaying(entry).replace("unapplied", "not applied")) || badge,
    tone: state === "cancelled" ? "ended" : entry.check_passed === false ? "failed" : tone,
    detail: entry.waits_for && `Waits for ${entry.waits_for}`,
    changes: files ? `${counted(files, "file")} +${added} −${removed}` : undefined,
  };
}

function sectionsOf(recap: Recap, rowsOf: (entry: RecapEntry, section: Section) => WorkRow[]): WorkSections {
  const of = (...sections: Section[]): WorkRow[] =>
    sections.flatMap((section) => recap[section].flatMap((entry) => rowsOf(entry, section)));
  return {
    waiting: of("waiting"),
    running: of("running", "queued"),
    ended: of("failed", "finished").sort(newestFirst),
  };
}

/** The recap of other machines. */
export function farWork(recap: Recap): WorkSections {
  return sectionsOf(recap, (entry, section) => {
    const row = { ...entryRow(entry, section), host: entry.on };
    return [isTaskId(entry.id) ? row : { ...row, isElsewhere: true, detail: entry.next }];
  });
}

/** A blocked task's thread has buttons in place of the flags. */
function errorWithoutFlags(journal: Journal, task: Task): string {
  const call = callsOfTask(journal, task.id).at(-1);
  const end = call && endOfCall(journal, call.ask);
  return end?.facts?.flagWords ? end.reason.replace(end.facts.flagWords, "") : task.error;
}

function detailOf(journal: Journal, task: Task): string | undefined {
  const said = task.isErrorInResult && task.result.slice(-2000).trim().split("\n\n").at(-1);
  if (said) return excerpt(plainText(said), ERROR_CHARACTERS);
  if (task.error) {
    return excerpt(plainText(errorWithoutFlags(journal, task).slice(0, 2000)), ERROR_CHARACTERS);
  }
  if (!isActive(task)) return titleOf(gistOf(task.result));
  // The badge says "working" already.
  return titleOf(activityOf(journal, { task: task.id })?.doing ?? "").replace(/^working(?:, |$)/, "");
}

/** Counts alone would read as work that waits. Once a worktree is gone, hail does not know if it was applied. */
function changesOf(journal: Journal, task: Task | undefined, { changes }: WorkRow): string | undefined {
  if (!task?.changes?.worktree_closed) return changes;
  const isApplied = worktreesOfThread(journal, task.thread).some(({ agent }) => agent === task.agent);
  return isApplied ? [changes, "applied"].filter(Boolean).join(" ") : "worktree removed";
}

/** The row's id is that of its thread. */
function localRows(journal: Journal, entry: RecapEntry, section: Section): WorkRow[] {
  if (!isAboutWork(entry)) return [];
  const task = readTask(journal, entry.id);
  const id = task?.thread ?? worktreesCalled(journal, entry.id)[0]?.thread;
  if (!id) return [];
  const row = entryRow(entry, section);
  const detail = row.detail ?? (task && detailOf(journal, task));
  const tone = task?.status === "failed" ? "failed" : row.tone;
  return [{
    ...row,
    id,
    tone,
    detail,
    changes: changesOf(journal, task, row),
    time: task?.updated ?? row.time,
  }];
}

/** One row for each thread. What has ended is listed for a recap's usual period, and after that while it is unread. */
export function localWork(journal: Journal): WorkSections {
  const recap = readRecapEntries(journal, startOfLatestEnds(journal, MOST_ENDS), PERSON);
  const start = usualRecapStart(journal.clock.now());
  const { waiting, running, ended } = sectionsOf(recap, (entry, section) => {
    const isOld = entry.state === LOST_STEER && Date.parse(entry.time!) / 1000 < start;
    return isOld ? [] : localRows(journal, entry, section);
  });
  const busy = [...runningThreads(journal).keys()];
  const named = namedThreads(journal, [...busy, ...[...waiting, ...running, ...ended].map(({ id }) => id)]);
  const threads = new Map(threadRows(journal, named).map((row) => [row.id, row]));
  const listed = new Set<string>();
  /** A row leads to its thread, so it has that one's title and unread mark. */
  const once = (rows: readonly WorkRow[]): WorkRow[] =>
    rows.filter(({ id }) => !listed.has(id) && listed.add(id)).map((row) => {
      const { title = row.title, last, isUnread } = threads.get(row.id) ?? {};
      return { ...row, title, last, isUnread };
    });
  return {
    waiting: once(waiting),
    running: once([...running, ...busy.flatMap((id) => threads.get(id) ?? [])]),
    ended: once(ended).filter(({ time = 0, isUnread }) => isUnread || time >= start),
  };
}

/** The threads of the tasks whose ends notices have told of. */
export function toldOfRows(journal: Journal): WorkRow[] {
  const threads = tasksToldOf(journal, MOST_TOLD).map((id) => readTask(journal, id)!.thread);
  return threadRows(journal, namedThreads(journal, threads));
}
