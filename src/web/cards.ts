// What waits for the person, as the page shows it.

import { readPrepared } from "../approvals/prepare.ts";
import { wholeText } from "../approvals/preview.ts";
import { type Approval, hasWaiter, openApprovals } from "../approvals/records.ts";
import { PERSON } from "../config/names.ts";
import { messageOf } from "../errors.ts";
import { attachmentPath, exactRequest } from "../human/question_files.ts";
import { openQuestions, type Question, readQuestion } from "../human/questions.ts";
import { originLine } from "../human/request.ts";
import { type Journal, now } from "../journal/journal.ts";
import { plainText } from "../text/plain_text.ts";
import { visibleText } from "../text/visible_text.ts";
import type { PagePremises } from "./premises.ts";
import { Refusal } from "./refusal.ts";
import type { Card } from "./wire.ts";

export interface Waiting {
  readonly id: string;
  readonly created: number;
  readonly deadline?: number;
  /** Reads files, so it is called once for each page. */
  readonly card: () => Card;
}

function questionCard(journal: Journal, { id, thread, created, ...question }: Question): Card {
  const { title, body, origin, choices, allowsText, attachments, approveVia } = exactRequest(journal, id) ??
    question.request;
  const isApproval = approveVia !== undefined;
  const clean = isApproval ? visibleText : plainText;
  // A messenger gets a long request as its start and a file. Here there is room for all of it.
  const isInFile = isApproval && attachments.length === 1 && attachments[0]?.filename === "request.txt";
  const mayAccept = approveVia?.includes("phone") ?? true;
  return {
    ...{ id, thread, created, isApproval },
    kind: "question",
    title: clean(title),
    // An approval is asked by hail, whose folder need not be that of the work.
    from: originLine(isApproval ? { ...origin, cwd: undefined } : origin),
    body: clean(isInFile ? Deno.readTextFileSync(attachmentPath(journal, id, 0)) : body),
    choices: mayAccept ? choices.map(({ label, style }) => ({ label: clean(label), style })) : [],
    allowsText: mayAccept && allowsText,
    attachments: (isInFile ? [] : attachments).map(({ filename, size }, index) => ({
      name: visibleText(filename),
      size,
      url: `/files/${id}/${index}`,
    })),
  };
}

function approvalCard({ journal, approveVia }: PagePremises, approval: Approval): Card {
  const { id, created, sender, subject: { thread } } = approval;
  const from = sender === PERSON ? "a command run as you" : sender;
  const card = { id, thread, created, from, isApproval: true, allowsText: false, attachments: [] };
  try {
    const prepared = readPrepared(journal, id);
    const choices = approveVia().includes("phone") ? [{ label: "Approve", style: "primary" } as const] : [];
    return { ...card, kind: "approval", title: prepared.preview.title, body: wholeText(prepared), choices };
  } catch (error) {
    return {
      ...card,
      kind: "approval",
      title: "This cannot be approved",
      body: messageOf(error),
      choices: [],
    };
  }
}

/** Oldest first, so that a new one does not move those that are being read. */
export function listWaiting(premises: PagePremises): Waiting[] {
  const { journal } = premises;
  // One that was passed on to another machine can be answered only there.
  const questions = openQuestions(journal).filter(({ request }) => !request.relayHost);
  const isAsked = ({ waiter, subject }: Approval): boolean =>
    questions.some(({ owner, thread, request }) =>
      request.approveVia && owner === waiter && thread === subject.thread
    );
  // One that was approved, but then refused by a budget, can be tried again.
  const needsPerson = (approval: Approval): boolean =>
    approval.expires > now() &&
    (approval.status === "awaiting" ? !isAsked(approval) : !hasWaiter(journal, approval));
  return [
    ...questions.map((question) => ({ ...question, card: () => questionCard(journal, question) })),
    ...openApprovals(journal).filter(needsPerson).map((approval) => ({
      ...approval,
      deadline: approval.expires,
      card: () => approvalCard(premises, approval),
    })),
  ].sort((a, b) => a.created - b.created);
}

/** Always a download of no known type, so that a browser never runs what an agent attached. */
export async function attachment(journal: Journal, id: string, index: number): Promise<Response> {
  const question = readQuestion(journal, id);
  const file = question && !question.outcome && question.request.attachments[index];
  if (!file) throw new Refusal(404, "That file is gone, since its question has ended.");
  const name = new TextEncoder().encode(file.filename).toHex().replace(/../g, "%$&");
  return new Response((await Deno.open(attachmentPath(journal, id, index))).readable, {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename*=UTF-8''${name}`,
    },
  });
}
