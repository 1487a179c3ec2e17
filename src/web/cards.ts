// What waits for the person, as the page shows it.

import { messageOf } from "../base/errors.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
import { readPrepared } from "../calls/approval/prepare.ts";
import { wholeText } from "../calls/approval/preview.ts";
import { PERSON } from "../config/names.ts";
import { type PendingDecision, wholeRequest } from "../decisions/approvals/waiting.ts";
import { attachmentPath } from "../decisions/question_files.ts";
import { originLine } from "../decisions/request.ts";
import type { Approval } from "../store/approvals.ts";
import type { Journal } from "../store/journal.ts";
import { isOnPage } from "../store/page_notices.ts";
import { type Question, readQuestion } from "../store/questions.ts";
import type { PageContext } from "./page_context.ts";
import { HttpRefusal } from "./requests.ts";
import type { Card } from "./wire.ts";

function questionCard(journal: Journal, question: Question): Card {
  const { id, thread, created } = question;
  const request = wholeRequest(journal, question);
  const { title, body, origin, choices, allowsText, attachments, approveVia } = request;
  const isApproval = approveVia !== undefined;
  const clean = isApproval ? visibleText : plainText;
  const mayAccept = approveVia?.includes("phone") ?? true;
  return {
    id,
    thread,
    created,
    isApproval,
    kind: "question",
    title: clean(title),
    // An approval is asked by hail, whose folder need not be that of the work.
    from: originLine(isApproval ? { ...origin, cwd: undefined } : origin),
    body: clean(body),
    choices: mayAccept ? choices.map(({ label, style }) => ({ label: clean(label), style })) : [],
    allowsText: mayAccept && allowsText,
    attachments: attachments.map(({ filename, size }, index) => ({
      name: visibleText(filename),
      size,
      url: `/files/${id}/${index}`,
    })),
  };
}

function approvalCard({ journal, approveVia }: PageContext, approval: Approval): Card {
  const { id, created, sender, subject: { thread } } = approval;
  const from = sender === PERSON ? "a command run as you" : sender;
  const fixed = { kind: "approval", isApproval: true, allowsText: false, attachments: [] } as const;
  const card = { id, thread, created, from, ...fixed };
  try {
    const prepared = readPrepared(journal, id);
    const choices = approveVia().includes("phone") ? [{ label: "Approve", style: "primary" } as const] : [];
    return { ...card, title: prepared.preview.title, body: wholeText(prepared), choices };
  } catch (error) {
    return { ...card, title: "This cannot be approved", body: messageOf(error), choices: [] };
  }
}

/** Reads files, so it is called once for each page. */
export function cardOf(context: PageContext, decision: PendingDecision): Card {
  if ("question" in decision) return questionCard(context.journal, decision.question);
  return approvalCard(context, decision.approval);
}

/** Always a download of no known type, so that a browser never runs what an agent attached. */
export async function attachment(journal: Journal, id: string, index: number): Promise<Response> {
  const question = readQuestion(journal, id);
  const file = question && (!question.outcome || isOnPage(journal, id)) &&
    question.request.attachments[index];
  if (!file) throw new HttpRefusal(404, "That file is gone, since its question has ended.");
  const name = new TextEncoder().encode(file.filename).toHex().replace(/../g, "%$&");
  return new Response((await Deno.open(attachmentPath(journal, id, index))).readable, {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename*=UTF-8''${name}`,
    },
  });
}
