import { orAfter } from "../../base/async.ts";
import { EXIT_CODES, HailError, usageError } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { Activities } from "../../calls/watching/activity.ts";
import { whileDispatching } from "../../calls/tasks/dispatch.ts";
import { heldNotice } from "../../calls/tasks/ending.ts";
import { lookAtTask, waitForTask } from "../../calls/tasks/follow.ts";
import { findLostChanges } from "../../calls/workspace/watch_for.ts";
import { isLost } from "../../calls/tasks/race.ts";
import { hostNotice, keysNotice } from "../../calls/tasks/waits.ts";
import { PERSON } from "../../config/names.ts";
import { untilUpgraded } from "../../core/open_journal.ts";
import { recordWait } from "../../core/waiter.ts";
import type { Journal } from "../../store/journal.ts";
import { isRaceId, tasksCalled } from "../../store/races.ts";
import { endsToTell, tasksToCollect, waiveNotice } from "../../store/task_notices.ts";
import { isActive, readTask, type Task } from "../../store/tasks.ts";
import { defineCommand, flag, JSON_FLAG, manyWords } from "../command.ts";
import type { CliContext } from "../context.ts";
import { raceTable } from "../race_table.ts";
import { replyPrinter } from "../reply_printer.ts";
import { deliver, exitCodeOf, reportEnd, taskJson } from "../show_task.ts";

/** The task once it has ended, or as it is when `signal` aborts. A terminal shows what it does meanwhile. */
function watchTask(
  cli: CliContext,
  id: string,
  all: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<Task> {
  const { terminal, journal } = cli;
  const activities = new Activities(journal());
  let doing: string | undefined;
  let told: string | undefined;
  const look = (task: Task): void => {
    // The others are printed later, but are waited for already.
    for (const ended of endsToTell(journal())) if (all.has(ended.id)) waiveNotice(journal(), ended.id);
    doing = terminal.canRedraw ? activities.of({ task: id })?.doing : undefined;
    const notice = heldNotice(journal(), task) ?? keysNotice(journal(), task) ?? hostNotice(journal(), task);
    if (notice && notice !== told) cli.warn(told = notice);
  };
  const stopSpinner = terminal.spin((frame, elapsed) => [
    `${frame} waiting for ${id} · ${elapsed}${doing ? ` · ${doing}` : ""}`,
  ]);
  return whileDispatching(cli.basics, async () => {
    const task = await waitForTask(journal(), id, signal, look);
    if (task.outcome !== "interrupted") return task;
    await findLostChanges(cli.basics);
    return lookAtTask(journal(), id);
  }).finally(stopSpinner);
}

async function printEnd(cli: CliContext, task: Task, asJson: boolean, heading?: string): Promise<void> {
  const { terminal } = cli;
  if (asJson) deliver(cli, task, taskJson);
  else deliver(cli, task, (_, { result }) => result, await replyPrinter(terminal, heading));
  reportEnd(cli, task);
}

function headingOf({ id, agent, skill, outcome = "answered" }: Task): string {
  return `== ${id} · ${agent ?? skill}${outcome === "answered" ? "" : ` · ${outcomeWords(outcome)}`}`;
}

/** A task or a race, as the caller named it. */
interface Awaited {
  readonly id: string;
  readonly tasks: readonly Task[];
}

function stillGoing(awaited: readonly Awaited[]): string {
  const ids = awaited.map(({ id }) => id).join(" ");
  const tasks = awaited.flatMap(({ tasks }) => tasks.filter(isActive));
  return tasks.length === 1
    ? `task ${tasks[0]!.id} is still ${tasks[0]!.status}, and goes on. Get its reply with: hail wait ${ids}`
    : `${tasks.length} tasks have not ended, and go on. Get their replies with: hail wait ${ids}`;
}

/** A race has succeeded if one of its tasks has. */
function exitCodeOfAwaited({ id, tasks }: Awaited): number {
  return isRaceId(id) ? isLost(tasks) ? EXIT_CODES.agent_error : 0 : exitCodeOf(tasks[0]!);
}

/** What a wait without ids is for. The person knows of a task that was cancelled or retried. */
function personsUncollected(journal: Journal): Task[] {
  return tasksToCollect(journal).flatMap((id) => readTask(journal, id) ?? [])
    .filter(({ status, retriedAs }) => status !== "cancelled" && !retriedAs);
}

export const waitCommand = defineCommand({
  synopsis: "wait [task...]",
  brief: "Wait for tasks or a race, and print the replies",
  access: "read",
  needs: "programs",
  flags: {
    timeout: flag.seconds("Give up after this long, with exit code 75. The tasks go on"),
    json: JSON_FLAG,
  },
  words: manyWords("task", "An id that hail send printed. With none, all that you have not collected"),
  async run(cli, { timeout, json = false }, ...given) {
    // All sessions of an agent share its name, so it would collect the others' results, or wait for its own task.
    if (given.length === 0 && cli.caller !== PERSON) {
      throw usageError("an agent must name the task, as in: hail wait TASK. See: hail tasks");
    }
    // A timeout or Ctrl-C ends only the wait.
    const giveUp = new AbortController();
    const signal = orAfter(giveUp.signal, timeout);
    const waiting = <T>(work: () => Promise<T>): Promise<T> =>
      cli.interruptible((interrupt) => {
        interrupt.addEventListener("abort", () => giveUp.abort(interrupt.reason));
        return work();
      });
    // A task may still be running in an earlier hail, whose work holds the journal's upgrade off.
    const journal = await waiting(() => untilUpgraded(cli, signal));
    const uncollected = given.length > 0 ? undefined : personsUncollected(journal);
    const words = uncollected ? [...new Set(uncollected.map(({ id, race }) => race ?? id))] : given;
    if (words.length === 0) {
      return cli.terminal.remark("you have no task to wait for or collect. For earlier ones: hail tasks");
    }
    const named = words.map((word) => tasksCalled(journal, word));
    // A race's table has all its tasks, but a reply that was collected is not printed again.
    const ids = new Set(uncollected?.map(({ id }) => id) ?? named.flatMap(({ tasks }) => tasks));
    for (const id of ids) recordWait(id, cli.basics);
    const hasHeadings = given.length !== 1 || isRaceId(named[0]!.id);
    const tasks: Task[] = [];
    for (const id of ids) {
      const task = await waiting(() => watchTask(cli, id, ids, signal));
      const heading = (tasks.every(isActive) ? "" : "\n") + headingOf(task);
      tasks.push(task);
      if (!isActive(task)) await printEnd(cli, task, json, hasHeadings ? heading : undefined);
    }
    const awaited = named.map(({ id, tasks: own }) => ({
      id,
      tasks: own.map((one) => tasks.find((task) => task.id === one) ?? lookAtTask(journal, one)),
    }));
    for (const { id, tasks: racers } of awaited) {
      if (isRaceId(id) && !json) cli.terminal.print(`\n${raceTable(cli, racers)}`);
    }
    const active = awaited.filter(({ tasks }) => tasks.some(isActive));
    if (active.length === 0) return Math.max(...awaited.map(exitCodeOfAwaited));
    throw new HailError(giveUp.signal.aborted ? "interrupted" : "temporary", stillGoing(active));
  },
});
