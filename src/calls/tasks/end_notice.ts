// Telling the person that their tasks have ended. The sender asks for it and the daemon does it, so no task waits for a
// messenger, and the end of a task whose worker has died is told too.

import { messageOf } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { excerpt } from "../../base/text/characters.ts";
import { type HumanSettings, loadHumanSettings, type Transport } from "../../config/human.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import { startDaemon } from "../../ipc/start.ts";
import { pageAddress } from "../../store/deliveries.ts";
import type { Journal } from "../../store/journal.ts";
import { readMetaJson, writeMeta } from "../../store/meta.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { endsToTell, isNoticeOwed, oweNotice, takeNotice } from "../../store/task_notices.ts";
import { readTask, type Task } from "../../store/tasks.ts";

/** Time for a `wait` to see the end, also one that is only just starting. */
const GRACE_SECONDS = 5;
/** The least time between two notices: once all tasks have ended, and while more ends are to come. */
const GAP_SECONDS = { last: 60, more: 900 };
/** An end from before a long shutdown is no news. */
const STALE_SECONDS = 86_400;
const MOST_LISTED = 8;

/** The ways that notices of ended tasks take. None stands for those of the machine that has the bot. */
export function noticeTransports(settings: HumanSettings, journal: Journal): Transport[] | undefined {
  if (!settings.tellsOfTasks) return undefined;
  if (settings.host !== undefined) return [];
  const messengers = settings.transports.filter((name) =>
    name !== "page" && name !== "local" && settings[name]
  );
  if (messengers.length > 0) return messengers;
  // The page cannot ring. It lists the thread that has the notice.
  return pageAddress(journal) === undefined ? undefined : ["local"];
}

/** For the sender of a new task, which alone has the messenger's token if that is in a variable. Never throws. */
export async function arrangeEndNotice(task: Task, sender: string, services: Services): Promise<void> {
  const { environment, face, runner, warn } = services;
  // What is asked in Telegram is answered there.
  if (sender !== PERSON || face === "telegram") return;
  const settings = await loadHumanSettings(environment).catch(() => undefined);
  try {
    const journal = services.journal();
    if (!settings || !noticeTransports(settings, journal)) return;
    oweNotice(journal, task.id);
    if (!isDaemonRunning(journal.home)) await startDaemon(runner, false);
  } catch (error) {
    warn(`you may not be told when ${task.id} ends: ${messageOf(error)}`);
  }
}

/** The tasks to tell of now. Each is returned only once, whatever becomes of the notice. */
export function takeEndedTasks(journal: Journal): Task[] {
  if (!isNoticeOwed(journal, true)) return [];
  const now = journal.clock.now();
  // A time in the future is from before the clock was set back.
  const age = (time: number): number => Math.abs(now - time);
  const gap = isNoticeOwed(journal, false) ? GAP_SECONDS.more : GAP_SECONDS.last;
  if (age(readMetaJson<{ at: number }>(journal, "tasks_told")?.at ?? 0) < gap) return [];
  const due = endsToTell(journal).filter(({ updated }) => age(updated) >= GRACE_SECONDS);
  if (due.length === 0) return [];
  return journal.transaction(() => {
    const tasks = due.filter(({ id, updated, isRead }) =>
      takeNotice(journal, id) && !isRead && age(updated) < STALE_SECONDS
    )
      .flatMap(({ id }) => readTask(journal, id) ?? [])
      .filter(({ outcome, retriedAs }) => outcome !== "cancelled" && !retriedAs);
    if (tasks.length > 0) writeMeta(journal, "tasks_told", { at: now });
    return tasks;
  });
}

function lineOf({ id, title, agent, outcome = "failed" }: Task): string {
  const next = outcome === "answered" ? "wait" : "retry";
  return `${excerpt(title, 80)}\n${agent} · ${outcomeWords(outcome)} · hail ${next} ${id}`;
}

/** The notice has no reply and no error, since those are an agent's words. */
export function endNotice(tasks: readonly Task[]): { title: string; body: string } {
  const answered = tasks.filter(({ outcome }) => outcome === "answered");
  const others = tasks.filter(({ outcome }) => outcome !== "answered");
  const lines = [...others, ...answered].slice(0, MOST_LISTED).map(lineOf);
  if (tasks.length > MOST_LISTED) {
    lines.push(`And ${tasks.length - MOST_LISTED} more: hail tasks -n ${tasks.length}`);
  }
  const title = tasks.length === 1
    ? "A task has ended"
    : `${tasks.length} tasks have ended, of which ${answered.length} succeeded`;
  return { title, body: lines.join("\n\n") };
}
