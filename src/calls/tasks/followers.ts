// A task sent with `--after` fails without running when the task before it does. It is tried again along with that one.

import { usageError } from "../../base/errors.ts";
import type { Journal } from "../../store/journal.ts";
import { queuedTasks, unrunFollowers } from "../../store/queue.ts";
import { isActive, latestTry, readTask, type Task } from "../../store/tasks.ts";
import { failUnstarted } from "./ending.ts";
import { stateWords } from "./follow.ts";
import { earlierTasks } from "./waits.ts";

/** Fails the queued tasks that can never start, as the queue's keeper would. After a reboot there is no keeper yet. */
export function endStrandedFollowers(journal: Journal): void {
  for (const task of queuedTasks(journal)) {
    try {
      earlierTasks(task, { journal: () => journal });
    } catch (error) {
      failUnstarted(journal, task, error);
    }
  }
}

function firstFailed(journal: Journal, after: readonly string[]): Task | undefined {
  return after.map((id) => latestTry(journal, id))
    .find((task) => task && !isActive(task) && task.status !== "completed");
}

/** Throws if a retry of the task would fail at once, for one of the tasks that it is to follow. */
export function checkCanFollow(journal: Journal, id: string, after: readonly string[] = []): void {
  const failed = firstFailed(journal, after);
  if (!failed) return;
  throw usageError(
    `task ${id} is to follow task ${failed.id}, which did not succeed (${stateWords(failed)}). ` +
      `To try both again: hail retry ${failed.id}`,
  );
}

/** The same sender's tasks that did not run for want of `id`, and now can. Retry each before asking for the next. */
export function* followersToRetry(journal: Journal, id: string): Generator<string> {
  const retried = new Set([id]);
  for (const { id: follower, after } of unrunFollowers(journal, readTask(journal, id)!.caller)) {
    const { status, retriedAs } = readTask(journal, follower)!;
    const isFreed = after.some((earlier) => retried.has(earlier)) && !firstFailed(journal, after);
    if (status !== "failed" || retriedAs || !isFreed) continue;
    yield follower;
    retried.add(follower);
  }
}
