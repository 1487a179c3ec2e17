import { CANCELLED } from "../../calls/open_calls.ts";
import {
  cancelTask,
  type Delivery,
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
import { EXIT_CODES, HailError } from "../../errors.ts";
import { driftLine } from "../../missions/drift/drift_line.ts";
import { orAfter } from "../../runner/waiting.ts";
import { plainText } from "../../text/plain_text.ts";
import { localTime, utcTime } from "../../text/times.ts";
import type { JsonFlags, ListingFlags, WaitFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";
import { Spinner } from "../spinner.ts";

function taskJson(
  { id, status, agent, skill, thread, ref, created, updated, result, error, mission }: Task,
): string {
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
  });
}

function exitCodeOf({ status }: Task): number {
  return status === "failed" || status === "cancelled" ? EXIT_CODES.agent_error : 0;
}

/** Prints the task with its exact result, which then counts as delivered. */
function deliver(
  { journal, terminal, caller, warn }: Session,
  task: Task,
  how: Delivery,
  format: (task: Task) => string,
): number {
  const exact = withExactResult(journal(), task, caller);
  const text = format(exact);
  if (text !== "") terminal.print(text);
  if (exact.isMasked) warn(MASKED_NOTICE);
  if (!terminal.isOutputClosed) markDelivered(journal(), task, caller, how);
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

export function list({ journal, terminal }: Session, { limit = 20, json }: ListingFlags): void {
  const tasks = latestTasks(journal(), limit);
  for (const task of tasks) {
    const { id, status, created, agent, skill, thread, ref } = task;
    const line = [
      id,
      localTime(created),
      status.padEnd(9),
      (agent ?? skill ?? "").padEnd(16),
      thread,
      ref ? `ref ${ref}` : "",
    ];
    terminal.print(json ? taskJson({ ...task, result: "" }) : line.join("  ").trimEnd());
  }
  if (tasks.length === 0 && !json) {
    terminal.remark('no tasks yet. Start one with: hail send <agent> "message"');
  }
}

export function status(session: Session, { json }: JsonFlags, id: string): number {
  const lines = (task: Task): string =>
    [
      headline(task),
      heldNotice(session.journal(), task),
      task.mission && driftLine(task.mission),
      task.result,
      task.error && `error: ${task.error}`,
    ].filter(Boolean).join("\n");
  return deliver(session, lookAtTask(session.journal(), id), "look", json ? taskJson : lines);
}

export async function wait(session: Session, { timeout, json }: WaitFlags, id: string): Promise<number> {
  const spinner = new Spinner(
    session.terminal,
    (frame, elapsed) => [`${frame} waiting for ${id} · ${elapsed}`],
  );
  const task = await untilEnded(session, id, timeout).finally(() => spinner.stop());
  const code = deliver(session, task, "wait", json ? taskJson : ({ result }) => result);
  reportEnd(session, task);
  return code;
}

export async function tail(session: Session, { timeout }: WaitFlags, id: string): Promise<number> {
  const { journal, terminal } = session;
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
      if (!shown.includes(ended.result)) show(ended.result);
      return ended;
    })
    .finally(() => terminal.write(shown && "\n"));
  reportEnd(session, task);
  return exitCodeOf(task);
}

export async function cancel(session: Session, { json }: JsonFlags, id: string): Promise<void> {
  const task = await session.interruptible((signal) =>
    cancelTask(session.journal(), id, { name: session.caller, via: "cli" }, signal)
  );
  if (isActive(task)) {
    throw new HailError(
      "temporary",
      `task ${id} has been told to end, but has not yet. See: hail status ${id}`,
    );
  }
  session.terminal.print(json ? taskJson({ ...task, result: "" }) : headline(task));
  if (task.mission) session.terminal.remark(driftLine(task.mission));
  if (task.status !== "cancelled") session.terminal.remark(`task ${id} had already ended.`);
  // What follows the reason says that the work may still be running elsewhere.
  else if (task.error !== CANCELLED) session.warn(task.error);
}
