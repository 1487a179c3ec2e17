import { hasWon, RACE_HEADINGS, racerFacts } from "../calls/tasks/race.ts";
import { isActive, type Task } from "../store/tasks.ts";
import { worktreesCalled } from "../store/worktrees.ts";
import type { CliContext } from "./context.ts";
import { columns } from "./listing.ts";

const FIGURES = [4, 5, 6, 7];

function rowOf({ journal, caller }: CliContext, task: Task): string[] {
  const facts = racerFacts(journal(), task, caller);
  return RACE_HEADINGS.map((heading) => facts[heading] ?? "-");
}

/** The commands name the one racer that has won, if only one has. */
function nextSteps({ journal }: CliContext, racers: readonly Task[]): string | undefined {
  const withWork = racers.filter((task) =>
    !isActive(task) && worktreesCalled(journal(), task.thread).some(({ isUnapplied }) => isUnapplied)
  );
  if (withWork.length === 0) return undefined;
  const winners = withWork.filter(hasWon);
  const id = winners.length === 1 ? winners[0]!.id : "TASK";
  return `Next: hail diff ${id}, then hail apply ${id}. Remove the others with: hail discard ${
    racers[0]!.race
  }`;
}

/** A line for each racer, and how to go on. */
export function raceTable(cli: CliContext, racers: readonly Task[]): string {
  const table = columns([[...RACE_HEADINGS], ...racers.map((task) => rowOf(cli, task))], FIGURES);
  return [table, nextSteps(cli, racers)].filter(Boolean).join("\n\n");
}
