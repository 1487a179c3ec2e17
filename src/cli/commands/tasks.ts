import { orAfter } from "../../base/async.ts";
import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { clip } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { utcTime } from "../../base/text/times.ts";
import { taskOverview } from "../../calls/overview.ts";
import {
  cancelTask,
  headline,
  latestTasks,
  lookAtTask,
  markDelivered,
  MASKED_NOTICE,
  outputSoFar,
  waitForTask,
  withExactResult,
} from "../../calls/tasks/follow.ts";
import { heldNotice } from "../../calls/tasks/held.ts";
import { isActive, type Task } from "../../calls/tasks/records.ts";
import { driftLine } from "../../missions/drift/drift_line.ts";
import { CANCELLED } from "../../store/calls.ts";
import { resolveId } from "../../store/ids.ts";
import type { JsonFlags, ListingFlags, WaitFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import { listedTime, overviewCells, overviewJson, printListing } from "../listing.ts";
import type { Session } from "../session.ts";
import { Spinner } from "../spinner.ts";

/** Leaves room for the status and the thread in 80 columns. */
const FOLDER_WIDTH = 16;

function taskJson({ journal, caller }: Session, task: Task): string {
  const { id, status, agent, skill, thread, ref, created, updated, result, error, mission } = task;
  const times = { created: utcTime(created), updated: utcTime(updated) };
  return jsonLine({
    id,
    status,
    agent,
    skill,
    thread,
    ref,
    ...times,
    result: result || undefined,
    error: error || undefined,
    mission,
    ...overviewJson(taskOverview(journal(), task, caller)),
  });
}

function exitCodeOf({ status }: Task): number {
  return status === "failed" || status === "cancelled" ? EXIT_CODES.agent_error : 0;
}

/** Prints the task with its exact result, which then counts as delivered. */
function deliver(
  session: Session,
  task: Task,
  format: (session: Session, task: Task) => string,
): number {
  const { journal, terminal, caller, warn } = session;
  const exact = withExactResult(journal(), task, caller);
  const text = format(session, exact);
  if (text !== "") terminal.print(text);
  if (exact.isMasked) warn(MASKED_NOTICE);
  if (!terminal.isOutputClosed) markDelivered(journal(), task, caller);
  return exitCodeOf(task);
}

/** Resolves to the ended task. Leaving early does not end it. */
function untilEnded(
  session: Session,
  id: string,
  seconds: number | undefined,
  onLook?: () => void,
): Promise<Task> {
  let held: string | undefined;
  const look = (task: Task): void => {
    onLook?.();
    if (!held && (held = heldNotice(session.journal(), task))) session.warn(held);
  };
  return session.interruptible(async (signal) => {
    const latest = await waitForTask(session.journal(), id, orAfter(signal, seconds), look);
    if (!isActive(latest)) return latest;
    const message = `task ${id} is still ${latest.status}, and goes on. Get its reply with: hail wait ${id}`;
    throw new HailError(signal.aborted ? "interrupted" : "temporary", message);
  });
}

function reportEnd({ terminal }: Session, { id, status, error, mission }: Task): void {
  if (mission) terminal.remark(driftLine(mission));
  if (error) terminal.remark(status === "cancelled" ? error : `task ${id} failed: ${error}`);
}

export async function list(session: Session, { limit = 20, json }: ListingFlags): Promise<void> {
  const { journal, terminal, caller } = session;
  const tasks = latestTasks(journal(), limit);
  if (json) return tasks.forEach((task) => terminal.print(taskJson(session, { ...task, result: "" })));
  if (tasks.length === 0) return terminal.remark('no tasks yet. Start one with: hail send <agent> "message"');
  await printListing(
    session,
    tasks.map((task) => ({
      id: task.id,
      title: task.title,
      facts: [
        listedTime(task.created),
        task.status,
        task.agent ?? task.skill ?? "",
        ...overviewCells(taskOverview(journal(), task, caller), session, FOLDER_WIDTH),
        task.thread,
        task.ref ? `ref ${task.ref}` : "",
      ],
    })),
  );
}

function statusText(session: Session, task: Task): string {
  const overview = taskOverview(session.journal(), task, session.caller);
  return [
    headline(task),
    [`"${clip(task.title, 60)}"`, ...overviewCells(overview, session, Infinity)].filter(Boolean).join(" · "),
    heldNotice(session.journal(), task),
    task.mission && driftLine(task.mission),
    task.result,
    task.error && `error: ${task.error}`,
  ].filter(Boolean).join("\n");
}

export function status(session: Session, { json }: JsonFlags, given: string): number {
  const task = lookAtTask(session.journal(), resolveId(session.journal(), "task", given));
  return deliver(session, task, json ? taskJson : statusText);
}

export async function wait(session: Session, { timeout, json }: WaitFlags, given: string): Promise<number> {
  const id = resolveId(session.journal(), "task", given);
  const spinner = new Spinner(
    session.terminal,
    (frame, elapsed) => [`${frame} waiting for ${id} · ${elapsed}`],
  );
  const task = await untilEnded(session, id, timeout).finally(() => spinner.stop());
  const code = deliver(session, task, json ? taskJson : (_, { result }) => result);
  reportEnd(session, task);
  return code;
}

export async function tail(session: Session, { timeout }: WaitFlags, given: string): Promise<number> {
  const { journal, terminal } = session;
  const id = resolveId(journal(), "task", given);
  let shown = "";
  const show = (output: string): void => {
    const text = plainText(output);
    if (shown.startsWith(text)) return;
    let same = 0;
    while (same < shown.length && shown[same] === text[same]) same++;
    // Masking can change text that was already shown. Its line is then printed again.
    terminal.write(
      same === shown.length ? text.slice(same) : `\n${text.slice(shown.lastIndexOf("\n", same) + 1)}`,
    );
    shown = text;
  };
  const task = await untilEnded(session, id, timeout, () => show(outputSoFar(journal(), id)))
    .then((ended) => {
      // The final answer may be only the last part of what the agent said.
      if (!shown.includes(plainText(ended.result))) show(ended.result);
      return ended;
    })
    .finally(() => terminal.write(shown === "" || shown.endsWith("\n") ? "" : "\n"));
  reportEnd(session, task);
  return exitCodeOf(task);
}

export async function cancel(session: Session, { json }: JsonFlags, given: string): Promise<void> {
  const id = resolveId(session.journal(), "task", given);
  await session.checkMayEnd(lookAtTask(session.journal(), id).caller, `task ${id}`);
  const task = await session.interruptible((signal) =>
    cancelTask(session.journal(), id, { name: session.caller, via: "cli" }, signal)
  );
  if (isActive(task)) {
    throw new HailError(
      "temporary",
      `task ${id} has been told to end, but has not yet. See: hail status ${id}`,
    );
  }
  session.terminal.print(json ? taskJson(session, { ...task, result: "" }) : headline(task));
  if (task.mission) session.terminal.remark(driftLine(task.mission));
  if (task.status !== "cancelled") session.terminal.remark(`task ${id} had already ended.`);
  // What follows the reason says that the work may still be running elsewhere.
  else if (task.error !== CANCELLED) session.warn(task.error);
}
