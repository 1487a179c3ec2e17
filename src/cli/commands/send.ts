import { ApprovalNeeded } from "../../calls/admit.ts";
import { send, type SendRequest } from "../../calls/tasks/send.ts";
import { readAskRequest } from "../ask_request.ts";
import type { SendFlags } from "../catalog/flags.ts";
import { showDryRun } from "../dry_run.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

/** Sends, prints the task's id, and returns the exit code. */
export async function sendAndShow(session: Session, request: SendRequest, asJson: boolean): Promise<number> {
  const { terminal } = session;
  const { task: { id, thread, status, ref }, reused } = await send(request, await session.services());
  if (asJson) terminal.print(jsonLine({ id, thread, status, ref, reused }));
  else terminal.print(`${id} (thread ${thread})${reused ? ` already ${status}` : ""}`);
  if (!asJson && terminal.isOutputTerminal) terminal.remark(`get the reply with: hail wait ${id}`);
  return 0;
}

export async function run(session: Session, flags: SendFlags, ...words: string[]): Promise<number | void> {
  const { json = false, ref } = flags;
  const request = await readAskRequest(session, flags, words);
  if (flags.dryRun) return await showDryRun(request, await session.services(), session.terminal, json);

  const show = (request: SendRequest): Promise<number> => sendAndShow(session, request, json);
  try {
    // A signal waits for the hand-over, so that a task is never left without its id being printed.
    return await session.interruptible(() => show({ ...request, ref }));
  } catch (error) {
    if (!(error instanceof ApprovalNeeded)) throw error;
    return await (await import("../approving.ts")).seekApproval(session, error, json, show);
  }
}
