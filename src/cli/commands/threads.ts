// The commands that read and steer threads.

import { until } from "../../base/async.ts";
import { messageOf, usageError } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import { utcTime } from "../../base/text/times.ts";
import { withChanges } from "../../store/changes.ts";
import { findId, resolveId, taskOrThread } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { hostsWithSpentJobs } from "../../store/kept_calls.ts";
import { lastMessageId, latestMessages } from "../../store/messages.ts";
import { prune, sparedTasks } from "../../store/prune.ts";
import { reap } from "../../store/reap.ts";
import { resumeThread, stopThread } from "../../store/stop_orders.ts";
import { readTask } from "../../store/tasks.ts";
import { callTree, starterOf, threadMessages, threadOverview } from "../../store/thread_contents.ts";
import { latestThreads } from "../../store/thread_lists.ts";
import { addNote } from "../../store/threads.ts";
import { idleWorktrees, unappliedWorktrees } from "../../store/worktrees.ts";
import { defineCommand, flag, JSON_FLAG, manyWords, oneWord } from "../command.ts";
import { listedTime, overviewCells, overviewJson, printListing } from "../listing.ts";
import { messageFrom } from "../message_input.ts";
import { briefLine, fullLines, markdownText, messageJson, treeText } from "../thread_views.ts";

const THREAD = oneWord("thread", "The thread's id");

/** The thread that `given` names, or else that of the task that it names. */
function threadOf(journal: Journal, given: string): string {
  const thread = findId(journal, "thread", given);
  if (thread !== undefined) return thread;
  const { kind, id } = taskOrThread(journal, given);
  return kind === "task" ? readTask(journal, id)!.thread : id;
}

export const threadsCommand = defineCommand({
  synopsis: "threads",
  brief: "List the latest threads",
  access: "read",
  needs: "files",
  flags: { limit: flag.limit("How many to show (10)"), json: JSON_FLAG },
  async run(cli, { limit = 10, json }) {
    const { journal, terminal, caller } = cli;
    const threads = latestThreads(journal(), limit)
      .map((summary) => ({ ...summary, ...threadOverview(journal(), summary.thread, caller) }));
    if (json) {
      // In JSON, every list is oldest first.
      for (const row of threads.toReversed()) {
        const { thread, messages, agent, agents } = row;
        const times = { started: utcTime(row.started), last: utcTime(row.last) };
        const stopped = row.stopped !== 0;
        terminal.printJson({ thread, ...times, messages, stopped, agent, agents, ...overviewJson(row) });
      }
      return;
    }
    if (threads.length === 0) return terminal.remark("no threads yet.");
    const rows = threads.map((row) => {
      const { thread: id, title, last, agents, messages, stopped } = row;
      const names = agents.length > 2 ? `${agents[0]} +${agents.length - 1}` : agents.join(",");
      const facts = [listedTime(last), names, ...overviewCells(row, cli), counted(messages, "message")];
      return { id, title, facts: [...facts, stopped ? "STOPPED" : ""] };
    });
    await printListing(cli, rows);
  },
});

export const threadCommand = defineCommand({
  synopsis: "thread <thread>",
  brief: "Show a thread, or who asked whom (--tree)",
  access: "read",
  needs: "files",
  flags: {
    tree: flag.switch("Show who asked whom, with durations and refusals"),
    steps: flag.switch("Also show all that each agent said and did on the way"),
    markdown: flag.switch("Print it as Markdown"),
    json: JSON_FLAG,
  },
  words: oneWord("thread", "The id of the thread, or of one of its tasks"),
  async run(cli, { json, tree, markdown, steps }, given) {
    const { journal, terminal } = cli;
    if (steps && tree) throw usageError("give only one of --steps and --tree.");
    if ([json, tree, markdown].filter(Boolean).length > 1) {
      throw usageError("give only one of --json, --tree and --markdown.");
    }
    const id = threadOf(journal(), given);
    if (tree) return terminal.print(treeText(callTree(journal(), id), journal().clock.now()));
    if (steps) return (await import("../watching/print_steps.ts")).printSteps(cli, id, { json, markdown });
    const messages = threadMessages(journal(), id).map((message) => withChanges(journal(), message));
    if (markdown) return terminal.print(markdownText(id, messages));
    for (const message of messages) terminal.print(json ? messageJson(message) : fullLines(message));
  },
});

export const noteCommand = defineCommand({
  synopsis: 'note <thread> "text"',
  brief: "Leave a note for the agents in a thread",
  usage: ["<thread> [text...]"],
  access: "all",
  needs: "files",
  takesMessage: true,
  words: { ...manyWords("thread"), least: 1 },
  async run({ journal, terminal, caller }, _, given, ...words) {
    const id = resolveId(journal(), "thread", given);
    addNote(journal(), id, await messageFrom(words, terminal), caller);
    terminal.print(`Noted. Agents see it on their next call in thread ${id}.`);
  },
});

