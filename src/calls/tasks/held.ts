// A result that a full disk keeps out of the journal stays with the process that has it. An empty file, which
// takes no space, tells the others why the task has not ended.

import { isOutOfSpace } from "../../base/errors.ts";
import { removeIfPresent, statOrNothing } from "../../base/files.ts";
import type { Journal } from "../../store/journal.ts";
import { untilRecorded } from "../../store/until_recorded.ts";
import { endTask, isActive, type Task, type TaskEnd } from "./records.ts";

function signOf({ home }: Journal, task: string): string {
  return `${home}/running/${task}.held`;
}

/** Records the task's end, at once if it can. `end` may write to the journal too, and is called at each try. */
export async function endTaskWhenPossible(
  journal: Journal,
  id: string,
  end: () => TaskEnd,
  signal: AbortSignal,
): Promise<void> {
  const putUpSign = (error: unknown): void => {
    try {
      if (isOutOfSpace(error)) Deno.writeFileSync(signOf(journal, id), new Uint8Array(), { mode: 0o600 });
    } catch {
      // The result is kept all the same.
    }
  };
  await untilRecorded(() => endTask(journal, id, end()), signal, putUpSign)
    .finally(() => removeIfPresent(signOf(journal, id)));
}

/** What the person must do for the task to end, if its result is waiting for space. */
export function heldNotice(journal: Journal, task: Task): string | undefined {
  return isActive(task) && statOrNothing(signOf(journal, task.id))
    ? `the disk of ${journal.home} is full, so the result of ${task.id} is held in memory. Free some disk space.`
    : undefined;
}
