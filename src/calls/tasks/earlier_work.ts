// A task that follows one with a worktree runs in another folder, where it would find none of that work.

import { changesText } from "../../base/changes.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import type { UnstartedTask } from "../../store/queue.ts";
import { readTask } from "../../store/tasks.ts";
import { callsWithChanges, readWorktree } from "../../store/worktrees.ts";
import type { ContextFile } from "../request.ts";

/** A longer patch could make the prompt too large for an agent that takes it as an argument. */
const LONGEST_PATCH = 40_000;

/** The unapplied work of the tasks that this one follows: its place, and its patch or else its files. */
export async function earlierWork(
  { after = [], caller }: UnstartedTask,
  services: Services,
  signal: AbortSignal,
): Promise<ContextFile[]> {
  const journal = services.journal();
  const contexts: ContextFile[] = [];
  for (const id of after) {
    const name = callsWithChanges(journal, "task", id).at(-1)?.worktree;
    const worktree = name === undefined ? undefined : readWorktree(journal, name);
    if (!worktree?.isUnapplied || (caller !== PERSON && caller !== readTask(journal, id)?.caller)) continue;
    const { diffWorktree } = await import("../workspace/worktrees.ts");
    const diff = await diffWorktree(worktree, { withPatch: true, signal }, services).catch(() => undefined);
    const { host, top, changes } = worktree;
    const work = diff?.patch && diff.patch.length <= LONGEST_PATCH ? diff.patch : changesText(changes);
    const place = `the git worktree ${top}${host ? ` on ${host}` : ""}`;
    contexts.push({
      name: `the changes of task ${id}`,
      text: `They are in ${place}, and not applied to the project. To see them: hail diff ${id}\n\n${work}`,
    });
  }
  return contexts;
}