export const stopCommand = defineCommand({
  synopsis: "stop <thread>",
  brief: "End a thread's calls and refuse new ones, or end a live session's turn",
  usage: ["<thread> [flags]", "live:<session> [flags]"],
  access: "work",
  needs: "daemon",
  words: THREAD,
  async run(cli, _, given) {
    const { journal, terminal, caller } = cli;
    const { meansSession, pickSession } = await import("../../live/pick_session.ts");
    if (meansSession(journal(), given)) {
      const { stopSession } = await import("../../live/controls.ts");
      const [session, services] = [pickSession(journal(), given, cli.environment.cwd), await cli.services()];
      return terminal.print(await cli.interruptible((signal) => stopSession(session, services, signal)));
    }
    cli.keepOnly("programs");
    const id = resolveId(journal(), "thread", given);
    await cli.checkMayEnd(starterOf(journal(), id), `thread ${id}`);
    await (await import("../../calls/tasks/dispatch.ts")).catchUpWithHosts(cli.basics);
    const { inFlight, stillRunning } = await cli.interruptible((signal) =>
      stopThread(journal(), id, { name: caller, via: "cli" }, signal)
    );
    const ended = inFlight > stillRunning ? `, and ended ${counted(inFlight - stillRunning, "call")}` : "";
    terminal.print(`Stopped thread ${id}${ended}. To allow calls again: hail resume ${id}`);
    if (stillRunning > 0) {
      cli.warn(`${counted(stillRunning, "call")} did not end yet. See: hail thread ${id} --tree`);
    }
  },
});

export const resumeCommand = defineCommand({
  synopsis: "resume <thread>",
  brief: "Allow calls in a stopped thread again",
  description: "Allow calls in a stopped thread again.\n" +
    "For a queued task whose sender's keys were lost in a restart, use this shell's.",
  usage: ["<thread or task>"],
  access: "work",
  needs: "programs",
  words: THREAD,
  async run(cli, _, given) {
    const { journal, terminal, caller } = cli;
    if (given.startsWith("k-") && taskOrThread(journal(), given).kind === "task") {
      const { resumeWithOwnVariables } = await import("../../calls/tasks/dispatch.ts");
      const task = resolveId(journal(), "task", given);
      await resumeWithOwnVariables(task, await cli.services());
      return terminal.print(`Resumed task ${task}, with this shell's variables.`);
    }
    const id = resolveId(journal(), "thread", given);
    await cli.checkMayEnd(starterOf(journal(), id), `thread ${id}`);
    resumeThread(journal(), id, caller);
    terminal.print(`Resumed thread ${id}.`);
  },
});

export const logCommand = defineCommand({
  synopsis: "log",
  brief: "Show the latest messages",
  access: "read",
  needs: "files",
  flags: {
    limit: flag.limit("How many to show (20)"),
    grep: flag.text("text", "Only those that hold this text"),
    follow: { ...flag.switch("Go on showing new ones, until Ctrl-C"), short: "f" },
    json: JSON_FLAG,
  },
  async run({ journal, terminal }, { limit = 20, grep, follow, json }) {
    let seenUpTo = 0;
    const showNew = (most: number): number => {
      const newest = lastMessageId(journal());
      const messages = latestMessages(journal(), most, grep, seenUpTo);
      for (const message of messages) terminal.print(json ? messageJson(message) : briefLine(message));
      seenUpTo = Math.max(newest, messages.at(-1)?.id ?? 0);
      return messages.length;
    };

    const count = showNew(limit);
    if (count === 0 && !json) terminal.remark(grep ? `no message holds "${grep}".` : "no messages yet.");
    if (!follow) return;
    // With no agent to end, a signal may simply end the process.
    await until(() => {
      reap(journal());
      showNew(Number.MAX_SAFE_INTEGER);
      return terminal.isOutputClosed || undefined;
    }, new AbortController().signal);
  },
});

export const pruneCommand = defineCommand({
  synopsis: "prune --days <n>",
  brief: "Delete old messages and finished tasks",
  access: "all",
  needs: "programs",
  flags: {
    days: {
      ...flag.count("n", "Delete what is older than this. 0 deletes all that has ended", 0),
      isRequired: true,
    },
    force: flag.switch("Also delete this week's results that nobody has collected"),
  },
  async run(cli, { days, force }) {
    const { journal, terminal, caller } = cli;
    // First, since the calls that go hold the names of their files.
    if (hostsWithSpentJobs(journal()).length > 0) {
      const { tidyHosts } = await import("../../calls/tasks/remote.ts");
      await cli.services().then(
        (services) => cli.interruptible((signal) => tidyHosts(services, signal)),
        (error) => cli.warn(`the files of ended tasks stay on their hosts: ${messageOf(error)}`),
      );
    }
    const spared = force ? [] : sparedTasks(journal(), days);
    const deleted = await prune(journal(), days, { name: caller, via: "cli" }, spared);
    terminal.print(`Deleted ${counted(deleted, "message")} older than ${counted(days, "day")}.`);
    if (spared.length > 0) {
      terminal.remark(
        `kept ${counted(spared.length, "result")} that nobody has collected. ` +
          `Collect with "hail wait ${spared.slice(0, 5).join(" ")}", or delete with --force.`,
      );
    }
    if (idleWorktrees(journal(), journal().clock.now()).length > 0) {
      const { sweepWorktrees } = await import("../../calls/workspace/worktree_life.ts");
      const services = await cli.services();
      await cli.interruptible((signal) => sweepWorktrees(days, services, signal));
    }
    const kept = unappliedWorktrees(journal()).length;
    if (kept > 0) {
      terminal.remark(`kept ${counted(kept, "worktree")} with work that was never applied. See: hail diff`);
    }
  },
});
