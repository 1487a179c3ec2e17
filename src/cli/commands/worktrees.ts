import { changesText } from "../../base/changes.ts";
import { EXIT_CODES } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import { shownPath } from "../../base/text/quoting.ts";
import { utcTime } from "../../base/text/times.ts";
import { findLostChanges } from "../../calls/workspace/watch_for.ts";
import {
  branchOf,
  openCallsIn,
  readWorktree,
  unappliedWorktrees,
  type Worktree,
} from "../../store/worktrees.ts";
import { defineCommand, flag, JSON_FLAG, oneWord, optionalWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { listedTime, printListing } from "../listing.ts";
import { printPatch, showCalls, showWorkInPlace } from "../show_diff.ts";
import { jsonLine } from "../terminal.ts";

const TARGET = "A task or thread that ran with --worktree, or a race";

const loadWorktrees = (): Promise<typeof import("../../calls/workspace/worktrees.ts")> =>
  import("../../calls/workspace/worktrees.ts");

async function worktreeMeant(cli: CliContext, given: string, verb: "diff" | "apply"): Promise<Worktree> {
  const { racerMeant } = await import("../../calls/workspace/race_work.ts");
  const racer = racerMeant(cli.journal(), given, verb);
  if (racer) {
    cli.terminal.remark(`${racer.agent} has won race ${racer.race}, with task ${racer.id}.`);
  }
  return (await loadWorktrees()).findWorktree(cli.journal(), racer?.id ?? given);
}

function worktreeJson({ name, task, thread, agent, host, top, isPresent }: Worktree): object {
  return { task, thread, agent, host, ...isPresent && { branch: branchOf(name), folder: top } };
}

async function listUnapplied(cli: CliContext, asJson = false): Promise<void> {
  const { targetOf } = await loadWorktrees();
  const journal = cli.journal();
  const worktrees = unappliedWorktrees(journal);
  if (worktrees.length === 0 && !asJson) {
    return cli.terminal.remark(
      "no worktree has work to apply. For what changed in your own files during a call: hail diff THREAD. See: hail threads",
    );
  }
  const rows = worktrees.map((worktree) => {
    const { agent, host, source, changes, updated } = worktree;
    const id = targetOf(journal, worktree);
    const working = openCallsIn(journal, worktree).length > 0;
    const files = working ? "working" : changes?.checked ? counted(changes.count, "file") : "";
    const json = { id, ...worktreeJson(worktree), source, working, updated: utcTime(updated), changes };
    return {
      id,
      title: placeOf({ host, top: source }),
      facts: [listedTime(updated), agent, files],
      json,
    };
  });
  if (asJson) return rows.forEach(({ json }) => cli.terminal.print(jsonLine(json)));
  await printListing(cli, rows);
}

export const diffCommand = defineCommand({
  synopsis: "diff [task]",
  brief: "Show what changed during a task or thread",
  description:
    "Show what changed during a task or thread, with commits: in its worktree, and call by call in place.\n" +
    "In place, that includes what you changed while a call ran.\n" +
    "With neither, list the worktrees whose work has not been applied.",
  access: "read",
  needs: "programs",
  flags: { stat: flag.switch("List only the files, with their counts of lines"), json: JSON_FLAG },
  words: optionalWord("task", "A task, a thread or a race"),
  async run(cli, { stat, json }, given) {
    if (given === undefined) return await listUnapplied(cli, json);
    const { callsBeside, diffWorktree, NoWorktree } = await loadWorktrees();
    const { terminal } = cli;
    await findLostChanges(cli.basics);
    let worktree: Worktree;
    try {
      worktree = await worktreeMeant(cli, given, "diff");
    } catch (error) {
      if (!(error instanceof NoWorktree) || error.calls.length === 0) throw error;
      return showWorkInPlace(cli, error, { stat, json });
    }
    const services = await cli.services();
    const { changes, isUnapplied, patch } = await cli.interruptible((signal) =>
      diffWorktree(worktree, { withPatch: !stat, signal }, services)
    );
    const inPlace = callsBeside(cli.journal(), worktree, given);
    if (json) {
      terminal.print(jsonLine({ ...worktreeJson(worktree), unapplied: isUnapplied, changes, patch }));
      return showCalls(cli, inPlace, { stat, json });
    }
    if (inPlace.length > 0) {
      terminal.remark("without --worktree, so in the folder already:");
      showCalls(cli, inPlace, { stat });
      terminal.remark(`in ${worktree.agent}'s worktree:`);
    }
    if (changes.count === 0 && !changes.skipped) return terminal.remark("no files changed.");
    if (patch === undefined) terminal.print(changesText(changes, Infinity));
    else printPatch(terminal, patch);
    if (patch !== undefined && changes.skipped) cli.warn(nestedNotice(changes.skipped, worktree));
    if (!isUnapplied) terminal.remark("all of this has been applied.");
  },
});

function placeOf({ host, top = "" }: Pick<Worktree, "host" | "top">): string {
  return `${host ? `${host}:` : ""}${top.startsWith("~/") ? `~${shownPath(top.slice(1))}` : shownPath(top)}`;
}

function nestedNotice(folders: readonly string[], worktree: Worktree): string {
  const names = folders.map(shownPath).join(", ");
  return `the work in ${names} is left out, since that is a repository of its own. It stays in ${
    placeOf(worktree)
  }.`;
}

export const applyCommand = defineCommand({
  synopsis: "apply <task>",
  brief: "Bring a worktree's work into this folder",
  description: "Bring a worktree's work into the files of this git project, also from another machine.\n" +
    "Nothing is staged or committed. A conflict changes no file.",
  access: "work",
  needs: "programs",
  flags: {
    markers: flag.switch("Write conflicts into the files, with git's markers"),
    again: flag.switch("Also bring what was applied here before"),
    json: JSON_FLAG,
  },
  words: oneWord("task", TARGET),
  async run(cli, { markers, again, json }, given) {
    const { targetOf } = await loadWorktrees();
    const { applyWorktree } = await import("../../calls/workspace/apply.ts");
    const [{ terminal }, services] = [cli, await cli.services()];
    const worktree = await worktreeMeant(cli, given, "apply");
    const target = targetOf(cli.journal(), worktree);
    const { changes, conflicts, ignored } = await cli.interruptible((signal) =>
      applyWorktree(worktree, { markers, again, signal }, services)
    );
    const { skipped, ...brought } = changes;
    if (json) terminal.print(jsonLine({ task: worktree.task, thread: worktree.thread, changes, conflicts }));
    else if (changes.count > 0) terminal.print(changesText(brought));
    else if (conflicts.length === 0) {
      const hint = again ? "" : ` If you have undone it since: hail apply ${target} --again`;
      terminal.remark(`nothing to apply: this folder has had all of that work.${hint}`);
    }
    if (skipped) cli.warn(nestedNotice(skipped, worktree));
    if (ignored.length > 0) {
      terminal.remark(
        `ignored files, such as ${ignored.map(shownPath).join(", ")}, are not applied. ` +
          `They stay in ${placeOf(worktree)} for a week, or until: hail discard ${target}`,
      );
    }
    if (!skipped && conflicts.length === 0 && readWorktree(cli.journal(), worktree.name)?.isUnapplied) {
      terminal.remark(
        `its newest work stays in ${placeOf(worktree)}, with its commits, until: hail discard ${target}`,
      );
    }
    if (conflicts.length === 0) return;
    terminal.remark(
      `resolve the conflicts in ${
        conflicts.map(shownPath).join(", ")
      }. The worktree stays until: hail discard ${target}`,
    );
    return EXIT_CODES.other;
  },
});

export const discardCommand = defineCommand({
  synopsis: "discard <task>...",
  brief: "Remove a worktree, with its branch and its work",
  access: "work",
  needs: "programs",
  flags: { json: JSON_FLAG },
  words: { ...oneWord("task", TARGET), most: Infinity },
  async run(cli, { json = false }, ...given) {
    const { discardWorktree, findWorktree } = await loadWorktrees();
    const { racersLeftOver } = await import("../../calls/workspace/race_work.ts");
    const [journal, services] = [cli.journal(), await cli.services()];
    // All are found first, so that a mistyped id discards nothing.
    const named = given.flatMap((word) => racersLeftOver(journal, word)?.map(({ id }) => id) ?? word)
      .map((id) => findWorktree(journal, id));
    if (named.length === 0) return cli.terminal.remark("no work is left to discard.");
    await cli.interruptible(async (signal) => {
      for (const worktree of new Map(named.map((one) => [one.name, one])).values()) {
        const { task, thread, agent } = await discardWorktree(worktree, services, signal);
        cli.terminal.show(
          json,
          { task, thread, agent, discarded: true },
          `Discarded ${agent}'s worktree of ${task ?? thread}.`,
        );
      }
    });
  },
});
