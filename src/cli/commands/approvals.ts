import { excerpt } from "../../base/text/characters.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import { localTime } from "../../base/text/times.ts";
import { readPrepared } from "../../calls/approval/prepare.ts";
import type { SendRequest } from "../../calls/tasks/send.ts";
import { agentSign, checkIsPerson } from "../../core/person_check.ts";
import {
  lookAtApproval,
  openApprovals,
  rejectApproval,
  tidyApprovals,
  whyEnded,
} from "../../decisions/approvals/records.ts";
import { closeStaleQuestions, openQuestions, type Question } from "../../decisions/questions.ts";
import { completeId } from "../../store/ids.ts";
import { approvalJson, confirmAndRun, textForTerminal } from "../approving.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";
import { askAndShow } from "./ask.ts";
import { sendAndShow } from "./send.ts";

function showOne(session: Session, id: string, asJson: boolean): void {
  checkIsPerson(session.environment.variables, "read a whole request");
  const prepared = readPrepared(session.journal(), id);
  const text = textForTerminal(prepared);
  session.terminal.print(asJson ? jsonLine({ ...approvalJson(prepared.approval), text }) : text);
}

export function list(session: Session, { json = false }: JsonFlags, id?: string): void {
  const { terminal, environment } = session;
  const journal = session.journal();
  tidyApprovals(journal);
  if (id !== undefined) return showOne(session, completeId(journal, "approval", id), json);
  const approvals = openApprovals(journal);
  const isPrompt = ({ thread, request }: Question): boolean =>
    request.approveVia !== undefined && !approvals.some(({ subject }) => subject.thread === thread);
  closeStaleQuestions(journal);
  if (openQuestions(journal).some(isPrompt)) {
    terminal.remark("a permission prompt waits. See: hail human pending");
  }
  if (approvals.length === 0 && !json) return terminal.remark("no request waits for approval.");
  const startOf = (id: string): string => {
    try {
      const start = readPrepared(journal, id).request.message.slice(0, 2000);
      return excerpt(agentSign(environment.variables) ? maskSecrets(start) : start, 80);
    } catch {
      return "(it has just ended, or its file was changed)";
    }
  };
  for (const approval of approvals) {
    const { id, status, sender, expires, subject: { agent } } = approval;
    const message = startOf(id);
    terminal.print(
      json
        ? jsonLine({ ...approvalJson(approval), message })
        : `${id}  ${status}  until ${localTime(expires)}  ${sender} → ${agent}: ${message}`,
    );
  }
}

export async function approve(
  session: Session,
  { json = false, background = false }: JsonFlags & { background?: boolean },
  given: string,
): Promise<number> {
  checkIsPerson(session.environment.variables, "approve a request");
  const journal = session.journal();
  const id = completeId(journal, "approval", given);
  const run = (request: SendRequest, signal: AbortSignal): Promise<number> =>
    background || request.ref !== undefined
      ? sendAndShow(session, request, json)
      : askAndShow(session, request, json, signal);
  const code = await confirmAndRun(session, readPrepared(journal, id), run);
  if (code !== undefined) return code;
  const approval = lookAtApproval(journal, id);
  session.terminal.print(
    json
      ? jsonLine(approvalJson(approval))
      : `${id} is approved, and the caller that was waiting runs it. See: hail thread ${approval.subject.thread}`,
  );
  return 0;
}

export async function reject(session: Session, { json }: JsonFlags, given: string): Promise<void> {
  const id = completeId(session.journal(), "approval", given);
  await session.checkMayEnd(lookAtApproval(session.journal(), id).sender, `approval ${id}`);
  const approval = rejectApproval(session.journal(), id, { name: session.caller, via: "cli" });
  if (approval.status === "used") throw whyEnded(approval);
  session.terminal.print(
    json ? jsonLine(approvalJson(approval)) : `${id} is ${approval.status}. Nothing ran.`,
  );
}
