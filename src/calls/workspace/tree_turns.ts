// Which git work tree a call may write in, and who else is at work there.

import { realPathOf, statOrNothing } from "../../base/files.ts";
import { isReadOnly } from "../../config/modes.ts";
import { userHome } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import { ancestorProcesses } from "../../runner/processes.ts";
import type { Journal } from "../../store/journal.ts";
import {
  callAheadInTree,
  foldersToLookUp,
  knownTree,
  localWriters,
  type TreeCall,
  treeCall,
  UNKNOWN_TREE,
} from "../../store/tree_turns.ts";
import { projectOf } from "../follow_up.ts";
import type { Plan } from "../plan.ts";

/** A caller that has lost its variables may still be the agent of a running call, and would wait for itself. */
function isUnderWriter(journal: Journal): boolean {
  const others = localWriters(journal).map((holder) => parseInt(holder)).filter((pid) => pid !== Deno.pid);
  const above = others.length > 0 ? ancestorProcesses() : undefined;
  return others.some((pid) => above?.has(pid));
}

/** The top of the work tree, or the name of hail's own worktree. A repository that is a whole home folder is none. */
export function workTreeOf(
  { agent, mode, folder, origin, settings }: Plan,
  services: Services,
): string | undefined {
  const [{ host, target }, journal] = [agent, services.journal()];
  if (isReadOnly(mode) || target.fixed || !services.config.tasks.takeTurns) return undefined;
  if (origin.parent === undefined && isUnderWriter(journal)) return undefined;
  if (settings.worktree) return settings.worktree;
  if (folder === undefined) return undefined;
  if (host !== undefined) return knownTree(journal, host, folder) ?? UNKNOWN_TREE;
  const [top, home] = [projectOf(folder), userHome(services.environment)];
  return statOrNothing(`${top}/.git`) && !(statOrNothing(home) && top === realPathOf(home)) ? top : undefined;
}

function placeOf({ host, tree }: TreeCall): string {
  return host === undefined ? tree : `${host}:${tree}`;
}

/** What the task waits for, if another has its turn first. It names no task, so that it stays true along a long queue. */
export function treeWait(journal: Journal, askId: number): string | undefined {
  const own = treeCall(journal, askId);
  return own && callAheadInTree(journal, own) && `its turn in ${placeOf(own)}`;
}

/** Who is at work in the call's work tree, if it would have to wait for that one. */
export function otherAtWork(journal: Journal, askId: number): string | undefined {
  const own = treeCall(journal, askId);
  const other = own && callAheadInTree(journal, own);
  if (!other?.isRunning) return undefined;
  return `${other.agent} is at work in ${placeOf(other)} (${
    other.task ? `task ${other.task}` : `thread ${other.thread}`
  })`;
}

/** Whether hail must look on the call's host before it can tell who shares its work tree. */
export function needsLookUp(journal: Journal, askId: number): boolean {
  const own = treeCall(journal, askId);
  return own !== undefined && foldersToLookUp(journal, own).length > 0;
}

/** An ask does not wait, since its caller is there to decide. */
export async function warnOfOtherAtWork(
  askId: number,
  { agent, mode, request }: Plan,
  services: Services,
  signal: AbortSignal,
): Promise<void> {
  if (request.council || isReadOnly(mode)) return;
  if (needsLookUp(services.journal(), askId)) {
    await (await import("./far_trees.ts")).lookUpTrees(askId, agent, services, signal);
  }
  const other = otherAtWork(services.journal(), askId);
  if (other) services.warn(`${other}. To stay out of its way, use --worktree, or hail send, which waits.`);
}
