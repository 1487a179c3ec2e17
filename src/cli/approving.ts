import { HailError } from "../base/errors.ts";
import { localTime, utcTime } from "../base/text/times.ts";
import type { ApprovalNeeded } from "../calls/admit.ts";
import { type AskHere, runIfApproved } from "../calls/approval/await_approval.ts";
import { prepare, type Prepared } from "../calls/approval/prepare.ts";
import { contextTexts, summaryOf } from "../calls/approval/preview.ts";
import type { SendRequest } from "../calls/tasks/send.ts";
import { loadHumanSettings } from "../config/human.ts";
import { type Approval, lookAtApproval, rejectApproval, whyEnded } from "../decisions/approvals/records.ts";
import type { CliContext } from "./context.ts";
import { jsonLine } from "./json_line.ts";
import { canApproveHere, confirmHere } from "./typed_confirmation.ts";

type Run = (request: SendRequest, signal: AbortSignal) => Promise<number>;

export function approvalJson({ id, status, sender, created, expires, subject, task }: Approval): object {
  const { approval: _, ...about } = subject;
  return {
    id,
    status,
    sender,
    ...about,
    created: utcTime(created),
    expires: utcTime(expires),
    task: task ?? undefined,
  };
}

/** Context comes first, so that a long one does not push the request off the screen. */
export function textForTerminal(prepared: Prepared): string {
  return [...contextTexts(prepared), summaryOf(prepared)].join("\n\n");
}

/** Asks the person here or on their phone. Resolves to undefined if the request ran where it was waited for. */
export async function confirmAndRun(
  cli: CliContext,
  prepared: Prepared,
  run: Run,
): Promise<number | undefined> {
  const { approval: { id, expires }, preview: { title }, request } = prepared;
  const services = await cli.services();
  const { approveVia } = await loadHumanSettings(cli.environment);
  const isHere = await canApproveHere(approveVia, cli.environment.variables);
  const terminal: AskHere = {
    via: "terminal",
    headStartMs: 15_000,
    ask: (signal) => confirmHere(textForTerminal(prepared), title, signal),
  };
  const onPhone = (): void => {
    if (!isHere) cli.terminal.remark(`${id} needs the person's approval before ${localTime(expires)}.`);
  };
  return await cli.interruptible((signal) =>
    runIfApproved(
      prepared,
      services,
      { signal, onPhone, here: isHere ? terminal : undefined },
      () => run(request, signal),
    )
  );
}

/** What `ask` and `send` do with a call that needs approval. */
export async function seekApproval(
  cli: CliContext,
  needed: ApprovalNeeded,
  asJson: boolean,
  run: Run,
): Promise<number> {
  const { terminal, journal, caller } = cli;
  const prepared = await prepare(needed, await cli.services());
  const { approval } = prepared;
  if (needed.plan.origin.mode === "request-approval") {
    terminal.print(asJson ? jsonLine(approvalJson(approval)) : approval.id);
    if (!asJson) {
      terminal.remark(`nothing ran. Before ${localTime(approval.expires)}, run: hail approve ${approval.id}`);
    }
    return 0;
  }
  const code = await confirmAndRun(cli, prepared, run).catch((error) => {
    const wasInterrupted = error instanceof HailError && error.kind === "interrupted";
    if (wasInterrupted) rejectApproval(journal(), approval.id, { name: caller, via: "cli" });
    throw error;
  });
  if (code !== undefined) return code;
  // Another try with the same ref has started it, and this one is given that task.
  if (prepared.request.ref !== undefined) {
    return await cli.interruptible((signal) => run(prepared.request, signal));
  }
  throw whyEnded(lookAtApproval(journal(), approval.id));
}
