import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { catchUpWithHosts } from "../../calls/tasks/dispatch.ts";
import {
  cancelTask,
  lookAtTask,
  pendingCancelNotice,
  stateWords,
  taskHeadline,
} from "../../calls/tasks/follow.ts";
import { isLost } from "../../calls/tasks/race.ts";
import { waitLine } from "../../calls/tasks/waits.ts";
import { actorOf } from "../../core/origin.ts";
import { driftLine } from "../../missions/drift/drift_line.ts";
import { CANCELLED } from "../../store/calls.ts";
import { resolveId } from "../../store/ids.ts";
import { isRaceId, tasksCalled } from "../../store/races.ts";
import { isActive, readLatestTasks } from "../../store/tasks.ts";
import { taskOverview } from "../../store/thread_contents.ts";
import { defineCommand, flag, JSON_FLAG, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { listedTime, overviewCells, printListing } from "../listing.ts";
import { raceTable } from "../race_table.ts";
import { EVERYWHERE_FLAG } from "../relayed.ts";
import { showChanges } from "../show_changes.ts";
import { deliver, statusText, taskJson } from "../show_task.ts";

const TASK = oneWord("task", "The id that hail send printed");

/** The folder's column leaves room for the status and the thread in 80 columns. */
const FOLDER_WIDTH = 16;

async function printTasks(cli: CliContext, limit: number, json: boolean | undefined): Promise<void> {
  const { journal, terminal, caller } = cli;
  const tasks = readLatestTasks(journal(), limit);
  if (json) return tasks.forEach((task) => terminal.print(taskJson(cli, { ...task, result: "" })));
  if (tasks.length === 0) {
    return terminal.remark('no tasks yet. Start one with: hail send <agent> "message"');
  }
  const rows = tasks.map((task) => {
    const { id, title, created, agent, skill, thread, ref } = task;
    const cells = overviewCells(taskOverview(journal(), task, caller), cli, FOLDER_WIDTH);
    const facts = [listedTime(created), stateWords(task), agent ?? skill ?? "", ...cells, thread];
    const notes = [
      task.race && `race ${task.race}`,
      ref && `ref ${ref}`,
      waitLine(journal(), task)?.split(". ")[0],
    ];
    return { id, title, facts: [...facts, notes.filter(Boolean).join(", ")] };
  });
  await printListing(cli, rows);
}

export const tasksCommand = defineCommand({
  synopsis: "tasks",
  brief: "List the unfinished and the latest tasks",
  access: "read",
  needs: "files",
  flags: {
    limit: flag.limit("How many of the latest to show (20)"),
    everywhere: EVERYWHERE_FLAG,
    json: JSON_FLAG,
  },
  async run(cli, { limit = 20, everywhere, json }) {
    await printTasks(cli, limit, json);
    if (everywhere) await (await import("../hosts/listings.ts")).printHostsTasks(cli, limit, json);
  },
});

/** Prints the race's table, or a line of JSON for each task, and gives its exit code. */
function showRace(cli: CliContext, given: string, asJson = false): number {
  const racers = tasksCalled(cli.journal(), given).tasks.map((id) => lookAtTask(cli.journal(), id));
  const lines = asJson
    ? racers.map((task) => taskJson(cli, { ...task, result: "" }))
    : [raceTable(cli, racers)];
  cli.terminal.print(lines.join("\n"));
  return isLost(racers) ? EXIT_CODES.agent_error : 0;
}

async function cancelRace(cli: CliContext, given: string, asJson = false): Promise<void> {
  const { id, tasks } = tasksCalled(cli.journal(), given);
  await cli.checkMayEnd(lookAtTask(cli.journal(), tasks[0]!).caller, `race ${id}`);
  const by = actorOf(cli.basics);
  const racers = await cli.interruptible((signal) =>
    Promise.all(tasks.map((task) => cancelTask(cli.journal(), task, by, signal)))
  );
  showRace(cli, id, asJson);
  if (!racers.some(isActive)) return;
  const away = racers.filter(({ isOutOfReach }) => isOutOfReach);
  if (away.length > 0) throw new HailError("temporary", away.map(pendingCancelNotice).join("\n"));
  throw new HailError(
    "temporary",
    `race ${id} has been told to end, but has not yet. See: hail status ${id}`,
  );
}

export const statusCommand = defineCommand({
  synopsis: "status <task>",
  brief: "Show a task's state and result",
  access: "read",
  needs: "programs",
  flags: { json: JSON_FLAG },
  words: TASK,
  async run(cli, { json }, given) {
    await catchUpWithHosts(cli.basics);
    if (isRaceId(given)) return showRace(cli, given, json);
    const task = lookAtTask(cli.journal(), resolveId(cli.journal(), "task", given));
    return deliver(cli, task, json ? taskJson : statusText);
  },
});

export const cancelCommand = defineCommand({
  synopsis: "cancel <task>",
  brief: "End a task and its agent",
  access: "work",
  needs: "programs",
  flags: {
    force: flag.switch("End a task that is out of reach without word from its host"),
    json: JSON_FLAG,
  },
  words: TASK,
  async run(cli, { force, json }, given) {
    await catchUpWithHosts(cli.basics);
    if (isRaceId(given)) return await cancelRace(cli, given, json);
    const id = resolveId(cli.journal(), "task", given);
    await cli.checkMayEnd(lookAtTask(cli.journal(), id).caller, `task ${id}`);
    const by = actorOf(cli.basics);
    let task = await cli.interruptible((signal) => cancelTask(cli.journal(), id, by, signal));
    if (force && task.isOutOfReach) {
      (await import("../../calls/tasks/remote.ts")).giveUp(cli.journal(), id);
      task = lookAtTask(cli.journal(), id);
    }
    if (isActive(task)) throw new HailError("temporary", pendingCancelNotice(task));
    cli.terminal.print(json ? taskJson(cli, { ...task, result: "" }) : taskHeadline(cli.journal(), task));
    if (!json) showChanges(cli.terminal, task.changes);
    if (task.mission) cli.terminal.remark(driftLine(task.mission));
    if (task.status !== "cancelled") cli.terminal.remark(`task ${id} had already ended.`);
    // What follows the reason says that the work may still be running elsewhere.
    else if (task.error !== CANCELLED) cli.warn(task.error);
  },
});
