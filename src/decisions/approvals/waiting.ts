import { type Approval, openApprovals } from "../../store/approvals.ts";
import { followClock } from "../../store/clock.ts";
import { hasHolder, outlivesQuestion, readDecision } from "../../store/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import type { QuestionRequest } from "../../store/question_request.ts";
import { openQuestions, type Question } from "../../store/questions.ts";
import { attachmentPath, exactRequest } from "../question_files.ts";
import { WHOLE_TEXT_FILE } from "./approval_question.ts";

/** A question, or a prepared request that nobody is asking about. */
export type PendingDecision =
  & { readonly id: string; readonly thread: string; readonly created: number; readonly deadline?: number }
  & ({ readonly question: Question } | { readonly approval: Approval });

/** A question's clock starts at its delivery, but an approval's or an owner gate's has run since it was made. */
function deadlineOf(journal: Journal, question: Question): number | undefined {
  const expires = outlivesQuestion(question) ? readDecision(journal, question.id)?.expires : undefined;
  return expires === undefined ? question.deadline : Math.min(expires, question.deadline ?? Infinity);
}

/** All that waits for the person. Oldest first, so that a new one does not move those that are being read. */
export function whatWaits(journal: Journal): PendingDecision[] {
  const time = followClock(journal);
  // A question that was passed on to another machine can be answered only there.
  const questions = openQuestions(journal).filter(({ request }) => !request.relayHost);
  // An approval that was given, but then refused by a budget, can be tried again.
  const approvals = openApprovals(journal).filter((approval) =>
    approval.expires > time && !questions.some(({ id }) => id === approval.question) &&
    (approval.state === "awaiting" || !hasHolder(journal, approval))
  );
  return [
    ...questions.map((question) => {
      const { id, thread, created } = question;
      return { id, thread, created, deadline: deadlineOf(journal, question), question };
    }),
    ...approvals.map((approval) => {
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
