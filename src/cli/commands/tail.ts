import { orAfter } from "../../base/async.ts";
import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { outcomeWords } from "../../base/outcome.ts";
import { orAbsent } from "../../base/text/json.ts";
import { type CallListener, CallsFollower, untilWritten } from "../../calls/watching/follow_calls.ts";
import { whileDispatching } from "../../calls/tasks/dispatch.ts";
import { heldNotice } from "../../calls/tasks/ending.ts";
import { lookAtTask } from "../../calls/tasks/follow.ts";
import { PERSON } from "../../config/names.ts";
import { untilUpgraded } from "../../core/open_journal.ts";
import { readAsk } from "../../store/asks.ts";
import { taskOrThread } from "../../store/ids.ts";
import { markEndSeen } from "../../store/task_notices.ts";
import { isActive, type Task } from "../../store/tasks.ts";
import { endOfCall, firstCallToWatch, type WatchedCall } from "../../store/watched_calls.ts";
import { defineCommand, flag, JSON_FLAG, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { showChanges, showCheckPass } from "../show_changes.ts";
import { exitCodeOf, reportEnd } from "../show_task.ts";

/** How what was followed has ended. */
interface Ending {
  /** The fields of the last line of JSON. */
  readonly fields: object;
  /** The result of a task whose calls are no longer in the journal. */
  readonly unshown?: string;
  /** Tells a person, and returns the exit code. */
  readonly report: () => number;
}

/** Gives the listener what is new at each call, until it returns the ending. */
type Look = () => Ending | undefined;

function followTask(cli: CliContext, id: string, listener: CallListener): Look {
  const journal = cli.journal();
  const follower = new CallsFollower(journal, { task: id }, listener);
  let held: string | undefined;
  const endingOf = (task: Task, hasCalls: boolean): Ending => {
    const { thread, status, outcome, result, error, warnings, changes, check } = task;
    const end = { result: result || undefined, error: error || undefined, warnings: orAbsent(warnings) };
    markEndSeen(journal, id);
    const report = (): number => {
      reportEnd(cli, task);
      return exitCodeOf(task);
    };
    return {
      fields: { outcome, task: id, status, thread, ...end, changes, check },
      report,
      unshown: hasCalls ? "" : result,
    };
  };
  return () => {
    // In this order, so that the calls of a task that has ended are read to their ends.
    const task = lookAtTask(journal, id);
    const calls = follower.look();
    if (!isActive(task)) return endingOf(task, calls.length > 0);
    if (!held && (held = heldNotice(journal, task))) cli.warn(held);
  };
}

function followThread(cli: CliContext, thread: string, listener: CallListener): Look {
  const journal = cli.journal();
  const follower = new CallsFollower(journal, { thread, from: firstCallToWatch(journal, thread) }, listener);
  return () => {
    const calls = follower.look();
    if (calls.some(({ state }) => state !== "ended")) return undefined;
    for (const { ask } of calls) {
      const { task } = readAsk(journal, ask) ?? {};
      if (task) markEndSeen(journal, task);
    }
    const isOutermost = ({ parent }: WatchedCall): boolean => !calls.some(({ ask }) => ask === parent);
    const last = calls.findLast(isOutermost);
    const end = last && endOfCall(journal, last.ask);
    if (!end) throw new HailError("not_found", `no agent was asked in ${thread}. See: hail thread ${thread}`);
    const { outcome, reply, reason, warnings, changes, check } = end;
    const report = (): number => {
      warnings.forEach((warning) => cli.warn(warning));
      showChanges(cli.terminal, changes);
      showCheckPass(cli.terminal, check);
      if (outcome === "answered") return 0;
      cli.terminal.remark(`${outcomeWords(outcome)}: ${reason}`);
      return EXIT_CODES.agent_error;
    };
    const fields = { result: reply || undefined, error: reason || undefined, warnings: orAbsent(warnings) };
    return { fields: { outcome, thread, ...fields, changes, check }, report };
  };
}

export const tailCommand = defineCommand({
  synopsis: "tail <task>",
  brief: "Follow a task's or a thread's text and steps until it ends",
  usage: ["<task or thread> [flags]"],
  access: "read",
  needs: "programs",
  flags: {
    timeout: flag.seconds("Give up after this long, with exit code 75. The work goes on"),
    json: { ...JSON_FLAG, brief: "Print each event as a line of JSON, and then the outcome" },
  },
  words: oneWord("task", "The id of a task, or of a thread"),
  async run(cli, { timeout, json }, given) {
    const { terminal } = cli;
    const { WorkView } = await import("../watching/work_view.ts");
    const { TailJson, TailView } = await import("../watching/tail_views.ts");
    const view = await WorkView.open(terminal, !json);
    const listener = json ? new TailJson(terminal, cli.caller === PERSON) : new TailView(view, cli.warn);
    const ending = await cli.interruptible(async (interrupt) => {
      const signal = orAfter(interrupt, timeout);
      const journal = await untilUpgraded(cli, signal);
      const { kind, id } = taskOrThread(journal, given);
      const look = (kind === "task" ? followTask : followThread)(cli, id, listener);
      const found = await whileDispatching(cli.basics, () =>
        untilWritten(
          journal,
          () => look() ?? (terminal.isOutputClosed ? null : undefined),
          signal,
        ));
      if (found !== undefined) return found;
      const message = kind === "task"
        ? `task ${id} is still ${
          lookAtTask(journal, id).status
        }, and goes on. Get its reply with: hail wait ${id}`
        : `the work in thread ${id} goes on. Follow it with: hail tail ${id}`;
      throw new HailError(interrupt.aborted ? "interrupted" : "temporary", message);
    }).finally(() => view.endText());
    if (json && ending) terminal.printJson({ type: "outcome", ...ending.fields });
    else view.print(ending?.unshown ?? "");
    return ending?.report();
  },
});
