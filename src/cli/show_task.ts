// How the commands that follow tasks print one.

import { changesText } from "../base/changes.ts";
import { checkPassText } from "../base/check.ts";
import { EXIT_CODES } from "../base/errors.ts";
import { clip } from "../base/text/characters.ts";
import { exactValue, orAbsent } from "../base/text/json.ts";
import { utcTime } from "../base/text/times.ts";
import { activityJson, activityLine, activityOf } from "../calls/watching/activity.ts";
import { heldNotice } from "../calls/tasks/ending.ts";
import {
  type ExactTask,
  markDelivered,
  MASKED_NOTICE,
  stateWords,
  taskHeadline,
  withExactResult,
} from "../calls/tasks/follow.ts";
import { waitLine, waitOf } from "../calls/tasks/waits.ts";
import { driftLine } from "../missions/drift/drift_line.ts";
import type { Task } from "../store/tasks.ts";
import { taskOverview } from "../store/thread_contents.ts";
import type { CliContext } from "./context.ts";
import { overviewCells, overviewJson } from "./listing.ts";
import { showChanges, showCheckPass } from "./show_changes.ts";
import { jsonLine } from "./terminal.ts";

export function taskJson({ journal, caller }: CliContext, task: Task & Partial<ExactTask>): string {
  const {
    id,
    status,
    outcome,
    warnings,
    agent,
    skill,
    thread,
    ref,
    created,
    updated,
    result,
    error,
    mission,
  } = task;
  const times = { created: utcTime(created), updated: utcTime(updated) };
  const end = {
    result: result || undefined,
    value: task.isJson ? exactValue(result) : undefined,
    error: error || undefined,
    warnings: orAbsent(warnings),
    changes: task.changes,
    check: task.check,
    race: task.race,
    mission,
  };
  const overview = overviewJson(taskOverview(journal(), task, caller));
  const activity = activityJson(activityOf(journal(), { task: id }));
  return jsonLine({
    id,
    status,
    outcome,
    agent,
    skill,
    thread,
    ref,
    retried_as: task.retriedAs,
    ...times,
    ...end,
    ...overview,
    ...activity,
    waits_for: waitOf(journal(), task),
  });
}

export function exitCodeOf({ status }: Task): number {
  return status === "failed" || status === "cancelled" ? EXIT_CODES.agent_error : 0;
}

/** Prints the task with its exact result, which then counts as delivered. */
export function deliver(
  cli: CliContext,
  task: Task,
  format: (cli: CliContext, task: Task) => string,
  printer: { print(text: string): void } = cli.terminal,
): number {
  const { journal, terminal, caller, warn } = cli;
  const exact = withExactResult(journal(), task, caller);
  const text = format(cli, exact);
  if (text !== "") printer.print(text);
  if (exact.isMasked) warn(MASKED_NOTICE);
  if (!terminal.isOutputClosed) markDelivered(journal(), task, caller);
  return exitCodeOf(task);
}

export function reportEnd(
  { terminal, warn }: CliContext,
  { id, status, outcome, warnings, error, mission, changes, check }: Task,
): void {
  warnings.forEach((warning) => warn(warning));
  showChanges(terminal, changes);
  showCheckPass(terminal, check);
  if (mission) terminal.remark(driftLine(mission));
  if (!error || !outcome) return;
  // The reply of a blocked agent may well say that the work is done.
  if (changes && changesText(changes) === "") terminal.remark("no files changed");
  // The error of a check says what failed.
  const state = outcome === "check_failed" ? status : stateWords({ status, outcome });
  terminal.remark(status === "cancelled" ? error : `task ${id} ${state}: ${error}`);
}

export function statusText(cli: CliContext, task: Task): string {
  const overview = taskOverview(cli.journal(), task, cli.caller);
  const activity = activityOf(cli.journal(), { task: task.id });
  return [
    taskHeadline(cli.journal(), task),
    [`"${clip(task.title, 60)}"`, ...overviewCells(overview, cli, Infinity)].filter(Boolean).join(" · "),
    activity && activityLine(activity),
    waitLine(cli.journal(), task),
    heldNotice(cli.journal(), task),
    changesText(task.changes),
    checkPassText(task.check),
    task.mission && driftLine(task.mission),
    ...task.warnings.map((warning) => `warning: ${warning}`),
    task.result,
    task.error && `error: ${task.error}`,
  ].filter(Boolean).join("\n");
}
