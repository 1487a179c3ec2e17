import { plainText } from "../../base/text/plain_text.ts";
import { PERSON } from "../../config/names.ts";
import { type PendingDecision, whatWaits } from "../../decisions/approvals/waiting.ts";
import { headingOf } from "../../decisions/request.ts";
import type { StyledSpan } from "../drawing/lines.ts";
import { remark } from "../drawing/paragraphs.ts";
import { decisionPage } from "../pages/decision.ts";
import type { Folder, ItemRow, ScreenContext } from "../parts.ts";

export const WAITING = "Waiting";

function rowOf(decision: PendingDecision): ItemRow {
  const row = (isApproval: boolean, title: string, from: string): ItemRow => ({
    mark: { text: isApproval ? "!" : "?", color: "yellow", bold: true },
    title: plainText(title),
    detail: [{ text: `from ${plainText(from)}`, dim: true }],
    time: decision.created,
  });
  if ("question" in decision) {
    const { request } = decision.question;
    return row(request.approveVia !== undefined, headingOf(request), request.origin.agent ?? "agent");
  }
  const { sender, subject } = decision.approval;
  return row(true, `Execute on ${subject.agent}`, sender === PERSON ? "a command" : sender);
}

export function waitingFolder(screen: ScreenContext): Folder {
  const decisions = whatWaits(screen.journal);
  const badge: StyledSpan = { text: String(decisions.length), color: "yellow", bold: true };
  return {
    name: WAITING,
    badge: () => decisions.length > 0 ? badge : undefined,
    items: () =>
      decisions.map((decision) => ({
        key: decision.id,
        row: () => rowOf(decision),
        page: () => decisionPage(screen, decision),
      })),
    remarks: (isEmpty) => isEmpty ? remark("No question or approval waits.") : [],
  };
}
