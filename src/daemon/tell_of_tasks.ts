import { endNotice, noticeTransports, takeEndedTasks } from "../calls/tasks/end_notice.ts";
import type { HumanServices } from "../core/services.ts";
import { ChannelClosed } from "../decisions/channel.ts";
import { openQuestion } from "../decisions/open_question.ts";

/** One for all notices, so that a task's own thread ends with its reply. */
const THREAD = "ended-tasks";

/** Sends one notice for the tasks that are due, if the person may be reached now. It is never sent again. */
export async function tellOfTasks(services: HumanServices, signal: AbortSignal): Promise<void> {
  const journal = services.journal();
  const tasks = takeEndedTasks(journal);
  const transports = tasks.length > 0 && noticeTransports(services.settings, journal);
  if (!transports) return;
  const content = { ...endNotice(tasks), choices: [], uploads: [], allowsText: false };
  const draft = { kind: "notice", ...content, label: "hail", thread: THREAD, transports } as const;
  try {
    const { outcome, release } = await openQuestion(draft, services, signal);
    await outcome.finally(release);
  } catch (error) {
    if (!(error instanceof ChannelClosed)) throw error;
  }
}
