import { messageOf } from "../../base/errors.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { readAsk } from "../../store/asks.ts";
import { openCallsIn, readWorktree } from "../../store/worktrees.ts";
import type { Admission } from "../admit.ts";
import type { KeptCall } from "../kept_call.ts";
import { type GitServices, runOnWorktree, type ScriptOutput } from "./git_script.ts";

const UNDO_SECONDS = 120;
/** Somebody is waiting for the end of a call that was told to end. */
const STOPPED_UNDO_SECONDS = 3;

/**
 * Runs a check in the call's worktree, and then puts back the files that git does not ignore, since `apply` would bring
 * what the check wrote. Where another call runs there too, the two cannot be told apart, and all stays.
 */
export async function withoutTraces<T>(
  { askId, plan: { settings } }: Admission,
  services: GitServices,
  signal: AbortSignal,
  check: () => Promise<T>,
  kept?: KeptCall,
): Promise<T> {
  const journal = services.journal();
  const failure = "what the check wrote stays in the worktree";
  async function ifAlone(commands: string, stop: AbortSignal): Promise<ScriptOutput | undefined> {
    try {
      const worktree = readWorktree(journal, settings.worktree!)!;
      const isOther = ({ ask }: { ask: number }): boolean =>
        ask !== askId && readAsk(journal, ask)?.state === "running";
      if (openCallsIn(journal, worktree).some(isOther)) return undefined;
      const timeoutSeconds = signal.aborted ? STOPPED_UNDO_SECONDS : UNDO_SECONDS;
      return await runOnWorktree(worktree, commands, { failure, signal: stop, timeoutSeconds }, services);
    } catch (error) {
      if (!stop.aborted) services.warn(messageOf(error));
    }
  }
  const findState = async (): Promise<string> =>
    (await ifAlone('find_state; say state "$state"', signal))?.value("state") ?? "";
  const state = await (kept ? kept.once("before-check", findState) : findState());
  const result = await check();
  if (state && !kept?.hasLeft) {
    await ifAlone(shellCommand(["undo_since", state]), new AbortController().signal);
  }
  return result;
}
