// What waits for the person, as the page shows it.

import { messageOf } from "../base/errors.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
import { readPrepared } from "../calls/approval/prepare.ts";
import { wholeText } from "../calls/approval/preview.ts";
import { PERSON } from "../config/names.ts";
import { type PendingDecision, wholeRequest } from "../decisions/approvals/waiting.ts";
import { threadText } from "../decisions/request.ts";
import type { Approval } from "../store/approvals.ts";
import { readDecision } from "../store/decisions.ts";
import type { Journal } from "../store/journal.ts";
import { lastQuestionSaying, masked } from "../store/messages.ts";
import type { QuestionRequest } from "../store/question_request.ts";
import type { Question } from "../store/questions.ts";
import { approvalFiles, questionFiles } from "./card_files.ts";
import { approvalParts, requestParts } from "./card_parts.ts";
import type { Card, CardChoice, CardFile } from "./card_wire.ts";
import type { PageContext } from "./page_context.ts";
import { askersFolder, shownOrigin } from "./transcript.ts";

function choicesOf({ choices, source }: QuestionRequest, clean: (text: string) => string): CardChoice[] {
  return choices.map(({ label, style }, index) => {
    const option = source?.kind === "options" ? source.options[index] : undefined;
    const description = option?.description && clean(option.description);
    return { label: clean(option?.label ?? "") || clean(label), description, style };
  });
}

/** The images and PDFs of the request that a question asks approval for. */
function filesOfRequest(journal: Journal, question: Question): CardFile[] {
  const id = question.kind === "approval" && readDecision(journal, question.id)?.id;
  try {
    return id ? approvalFiles(id, readPrepared(journal, id).request) : [];
  } catch {
    // It has just ended, or can never run. Its text still names them.
    return [];
  }
}

function questionCard(context: PageContext, question: Question): Card {
  const { journal } = context;
  const { id, thread, created } = question;
  const request = wholeRequest(journal, question);
  const { title, origin, allowsText, attachments, approveVia, source } = request;
  const isApproval = approveVia !== undefined;
  const clean = isApproval ? visibleText : plainText;
  const mayAccept = approveVia?.includes("phone") ?? true;
  return {
    id,
    thread,
    created,
    isApproval,
    kind: "question",
    line: lastQuestionSaying(journal, thread, masked(threadText(question.request))),
    title: clean(title),
    // An approval is asked by hail, whose folder need not be that of the work.
    from: shownOrigin(context, isApproval ? { ...origin, cwd: undefined } : origin),
    parts: requestParts(request, (folder) => askersFolder(context, origin, folder)),
    choices: mayAccept ? choicesOf(request, clean) : [],
    allowsSeveral: source?.kind === "options" && source.allowsSeveral,
    allowsText: mayAccept && allowsText,
    attachments: [...questionFiles(journal, id, attachments), ...filesOfRequest(journal, question)],
  };
}

function approvalCard({ journal, approveVia }: PageContext, approval: Approval): Card {
  const { id, created, sender, subject: { thread } } = approval;
  const from = sender === PERSON ? "a command run as you" : sender;
  const fixed = { kind: "approval", isApproval: true, allowsSeveral: false, allowsText: false } as const;
  const card = { id, thread, created, from, ...fixed };
  try {
    const prepared = readPrepared(journal, id);
    return {
      ...card,
      title: prepared.preview.title,
      parts: approvalParts(wholeText(prepared)),
      choices: approveVia().includes("phone") ? [{ label: "Approve", style: "primary" }] : [],
      attachments: approvalFiles(id, prepared.request),
    };
  } catch (error) {
    const parts = approvalParts(messageOf(error));
    return { ...card, title: "This cannot be approved", parts, choices: [], attachments: [] };
  }
}

/** Reads files, so it is called once for each page. */
export function cardOf(context: PageContext, decision: PendingDecision): Card {
  if ("question" in decision) return questionCard(context, decision.question);
  return approvalCard(context, decision.approval);
}
