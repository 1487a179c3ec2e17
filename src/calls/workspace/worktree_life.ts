// Making a worktree for a call, and removing it once it holds no work.

import { orAfter, until } from "../../base/async.ts";
import type { Changes } from "../../base/changes.ts";
import { DAY_SECONDS } from "../../base/clock.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { shellCommand, shellPath, shellQuote } from "../../base/text/shell_quote.ts";
import type { WorktreePreparation, WorktreeSettings } from "../../config/worktree.ts";
import type { Services } from "../../core/services.ts";
import { readAsk, type RecordedAsk } from "../../store/asks.ts";
import { orderToEnd } from "../../store/calls.ts";
import type { Journal } from "../../store/journal.ts";
import {
  addWorktree,
  branchOf,
  dropWorktree,
  holdWorktree,
  idleWorktrees,
  openCallsIn,
  readWorktree,
  updateWorktree,
  type Worktree,
  worktreesOfThread,
} from "../../store/worktrees.ts";
import type { Admission } from "../admit.ts";
import { movedTo } from "../plan.ts";
import {
  type GitServices,
  runOnWorktree,
  ScriptNotStarted,
  type ScriptOutput,
  type ScriptRun,
} from "./git_script.ts";

/** How long a worktree without unapplied work is kept for a follow-up. */
const IDLE_DAYS = 7;
/** A call waits for the removal of at most so many old worktrees. */
const MOST_SWEPT = 3;
const LEAVING_SECONDS = 120;
/** Somebody is waiting for the end of a call that was told to end. */
const STOPPED_LEAVING_SECONDS = 5;

/** What `tidy` of worktree.sh may remove. */
type Removal = "nothing" | "empty" | "folder" | "all";

/** Runs `work` as the one process that may make or remove the worktree. Undefined if another is that. */
export async function holding<T>(
  journal: Journal,
  name: string,
  work: () => Promise<T>,
): Promise<T | undefined> {
  if (!holdWorktree(journal, name)) return undefined;
  try {
    return await work();
  } finally {
    updateWorktree(journal, name, { holder: null });
  }
}

/** Records what the worktree holds now, and removes what `removal` allows of one that has no unapplied work. */
export async function tidyWorktree(
  worktree: Worktree,
  removal: Removal,
  { first = "", ...run }: ScriptRun & { readonly first?: string },
  services: GitServices,
): Promise<ScriptOutput> {
  const output = await runOnWorktree(worktree, `${first}\ntidy ${removal}`, run, services);
  if (output.has("gone")) dropWorktree(services.journal(), worktree.name);
  else {
    updateWorktree(services.journal(), worktree.name, {
      is_present: output.has("present"),
      is_unapplied: output.has("unapplied"),
      changes: output.changes(worktree.top ?? worktree.source),
    });
  }
  return output;
}

/** Removes the worktrees that hold no unapplied work, and have been idle for `days`. Never throws for one of them. */
export async function sweepWorktrees(
  days: number,
  services: GitServices,
  signal: AbortSignal,
  choose: (idle: Worktree[]) => Worktree[] = (idle) => idle,
): Promise<void> {
  const journal = services.journal();
  for (const worktree of choose(idleWorktrees(journal, journal.clock.now() - days * DAY_SECONDS))) {
    const run = { failure: `the old worktree ${worktree.name} was not removed`, signal };
    await holding(journal, worktree.name, async () => {
      if (openCallsIn(journal, worktree).length === 0) await tidyWorktree(worktree, "all", run, services);
    }).catch((error) => signal.aborted || services.warn(messageOf(error)));
  }
}

/** The function `prepare`, which open_worktree calls. A project's own settings stand in for the general ones. */
function prepareFunction({ projects, ...usual }: WorktreeSettings): string {
  const steps = ({ copy = usual.copy ?? [], setup = usual.setup }: WorktreePreparation): string =>
    shellCommand(["copy_ignored", ...copy]) + (setup ? ` && set_up ${shellQuote(setup)}` : "");
  const own = [...projects].map(([path, project]) =>
    `if is_project ${shellPath(path)}; then ${steps(project)}; return; fi`
  );
  return ["prepare() {", ...own, steps(usual), "}"].join("\n");
}

/** Makes sure that the worktree's folder exists. The caller holds the worktree. From now on it counts as unapplied. */
async function openWorktree(
  name: string,
  run: Omit<ScriptRun, "failure">,
  services: GitServices,
): Promise<{ readonly folder: string; readonly isNew: boolean }> {
  const journal = services.journal();
  const worktree = readWorktree(journal, name)!;
  const { host, isPresent, folder, repository } = worktree;
  const used = { is_unapplied: true, updated: journal.clock.now() };
  if (isPresent && folder && (host !== undefined || statOrNothing(folder))) {
    updateWorktree(journal, name, used);
    return { folder, isNew: false };
  }
  const failure = `could not make a worktree${host ? ` on ${host}` : ""}`;
  try {
    const commands = `${prepareFunction(services.config.worktree)}\nopen_worktree`;
    const output = await runOnWorktree(worktree, commands, { ...run, failure }, services);
    const place = {
      repository: output.value("repository"),
      top: output.value("top"),
      folder: output.value("folder")!,
    };
    updateWorktree(journal, name, { ...place, ...used, is_present: true });
    return { folder: place.folder, isNew: output.has("made") };
  } catch (error) {
    if (!(error instanceof ScriptNotStarted)) {
      const timeoutSeconds = run.signal.aborted ? STOPPED_LEAVING_SECONDS : LEAVING_SECONDS;
      const cleaning = { failure, signal: new AbortController().signal, timeoutSeconds };
      // What stays is swept later, and the first error is the one that matters.
      await tidyWorktree(worktree, "empty", cleaning, services).catch(() => {});
    } else if (repository === undefined) dropWorktree(journal, name);
    throw error;
  }
}

