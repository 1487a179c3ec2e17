import { plainText } from "../../base/text/plain_text.ts";
import { PERSON } from "../../config/names.ts";
import { type PendingDecision, whatWaits } from "../../decisions/approvals/waiting.ts";
import { headingOf } from "../../decisions/request.ts";
import type { Span } from "../drawing/lines.ts";
import { prose } from "../drawing/paragraphs.ts";
import { matterPage } from "../pages/decision.ts";
import type { Folder, Row, Stage } from "../parts.ts";

export const WAITING = "Waiting";

function rowOf(matter: PendingDecision): Row {
  const row = (isApproval: boolean, title: string, from: string): Row => ({
    mark: { text: isApproval ? "!" : "?", color: "yellow", bold: true },
    title: plainText(title),
    detail: [{ text: `from ${plainText(from)}`, dim: true }],
    time: matter.created,
  });
  if ("question" in matter) {
    const { request } = matter.question;
    return row(request.approveVia !== undefined, headingOf(request), request.origin.agent ?? "agent");
  }
  const { sender, subject } = matter.approval;
  return row(true, `Execute on ${subject.agent}`, sender === PERSON ? "a command" : sender);
}

export function waitingFolder(stage: Stage): Folder {
  const matters = whatWaits(stage.journal);
  const badge: Span = { text: String(matters.length), color: "yellow", bold: true };
  return {
    name: WAITING,
    badge: () => matters.length > 0 ? badge : undefined,
    items: () =>
      matters.map((matter) => ({
        key: matter.id,
        row: () => rowOf(matter),
        page: () => matterPage(stage, matter),
      })),
    remarks: (isEmpty) => isEmpty ? prose("No question or approval waits.", { dim: true }) : [],
  };
}
