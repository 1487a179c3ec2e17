import { send } from "../../calls/tasks/send.ts";
import { readAskRequest } from "../ask_request.ts";
import type { SendFlags } from "../catalog/flags.ts";
import { showDryRun } from "../dry_run.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, flags: SendFlags, ...words: string[]): Promise<void> {
  const { terminal } = session;
  const services = await session.services();
  const request = await readAskRequest(session, flags, words);
  if (flags.dryRun) return await showDryRun(request, services, terminal, flags.json);

  // A signal waits for the hand-over, so that a task is never left without its id being printed.
  const { task: { id, thread, status, ref }, reused } = await session.interruptible(() =>
    send({ ...request, ref: flags.ref }, services)
  );
  if (flags.json) return terminal.print(jsonLine({ id, thread, status, ref, reused }));
  terminal.print(`${id} (thread ${thread})${reused ? ` already ${status}` : ""}`);
  if (terminal.isOutputTerminal) terminal.remark(`get the reply with: hail wait ${id}`);
}
