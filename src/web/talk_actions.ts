// What the person can do on a thread's screen, through the same functions as the commands.

import { counted } from "../base/text/amounts.ts";
import type { JsonObject } from "../base/text/json.ts";
import { listedPath, shownPath } from "../base/text/quoting.ts";
import { sendOrPrepare } from "../calls/approval/in_background.ts";
import { hasSteered, steer } from "../calls/steering/steer.ts";
import { retryFollowers, retryTask } from "../calls/tasks/retry.ts";
import { type Applied, ApplyConflict, applyWorktree } from "../calls/workspace/apply.ts";
import { discardWorktree, findWorktree } from "../calls/workspace/worktrees.ts";
import { PERSON } from "../config/names.ts";
import { lastAsk } from "../store/asks.ts";
import { taskWithRef } from "../store/tasks.ts";
import { runningCalls } from "../store/thread_contents.ts";
import { markSeen } from "../store/thread_lists.ts";
import { checkMayAllow, permissionsIn } from "./ask_action.ts";
import type { PageContext } from "./page_context.ts";
import { HttpRefusal, requiredText } from "./requests.ts";
import type { ApplyResult, Said } from "./talk_wire.ts";
import { folderToApplyIn } from "./thread_state.ts";
import { shownFolder } from "./transcript.ts";

/** What has begun is finished, also if the phone hangs up. */
const UNENDING = new AbortController().signal;

/**
 * Steers the agents that work in the thread, or else follows up on the person's last ask. Whichever it was, the same
 * `ref` does not do it again.
 */
export async function followUp(context: PageContext, body: JsonObject, ref: string): Promise<Said> {
  const { journal } = context;
  const [thread, message] = [requiredText(body, "thread"), requiredText(body, "message")];
  if (taskWithRef(journal, ref) || hasSteered(journal, thread, ref)) return {};
  const services = await context.services();
  if (body.ifBusy === "steer" && runningCalls(journal, thread).length > 0) {
    const all = await steer({ target: thread, message, ref }, services, UNENDING);
    return { text: all.filter(({ status }) => status !== "delivered").map(({ text }) => text).join("\n") };
  }
  const agent = lastAsk(journal, thread, { sender: PERSON })?.agent;
  if (!agent) throw new HttpRefusal(409, "You have asked nobody in this thread. Choose an agent under Ask.");
  return { approval: (await sendOrPrepare({ agent, thread, message, ref }, services)).approval?.id };
}

function appliedText({ changes: { count, skipped }, conflicts, ignored }: Applied, folder: string): string {
  const names = (paths: readonly string[]): string => paths.map(shownPath).join(", ");
  const brought = count > 0
    ? `Applied ${counted(count, "file")} in ${folder}. Nothing is staged or committed.`
    : `${folder} has had all of this work.`;
  return [
    conflicts.length > 0 ? `Applied in ${folder}. The worktree stays until you discard it.` : brought,
    conflicts.length > 0 && `Resolve the conflict markers in ${names(conflicts)}.`,
    skipped && `Left out, as repositories of their own: ${names(skipped)}.`,
    ignored.length > 0 && `Ignored files, such as ${names(ignored)}, are not applied.`,
  ].filter(Boolean).join(" ");
}

export async function applyWork(context: PageContext, body: JsonObject): Promise<ApplyResult> {
  const worktree = findWorktree(context.journal, requiredText(body, "worktree"));
  const cwd = folderToApplyIn(context, worktree);
  if (!cwd) throw new HttpRefusal(409, `In the project on your computer, run: hail apply ${worktree.name}`);
  const [given, folder] = [await context.services(), shownFolder(context, cwd)];
  const services = { ...given, environment: { ...given.environment, cwd } };
  try {
    const applied = await applyWorktree(
      worktree,
      { markers: body.markers === true, signal: UNENDING },
      services,
    );
    return {
      text: appliedText(applied, folder),
      conflicts: applied.conflicts.map(listedPath),
      isBlocked: false,
    };
  } catch (error) {
    if (!(error instanceof ApplyConflict)) throw error;
    const text =
      `Nothing was applied: ${folder} and ${worktree.agent}'s work have changed the same places in`;
    return { text, conflicts: error.paths.map(listedPath), isBlocked: true };
  }
}

export async function discardWork(context: PageContext, body: JsonObject): Promise<void> {
  const worktree = findWorktree(context.journal, requiredText(body, "worktree"));
  await discardWorktree(worktree, await context.services(), UNENDING);
}

export async function retry(context: PageContext, body: JsonObject): Promise<void> {
  const [id, services] = [requiredText(body, "task"), await context.services()];
  const changes = { permissions: permissionsIn(body) };
  await checkMayAllow(changes, services);
  if ("task" in await retryTask(id, changes, services)) await retryFollowers(id, services);
}

/** The page's own word, since a stream looks open for minutes after a phone has lost its network. */
export function markRead({ journal }: PageContext, body: JsonObject): void {
  if (typeof body.last !== "number") throw new HttpRefusal(400, "Give the last line that was shown.");
  markSeen(journal, requiredText(body, "thread"), body.last);
}