/** Gives the call with its worktree as its folder. Throws the reason why it will not start, if it will not. */
export async function enterWorktree(
  admission: Admission,
  services: Services,
  interrupt: AbortSignal,
): Promise<Admission> {
  const { askId, plan } = admission;
  const { agent: { name: agent, host }, origin: { thread, sender }, settings } = plan;
  const { warn, inform = warn } = services;
  const [journal, name] = [services.journal(), settings.worktree!];
  const stop = new AbortController();
  const signal = AbortSignal.any([interrupt, stop.signal]);
  // A set-up can take minutes, and a cancel must not wait for it.
  const watching = until(() => orderToEnd(journal, askId), signal).then(
    (order) => stop.abort(order),
    () => {},
  );
  try {
    const { timeoutSeconds } = settings;
    const opened = await until(() => {
      const task = readAsk(journal, askId)?.task;
      addWorktree(journal, { name, thread, task, sender, agent, host, source: plan.folder ?? "~" });
      return holding(journal, name, () => openWorktree(name, { signal, timeoutSeconds }, services));
    }, orAfter(signal, timeoutSeconds));
    signal.throwIfAborted();
    if (!opened) {
      throw new HailError(
        "temporary",
        `the worktree ${name} is open in a terminal. Close that, and ask again.`,
      );
    }
    const { folder, isNew } = opened;
    if (isNew && plan.inherited?.worktree === name) {
      inform(
        `this thread's worktree was removed, so ${agent} gets a new one, from the project as it is now.`,
      );
    }
    const onThisHost = (idle: Worktree[]): Worktree[] =>
      idle.filter((old) => old.host === host).slice(0, MOST_SWEPT);
    if (isNew) await sweepWorktrees(IDLE_DAYS, services, signal, onThisHost);
    return { ...admission, plan: movedTo(plan, folder) };
  } finally {
    stop.abort();
    await watching;
  }
}

/** What a person calls the worktree in a command: by its task, or else by its thread if that has no other. */
export function targetOf(journal: Journal, { name, task, thread }: Worktree): string {
  return task ?? (worktreesOfThread(journal, thread).length === 1 ? thread : name);
}

/** After a call. Gives its changes, with the worktree if work waits there. Never throws. */
export async function leaveWorktree(
  { askId, plan: { settings, agent } }: Admission,
  { changes, isAnswered, isStopped }: { changes?: Changes; isAnswered: boolean; isStopped: boolean },
  services: Services,
): Promise<Changes | undefined> {
  const [journal, name] = [services.journal(), settings.worktree!];
  let waiting: Worktree | undefined;
  try {
    const worktree = waiting = readWorktree(journal, name)!;
    const tidy = (): Promise<ScriptOutput> => {
      // A far agent whose call has failed may still be running.
      const isIdle = (isAnswered || !agent.host) &&
        openCallsIn(journal, worktree).every(({ ask }) => ask === askId);
      return tidyWorktree(worktree, isIdle ? "empty" : "nothing", {
        failure: `the worktree ${name} was kept without a look at it`,
        signal: new AbortController().signal,
        timeoutSeconds: isStopped ? STOPPED_LEAVING_SECONDS : LEAVING_SECONDS,
      }, services);
    };
    // Another agent of the thread may be entering or leaving it.
    await until(() => holding(journal, name, tidy), AbortSignal.timeout(STOPPED_LEAVING_SECONDS * 1000));
    updateWorktree(journal, name, { updated: journal.clock.now() });
    waiting = readWorktree(journal, name);
  } catch (error) {
    services.warn(messageOf(error));
  }
  if (!waiting?.isUnapplied) return changes;
  const worktree = { id: targetOf(journal, waiting), branch: branchOf(name), host: waiting.host };
  const shown = changes ?? waiting.changes;
  return shown && { ...shown, worktree };
}

/** Runs `visit` in the worktree of an earlier ask, which is made again if it has been removed. */
export async function visitWorktree<T>(
  { worktree, thread, sender, agent, host, folder: source = "~" }: RecordedAsk,
  visit: (folder: string) => Promise<T>,
  services: GitServices,
): Promise<T> {
  const [journal, name] = [services.journal(), worktree!];
  const { signal } = new AbortController();
  addWorktree(journal, { name, thread, sender, agent, host, source });
  const visited = await holding(journal, name, async () => {
    const result = await visit((await openWorktree(name, { signal }, services)).folder);
    const current = readWorktree(journal, name)!;
    const run = {
      failure: `the worktree ${name} was kept without a look at it`,
      signal,
      timeoutSeconds: LEAVING_SECONDS,
    };
    await tidyWorktree(current, openCallsIn(journal, current).length > 0 ? "nothing" : "empty", run, services)
      .catch((error) => services.warn(messageOf(error)));
    return { result };
  });
  if (visited) return visited.result;
  throw new HailError(
    "temporary",
    "that worktree is open in another terminal, or another hail is using it. Try again.",
  );
}
