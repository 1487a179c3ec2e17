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

function standing(task: Task): string {
  return isActive(task) ? task.status : hasWon(task) ? "won" : outcomeWords(task.outcome ?? "failed");
}

interface RaceWork {
  readonly id: string;
  readonly racers: readonly Task[];
  /** Those that run, or whose work is not applied. */
  readonly withWork: readonly Task[];
}

function worktreesOf(journal: Journal, { thread }: Task): Worktree[] {
  return worktreesCalled(journal, thread);
}

function raceCalled(journal: Journal, word: string): RaceWork | undefined {
  const isRace = isRaceId(word) && worktreesCalled(journal, word).length === 0 &&
    findId(journal, "race", word);
  if (!isRace) return undefined;
  const { id, tasks } = tasksCalled(journal, word);
  const racers = tasks.map((task) => lookAtTask(journal, task));
  const withWork = racers.filter((task) =>
    isActive(task) || worktreesOf(journal, task).some(({ isUnapplied }) => isUnapplied)
  );
  return { id, racers, withWork };
}

function choices(verb: string, racers: readonly Task[]): string {
  return racers.map((task) => `\n  hail ${verb} ${task.id}  # ${task.agent}, ${standing(task)}`).join("");
}

/**
 * The only winner, also once it is applied, so that a repeat never brings in a loser's work. Nothing if `word` is no
 * race's id. Throws an error that lists the choices.
 */
export function racerMeant(journal: Journal, word: string, verb: "diff" | "apply"): Task | undefined {
  const race = raceCalled(journal, word);
  if (!race) return undefined;
  const { id, racers, withWork } = race;
  const winners = racers.filter((task) => hasWon(task) && worktreesOf(journal, task).length > 0);
  const isGoing = racers.some(isActive);
  if (winners.length === 1 && !isGoing) return winners[0];
  if (withWork.length === 0) {
    throw new HailError("not_found", `race ${id} has no work left to ${verb}. See: hail status ${id}`);
  }
  const why = isGoing ? "has not ended" : "has no single winner";
  throw usageError(`race ${id} ${why}. Choose one:${choices(verb, withWork)}`);
}

/**
 * The racers whose work is left over, which may be none. Nothing if `word` is no race's id. Until one racer's work is
 * applied, that can only be a single loser's, so that a discard after an apply that failed costs nothing. Throws an
 * error that lists the choices.
 */
export function racersLeftOver(journal: Journal, word: string): readonly Task[] | undefined {
  const race = raceCalled(journal, word);
  if (!race) return undefined;
  const { id, racers, withWork } = race;
  if (racers.some(isActive)) {
    throw usageError(`race ${id} has not ended. Choose one:${choices("discard", withWork)}`);
  }
  const isApplied = (task: Task): boolean =>
    worktreesOf(journal, task).some(({ isUnapplied, changes }) =>
      !isUnapplied && changes?.checked && changes.count > 0
    );
  if (racers.some(isApplied) || (withWork.length <= 1 && !withWork.some(hasWon))) return withWork;
  const all = withWork.length > 1
    ? `\n  hail discard ${withWork.map((task) => task.id).join(" ")}  # all`
    : "";
  throw usageError(
    `race ${id} has no applied work. Name what to discard:${choices("discard", withWork)}${all}`,
  );
}
