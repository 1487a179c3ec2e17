// Which racer's work a race's id stands for.

import { HailError, usageError } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { findId } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { isRaceId, tasksCalled } from "../../store/races.ts";
import { isActive, type Task } from "../../store/tasks.ts";
import { type Worktree, worktreesCalled } from "../../store/worktrees.ts";
import { lookAtTask } from "../tasks/follow.ts";
import { hasWon } from "../tasks/race.ts";

export type WorktreeVerb = "diff" | "apply" | "discard";

function standing(task: Task): string {
  return isActive(task) ? task.status : hasWon(task) ? "won" : outcomeWords(task.outcome ?? "failed");
}

/**
 * The racer that `word` leaves no doubt about, or nothing if it is no race's id. Throws an error that lists the choices.
 * `diff` and `apply` mean the only winner, also once it is applied, so that a repeat never brings in a loser's work.
 * `discard` means the only racer with work left, so that it never chooses between two.
 */
export function racerMeant(journal: Journal, word: string, verb: WorktreeVerb): Task | undefined {
  const isRace = isRaceId(word) && worktreesCalled(journal, word).length === 0 &&
    findId(journal, "race", word);
  if (!isRace) return undefined;
  const { id, tasks } = tasksCalled(journal, word);
  const racers = tasks.map((task) => lookAtTask(journal, task));
  const worktreesOf = ({ thread }: Task): Worktree[] => worktreesCalled(journal, thread);
  const withWork = racers.filter((task) =>
    isActive(task) || worktreesOf(task).some(({ isUnapplied }) => isUnapplied)
  );
  const meant = verb === "discard"
    ? withWork
    : racers.filter((task) => hasWon(task) && worktreesOf(task).length > 0);
  const isGoing = racers.some(isActive);
  if (meant.length === 1 && !isGoing) return meant[0];
  if (withWork.length === 0) {
    throw new HailError("not_found", `race ${id} has no work left to ${verb}. See: hail status ${id}`);
  }
  const why = isGoing
    ? "has not ended"
    : verb === "discard"
    ? "has several worktrees"
    : "has no single winner";
  const choices = withWork.map((task) => `\n  hail ${verb} ${task.id}  # ${task.agent}, ${standing(task)}`);
  throw usageError(`race ${id} ${why}. Choose one:${choices.join("")}`);
}
