import { until } from "../base/async.ts";
import {
  ENDED_TASKS_THREAD,
  endNotice,
  isOutdated,
  noticeTransports,
  takeDueNotice,
} from "../calls/tasks/end_notice.ts";
import type { HumanServices } from "../core/services.ts";
import { ChannelClosed } from "../decisions/channel.ts";
import { openQuestion } from "../decisions/open_question.ts";
import { clearNotice } from "../store/task_notices.ts";

const LOOK_MS = 500;

/** Makes one try at a notice for the tasks that are due. None is owed any more if the person wants none now. */
export async function tellOfTasks(services: HumanServices, signal: AbortSignal): Promise<void> {
  const journal = services.journal();
  const notice = takeDueNotice(journal);
  if (!notice) return;
  const { id, tasks, isRepeat } = notice;
  const drop = (): void => journal.transaction(() => tasks.forEach((task) => clearNotice(journal, task.id)));
  const transports = noticeTransports(services.settings, journal);
  if (!transports) return drop();
  const content = { ...endNotice(tasks), choices: [], uploads: [], allowsText: false };
  const draft = {
    kind: "notice",
    id,
    isRepeat,
    ...content,
    label: "hail",
    thread: ENDED_TASKS_THREAD,
    transports,
  } as const;
  const over = new AbortController();
  const wanted = AbortSignal.any([signal, over.signal]);
  const watching = until(() => isOutdated(journal, notice) || undefined, wanted, undefined, LOOK_MS)
    .then(() => over.abort(new Error("the person has seen it.")), () => {});
  try {
    const { outcome, release } = await openQuestion(draft, services, wanted);
    await outcome.finally(release);
  } catch (error) {
    if (!(error instanceof ChannelClosed)) throw error;
    drop();
  } finally {
    over.abort();
    await watching;
  }
}
