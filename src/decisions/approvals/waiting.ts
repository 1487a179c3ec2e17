import { followClock } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";
import { attachmentPath, exactRequest } from "../question_files.ts";
import { openQuestions, type Question } from "../questions.ts";
import type { QuestionRequest } from "../request.ts";
import { WHOLE_TEXT_FILE } from "./approval_question.ts";
import { type Approval, hasWaiter, openApprovals } from "./records.ts";

/** A question, or a prepared request that nobody is asking about. */
export type PendingDecision =
  & { readonly id: string; readonly thread: string; readonly created: number; readonly deadline?: number }
  & ({ readonly question: Question } | { readonly approval: Approval });

/** All that waits for the person. Oldest first, so that a new one does not move those that are being read. */
export function whatWaits(journal: Journal): PendingDecision[] {
  const time = followClock(journal);
  // One that was passed on to another machine can be answered only there.
  const questions = openQuestions(journal).filter(({ request }) => !request.relayHost);
  const isAsked = ({ waiter, subject }: Approval): boolean =>
    questions.some(({ owner, thread, request }) =>
      request.approveVia && owner === waiter && thread === subject.thread
    );
  // One that was approved, but then refused by a budget, can be tried again.
  const needsPerson = (approval: Approval): boolean =>
    approval.expires > time &&
    (approval.status === "awaiting" ? !isAsked(approval) : !hasWaiter(journal, approval));
  return [
    ...questions.map((question) => {
      const { id, thread, created, deadline } = question;
      return { id, thread, created, deadline, question };
    }),
    ...openApprovals(journal).filter(needsPerson).map((approval) => {
      const { id, created, expires: deadline } = approval;
      return { id, thread: approval.subject.thread, created, deadline, approval };
    }),
  ].sort((a, b) => a.created - b.created);
}

/** Unmasked. A messenger gets a long approval as its start and a file, but here the body is all of it. */
export function wholeRequest(journal: Journal, { id, request: stored }: Question): QuestionRequest {
  const request = exactRequest(journal, id) ?? stored;
  const { approveVia, attachments } = request;
  if (!approveVia || attachments.length !== 1 || attachments[0]?.filename !== WHOLE_TEXT_FILE) return request;
  return { ...request, body: Deno.readTextFileSync(attachmentPath(journal, id, 0)), attachments: [] };
}
