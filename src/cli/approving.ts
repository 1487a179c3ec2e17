import { localTime, utcTime } from "../base/text/times.ts";
import type { AskHere, DecisionOptions } from "../calls/approval/await_approval.ts";
import type { Prepared } from "../calls/approval/prepare.ts";
import { contextTexts, summaryOf } from "../calls/approval/preview.ts";
import { loadHumanSettings } from "../config/human.ts";
import { TERMINAL_HEAD_START_MS } from "../decisions/follow_presence.ts";
import type { Approval } from "../store/approvals.ts";
import type { CliContext } from "./context.ts";
import { canApproveHere, confirmHere } from "./typed_confirmation.ts";

export function approvalJson(approval: Approval): object {
  const { id, state: status, sender, subject: { approval: _, ...about } } = approval;
  const times = { created: utcTime(approval.created), expires: utcTime(approval.expires) };
  return { id, status, sender, ...about, ...times, task: approval.task };
}

/** The request, after its context, so that a long context does not push it off the screen. */
export function textForTerminal(prepared: Prepared): string {
  return [...contextTexts(prepared), summaryOf(prepared)].join("\n\n");
}

/** How a command asks the person: at this terminal if it may, and on their phone. */
export async function waysToAsk(
  cli: CliContext,
  prepared: Prepared,
  signal: AbortSignal,
): Promise<DecisionOptions> {
  const { approval: { id, expires }, preview: { title } } = prepared;
  const { approveVia } = await loadHumanSettings(cli.environment);
  const isHere = await canApproveHere(approveVia, cli.environment.variables);
  const terminal: AskHere = {
    via: "terminal",
    headStartMs: TERMINAL_HEAD_START_MS,
    ask: (signal) => confirmHere(textForTerminal(prepared), title, signal),
  };
  const onPhone = (): void => {
    if (!isHere) cli.terminal.remark(`${id} needs the person's approval before ${localTime(expires)}.`);
  };
  return { signal, onPhone, here: isHere ? terminal : undefined };
}

/** Prints the approval of a request in the mode request-approval, and returns the exit code. */
export function showRequested({ terminal }: CliContext, approval: Approval, asJson: boolean): number {
  const { id, expires } = approval;
  terminal.show(asJson, approvalJson(approval), id);
  if (!asJson) terminal.remark(`nothing ran. Before ${localTime(expires)}, run: hail approve ${id}`);
  return 0;
}
