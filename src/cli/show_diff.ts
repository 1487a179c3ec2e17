import { changesText, omissionsOf, PATCH_IS_CUT, WHOEVER_CHANGED } from "../base/changes.ts";
import { counted } from "../base/text/amounts.ts";
import { MASK } from "../base/text/mask_secrets.ts";
import type { NoWorktree } from "../calls/workspace/worktrees.ts";
import { readPatch } from "../store/changes.ts";
import type { CallWithChanges } from "../store/worktrees.ts";
import type { CliContext } from "./context.ts";
import { jsonLine, type Terminal } from "./terminal.ts";

/** Cleaned for a terminal, and exact in a pipe. */
export function printPatch(terminal: Terminal, patch: string): void {
  if (terminal.isOutputTerminal) terminal.print(patch.replace(/\n$/, ""));
  else terminal.write(patch);
}

function showCall(cli: CliContext, { ask, changes }: CallWithChanges, stat: boolean): void {
  const { terminal } = cli;
  const patch = stat ? undefined : readPatch(cli.journal(), ask);
  if (patch?.text) {
    printPatch(terminal, patch.text);
    const { unshownFiles } = patch;
    if (unshownFiles > 0) terminal.remark(`the lines of ${counted(unshownFiles, "file")} are not shown.`);
    omissionsOf(changes).forEach((line) => terminal.remark(line));
    if (patch.text.includes(MASK)) terminal.remark(`what looks like a secret is shown as ${MASK}.`);
  } else {
    terminal.print(changesText(changes, Infinity));
  }
  if (patch?.isCut) terminal.remark(PATCH_IS_CUT);
}

interface DiffForm {
  readonly stat?: boolean;
  readonly json?: boolean;
}

/** The changes of each call that ran without a worktree, oldest first. */
export function showCalls(
  cli: CliContext,
  calls: readonly CallWithChanges[],
  { stat = false, json = false }: DiffForm,
): void {
  const { terminal } = cli;
  const changing = calls.filter(({ changes }) => changesText(changes) !== "");
  if (json) {
    for (const { ask, agent, changes } of calls.filter(({ changes }) => changes)) {
      const patch = stat ? undefined : readPatch(cli.journal(), ask);
      terminal.print(jsonLine({ agent, changes, patch: patch?.text, patch_cut: patch?.isCut || undefined }));
    }
  } else {
    for (const call of changing) {
      if (calls.length > 1) {
        terminal.remark(`call ${calls.indexOf(call) + 1} of ${calls.length}, to ${call.agent}:`);
      }
      showCall(cli, call, stat);
    }
    if (changing.some(({ changes }) => changes?.checked)) terminal.remark(WHOEVER_CHANGED);
  }
}

/** Why a diff is missing, if one is. */
function missingDiff({ calls, hadOne }: NoWorktree): string | undefined {
  if (calls.some(({ isOpen }) => isOpen)) return "A call's diff is made when it ends.";
  if (hadOne || calls.some(({ changes }) => changesText(changes) !== "")) return undefined;
  if (calls.some(({ changes }) => changes)) return "No files changed.";
  return "hail has no list of changes. Run git status there.";
}

/** What `hail diff` says of a task or thread that has no worktree. */
export function showWorkInPlace(cli: CliContext, work: NoWorktree, form: DiffForm): void {
  showCalls(cli, work.calls, form);
  cli.terminal.remark([work.message, missingDiff(work)].filter(Boolean).join(" "));
}
