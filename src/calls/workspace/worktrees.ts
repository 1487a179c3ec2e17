// Finding a worktree, showing its work, and discarding it. `apply.ts` brings the work into a folder.

import { type Changes, changesText } from "../../base/changes.ts";
import { HailError, refusal, usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { isReadOnly } from "../../config/modes.ts";
import { PERSON } from "../../config/names.ts";
import { callerOf, identify } from "../../core/origin.ts";
import { findId, taskOrThread } from "../../store/ids.ts";
import type { Journal } from "../../store/journal.ts";
import { reap } from "../../store/reap.ts";
import {
  callsWithChanges,
  type CallWithChanges,
  dropWorktree,
  openCallsIn,
  readWorktree,
  type Worktree,
  worktreesCalled,
} from "../../store/worktrees.ts";
import { effectiveMode } from "../guards.ts";
import { type GitServices, runOnWorktree } from "./git_script.ts";
import { maskedPatch } from "./masked_patch.ts";
import { holding, targetOf } from "./worktree_life.ts";

export { unappliedWorktrees } from "../../store/worktrees.ts";
export { targetOf };

/** A task or thread that has no worktree. `calls` are those that ran in place, oldest first. */
export class NoWorktree extends HailError {
  constructor(message: string, readonly calls: readonly CallWithChanges[], readonly hadOne: boolean) {
    super("not_found", message);
  }
}

function oneOf(journal: Journal, worktrees: readonly Worktree[], target: string): Worktree | undefined {
  if (worktrees.length < 2) return worktrees[0];
  const named = worktrees.map((worktree) => `${targetOf(journal, worktree)} (${worktree.agent})`).join(", ");
  throw usageError(`${excerpt(target, 64)} has several worktrees. Name one of: ${named}`);
}

/** The worktree of a task or thread, or of the start of its id. Throws `NoWorktree` for one that has none. */
export function findWorktree(journal: Journal, target: string): Worktree {
  // A worktree outlives the pruning of its thread.
  const called = oneOf(journal, worktreesCalled(journal, target), target);
  if (called) return called;
  const { kind, id } = taskOrThread(journal, target);
  const calls = callsWithChanges(journal, kind, id);
  const names = [...new Set(calls.flatMap(({ worktree }) => worktree ?? []))];
  const found = oneOf(journal, names.flatMap((name) => readWorktree(journal, name) ?? []), id);
  if (found) return found;
  const host = calls.at(-1)?.host;
  const why = names.length === 0
    ? `ran without --worktree, so any work is already in the folder where it ran${host ? `, on ${host}` : ""}`
    : calls.some(({ isOpen }) => isOpen)
    ? "has not started, so it has no worktree yet"
    : "has no worktree any more: it changed nothing, or was applied or discarded";
  throw new NoWorktree(
    `${kind} ${id} ${why}.`,
    calls.filter(({ worktree }) => !worktree),
    names.length > 0,
  );
}

/** If `target` names the worktree's whole thread: the calls there that changed files outside any worktree. */
export function callsBeside(journal: Journal, { thread, top }: Worktree, target: string): CallWithChanges[] {
  const isThread = target === thread ||
    (!findId(journal, "task", target) && findId(journal, "thread", target) === thread);
  if (!isThread) return [];
  return callsWithChanges(journal, "thread", thread).filter(({ worktree, changes }) =>
    !worktree && changesText(changes) !== "" && !(changes?.checked && changes.root === top)
  );
}

export interface WorktreeDiff {
  /** Since the worktree's start, with what was committed. */
  readonly changes: Changes & { readonly checked: true };
  readonly isUnapplied: boolean;
  /** In git's format. It is not cleaned for a terminal. */
  readonly patch?: string;
}

/** Looks at the worktree as it is now, also while its agent works. */
export async function diffWorktree(
  worktree: Worktree,
  { withPatch, signal }: { readonly withPatch: boolean; readonly signal: AbortSignal },
  services: GitServices,
): Promise<WorktreeDiff> {
  const run = { failure: `could not read the worktree ${worktree.name}`, signal };
  const output = await runOnWorktree(
    worktree,
    withPatch ? "describe; print_patch" : "describe",
    run,
    services,
  );
  const isExact = [PERSON, worktree.sender].includes(callerOf(services));
  return {
    changes: output.changes(worktree.top ?? worktree.source),
    isUnapplied: output.has("unapplied"),
    ...withPatch && { patch: isExact ? output.body : maskedPatch(output.body) },
  };
}

function checkMayChange(worktree: Worktree, verb: string, services: GitServices): void {
  const caller = callerOf(services);
  if (caller === PERSON) return;
  if (caller !== worktree.sender) {
    throw refusal(`${caller} may ${verb} only the work that it asked for. Ask the person.`);
  }
  if (isReadOnly(effectiveMode(identify({ mode: "action" }, services)))) {
    throw refusal(`${caller} was asked for advice only, so it cannot ${verb} a worktree.`);
  }
}

/** Runs `work` if the caller may `verb` the worktree, while no call runs in it and none can start. */
export async function whileIdle<T extends object>(
  { name }: Worktree,
  verb: string,
  services: GitServices,
  work: (current: Worktree) => Promise<T>,
): Promise<T> {
  const journal = services.journal();
  reap(journal);
  const worktree = readWorktree(journal, name);
  if (!worktree) throw new HailError("not_found", `the worktree ${name} is gone. See: hail diff`);
  checkMayChange(worktree, verb, services);
  const checkNoCall = (): void => {
    const [open] = openCallsIn(journal, worktree);
    if (!open) return;
    const ways = open.task
      ? `Wait with hail wait ${open.task}, or end it with hail cancel ${open.task}`
      : `Wait for that ask, or end it with hail stop ${worktree.thread}`;
    throw new HailError("temporary", `${open.agent} is still working in that worktree. ${ways}.`);
  };
  checkNoCall();
  const result = await holding(journal, name, () => {
    checkNoCall();
    return work(worktree);
  });
  if (result) return result;
  throw new HailError(
    "temporary",
    "that worktree is open in a terminal, or another hail is using it. Try again.",
  );
}

/** Removes the worktree with its branch and its work. */
export function discardWorktree(
  worktree: Worktree,
  services: GitServices,
  signal: AbortSignal,
): Promise<Worktree> {
  return whileIdle(worktree, "discard", services, async (current) => {
    const failure = `could not remove the worktree ${current.name}`;
    await runOnWorktree(current, "discard", { failure, signal }, services);
    dropWorktree(services.journal(), current.name);
    return current;
  });
}
