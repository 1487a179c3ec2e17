import { ApprovalNeeded } from "../../calls/admit.ts";
import { send, type SendRequest } from "../../calls/tasks/send.ts";
import { defineCommand, manyWords, textFlag } from "../command.ts";
import type { CliContext } from "../context.ts";
import { showDryRun } from "../dry_run.ts";
import { jsonLine } from "../json_line.ts";
import { ASK_FLAGS, FROM_STDIN, readAskRequest } from "./ask.ts";

/** Sends, prints the task's id, and returns the exit code. */
export async function sendAndShow(cli: CliContext, request: SendRequest, asJson: boolean): Promise<number> {
  const { terminal } = cli;
  const { task: { id, thread, status, ref }, reused } = await send(request, await cli.services());
  if (asJson) terminal.print(jsonLine({ id, thread, status, ref, reused }));
  else terminal.print(`${id} (thread ${thread})${reused ? ` already ${status}` : ""}`);
  if (!asJson && terminal.isOutputTerminal) terminal.remark(`get the reply with: hail wait ${id}`);
  return 0;
}

export const sendCommand = defineCommand({
  synopsis: 'send <agent> "message"',
  brief: "Ask in the background, and print a task id",
  description: `Ask in the background, and print a task id for hail wait.\n${FROM_STDIN}`,
  usage: ["<agent> [flags] [message...]"],
  access: "work",
  needs: "daemon",
  takesMessage: true,
  flags: { ref: textFlag("name", "Makes a retry safe: the same ref gives the same task"), ...ASK_FLAGS },
  words: manyWords("word"),
  async run(cli, flags, ...words) {
    const { json = false, ref } = flags;
    const request = await readAskRequest(cli, flags, words);
    if (flags.dryRun) return await showDryRun(request, await cli.services(), cli.terminal, json);

    const show = (request: SendRequest): Promise<number> => sendAndShow(cli, request, json);
    try {
      // A signal waits for the hand-over, so that a task is never left without its id being printed.
      return await cli.interruptible(() => show({ ...request, ref }));
    } catch (error) {
      if (!(error instanceof ApprovalNeeded)) throw error;
      return await (await import("../approving.ts")).seekApproval(cli, error, json, show);
    }
  },
});
