// Telling the person that their tasks have ended. The sender asks for it and the daemon does it, so no task waits for a
// messenger, and the end of a task whose worker has died is told too.

import { messageOf } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { excerpt } from "../../base/text/characters.ts";
import { type HumanSettings, loadHumanSettings, type Transport } from "../../config/human.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import { startDaemon } from "../../ipc/start.ts";
import { deliveriesOf, type Delivery, pageAddress } from "../../store/deliveries.ts";
import type { Journal } from "../../store/journal.ts";
import { readMetaJson, writeMeta } from "../../store/meta.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { type Question, readQuestion } from "../../store/questions.ts";
import {
  clearNotice,
  endsToTell,
  type EndToTell,
  isNoticeOwed,
  linkNotice,
  oweNotice,
} from "../../store/task_notices.ts";
import { readTask, type Task } from "../../store/tasks.ts";

/** One for all notices, so that a task's own thread ends with its reply. */
export const ENDED_TASKS_THREAD = "ended-tasks";

/** Time for a `wait` to see the end, also one that is only just starting. */
const GRACE_SECONDS = 5;
/**
 * The least time between two notices: once all tasks have ended, and while more ends are to come. A notice that may
 * have arrived is repeated only after the longer one, by when the person may have collected its tasks.
 */
const GAP_SECONDS = { last: 60, more: 900 };
/** An end from before a long shutdown is no news. */
const STALE_SECONDS = 86_400;
/** For how long a notice is tried again. */
export const TRYING_SECONDS = 7 * 86_400;
const MOST_LISTED = 8;

/** The ways that notices of ended tasks take. None stands for those of the machine that has the bot. */
export function noticeTransports(settings: HumanSettings, journal: Journal): Transport[] | undefined {
  if (!settings.tellsOfTasks) return undefined;
  if (settings.host !== undefined) return [];
  const messengers = settings.transports.filter((name) =>
    name !== "page" && name !== "local" && settings[name]
  );
  if (messengers.length > 0) return messengers;
  // The page lists the tasks themselves. Its alert is made from the notice, whichever way that goes.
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

/** The last try at a notice. It has no `id` until its question has been recorded. */
interface LastTry {
  readonly at: number;
  readonly id?: string;
  readonly count?: number;
}

const LAST_TRY = "tasks_told";

function hasDelivery(journal: Journal, notice: string | undefined, wanted: Delivery["state"]): boolean {
  return !!notice && deliveriesOf(journal, notice).some(({ state }) => state === wanted);
}

/** A send that was under way may succeed after its notice was withdrawn. */
function hasArrived(journal: Journal, { notice }: EndToTell): boolean {
  return !!notice &&
    (readQuestion(journal, notice)?.outcome?.status === "delivered" || hasDelivery(journal, notice, "sent"));
}

export interface DueNotice {
  readonly tasks: readonly Task[];
  /** True if its thread has each of these ends already, from a notice that did not arrive. */
  readonly isRepeat: boolean;
}

/** The notice to make now. Its tasks owe it until it has arrived, so a later call returns them again if it has not. */
export function takeDueNotice(journal: Journal): DueNotice | undefined {
  const now = journal.clock.now();
  // A time in the future is from before the clock was set back.
  const age = (time: number): number => Math.abs(now - time);
  const owed = endsToTell(journal);
  const told = new Set(owed.filter((end) => hasArrived(journal, end)));
  if (told.size > 0) journal.transaction(() => told.forEach(({ id }) => clearNotice(journal, id)));
  const due = owed.filter((end) => !told.has(end) && age(end.updated) >= GRACE_SECONDS);
  const canWait = due.some(({ notice }) => notice)
    ? due.every(({ notice }) => hasDelivery(journal, notice, "uncertain"))
    : isNoticeOwed(journal, false);
  const gap = canWait ? GAP_SECONDS.more : GAP_SECONDS.last;
  if (due.length === 0 || age(readMetaJson<LastTry>(journal, LAST_TRY)?.at ?? 0) < gap) return undefined;
  return journal.transaction(() => {
    const tasks: Task[] = [];
    let isRepeat = true;
    for (const { id: task, updated, isRead, notice } of due) {
      const ended = readTask(journal, task);
      const isNews = ended && !isRead && age(updated) < (notice ? TRYING_SECONDS : STALE_SECONDS) &&
        (ended.hasLostSteer || (ended.outcome !== "cancelled" && !ended.retriedAs));
      if (!isNews) {
        clearNotice(journal, task);
        continue;
      }
      isRepeat &&= !!notice;
      tasks.push(ended);
    }
    if (tasks.length === 0) return undefined;
    writeMeta(journal, LAST_TRY, { at: now });
    return { tasks, isRepeat };
  });
}

/** Belongs in the transaction that records the notice's question. */
export function recordNotice(journal: Journal, id: string, { tasks }: DueNotice): void {
  for (const task of tasks) linkNotice(journal, task.id, id);
  writeMeta(journal, LAST_TRY, { at: journal.clock.now(), id, count: tasks.length } satisfies LastTry);
}

/** The notice that is on its way, whichever daemon made it, and whether one of its ends has been seen since. */
export function openNotice(journal: Journal): { question: Question; isOutdated: boolean } | undefined {
  const { id, count = 0 } = readMetaJson<LastTry>(journal, LAST_TRY) ?? {};
  const question = id === undefined ? undefined : readQuestion(journal, id);
  if (!question || question.outcome) return undefined;
  const unseen = endsToTell(journal).filter(({ notice, isRead }) => notice === id && !isRead);
  return { question, isOutdated: unseen.length < count };
}

function lineOf({ id, title, agent, outcome = "failed", hasLostSteer }: Task): string {
  const next = hasLostSteer ? "status" : outcome === "answered" ? "wait" : "retry";
  const steer = hasLostSteer ? ", without your steer" : "";
  return `${excerpt(title, 80)}\n${agent} · ${outcomeWords(outcome)}${steer} · hail ${next} ${id}`;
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
