import { HailError } from "../../base/errors.ts";
import { untrustedBlock } from "../../base/text/quoting.ts";
import { closeAbandonedCalls } from "../../store/calls.ts";
import { type Journal, SHORT_WAIT_MS } from "../../store/journal.ts";
import type { Message } from "../../store/messages.ts";
import { markedWork } from "../../store/work_marks.ts";
import { ACTIVE, endTask, type TaskEnd, type TaskKind } from "./records.ts";

/** hail-agent's workers leave no sign of life, so only their age can tell. */
const STALE_SECONDS = 6 * 3600;

interface ActiveTask {
  readonly id: string;
  readonly updated: number;
  readonly kind: TaskKind | null;
  readonly owner: string | null;
}

/** What the task's calls left in the journal. A reply that was recorded still completes it. */
function remains(journal: Journal, { id, kind }: ActiveTask): TaskEnd {
  if (kind === null) return { status: "failed", error: "stale: its worker gave no sign for six hours." };
  const outcomes = journal.all<Pick<Message, "sender" | "kind" | "text"> & { partial: string }>(
    "SELECT sender, kind, text, partial_reply AS partial FROM calls CROSS JOIN messages ON id = end_message WHERE task = ? ORDER BY ask",
    id,
  );
  const error = `its ${
    kind === "sent" ? "worker" : "server"
  } died before the work was done. It was not run again.`;
  if (kind === "council") {
    const blocks = outcomes.map(({ sender, kind, text }) => untrustedBlock(sender, text, kind === "reply"));
    return { status: "failed", error, result: blocks.join("\n\n") };
  }
  const last = outcomes.at(-1);
  if (last?.kind === "reply") return { status: "completed", result: last.text };
  return { status: "failed", error, result: last?.partial };
}

/** Ends each task whose process has died. Everything that looks at tasks calls this first. */
export function failAbandonedTasks(journal: Journal): void {
  const select =
    `SELECT id, updated, kind, owner FROM tasks LEFT JOIN task_runs ON task = id WHERE ${ACTIVE}`;
  const isAbandoned = ({ owner, updated }: ActiveTask): boolean =>
    owner === null ? journal.clock.now() - updated > STALE_SECONDS : !journal.locks.isAlive(owner);
  if (!journal.all<ActiveTask>(select).some(isAbandoned)) return;
  // Looked at again under the lock: the task may have ended or changed hands in the meantime.
  journal.unlessBusy(SHORT_WAIT_MS, () =>
    journal.transaction(() => {
      const abandoned = journal.all<ActiveTask>(select).filter(isAbandoned);
      closeAbandonedCalls(journal);
      for (const task of abandoned) endTask(journal, task.id, remains(journal, task));
    }));
}

/** Throws while a task runs that the journal has lost. Its ref is lost too, so a new task could be the same one again. */
export function checkNoTaskIsLost(journal: Journal): void {
  const lost = markedWork(journal.home).find(({ id }) =>
    id.startsWith("k-") && !journal.get("SELECT 1 FROM task_runs WHERE task = ? AND has_worker", id)
  );
  if (!lost) return;
  throw new HailError(
    "refused",
    `${journal.home} was deleted or replaced while task ${lost.id} was running, and this may be the same work. ` +
      `Wait until that has ended, or end it with: kill ${parseInt(lost.holder)}`,
  );
}
