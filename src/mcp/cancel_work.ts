import { pause } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { checkMayEnd } from "../calls/access.ts";
import { catchUpWithHosts } from "../calls/tasks/dispatch.ts";
import { cancelTask, lookAtTask, pendingCancelNotice, taskHeadline } from "../calls/tasks/follow.ts";
import { actorOf, callerOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { withdrawQuestion } from "../decisions/answering.ts";
import { isApprovalId, lookAtApproval, rejectApproval } from "../store/approvals.ts";
import { isQuestionId, readQuestion } from "../store/questions.ts";
import { approvalResult } from "./approving.ts";
import type { ToolContext, ToolResult } from "./tool.ts";

/** Ends a task, a question, or an approval with the task that it has become. `signal` only ends the wait for that. */
export async function cancelWork(task: string, services: Services, signal: AbortSignal): Promise<ToolResult> {
  const journal = services.journal();
  if (isQuestionId(task)) {
    checkMayEnd(services, readQuestion(journal, task)?.sender ?? callerOf(services), `question ${task}`);
    withdrawQuestion(journal, task);
    return { text: `question ${task} is withdrawn`, data: { task, status: "canceled" } };
  }
  const isApproval = isApprovalId(task);
  const starter = isApproval ? lookAtApproval(journal, task).sender : lookAtTask(journal, task).caller;
  checkMayEnd(services, starter, task);
  const by = actorOf(services);
  const approval = isApproval ? rejectApproval(journal, task, by) : undefined;
  if (approval && approval.task === undefined) return approvalResult(approval, journal);
  await catchUpWithHosts(services);
  const latest = await cancelTask(journal, approval?.task ?? task, by, signal);
  const { id, status, thread } = latest;
  const kept = latest.isOutOfReach ? `\n${pendingCancelNotice(latest)}` : "";
  return { text: taskHeadline(journal, latest) + kept, data: { task: id, status, thread } };
}

/** As `cancelWork`, for work whose request was cancelled, so that no call is left to fail. */
export async function cancelAbandoned(id: string, services: Services, shutdown: AbortSignal): Promise<void> {
  await cancelWork(id, services, shutdown)
    .catch((error) =>
      services.warn(`${id} may go on, though its request was cancelled: ${messageOf(error)}`)
    );
}

/** False for a client that has only gone. */
export function isCancelled({ signal, disconnected }: ToolContext): boolean {
  return signal.aborted && signal.reason !== disconnected.reason;
}

/**
 * For the last step of a request that has begun work. If the request was cancelled, its client will never learn the id,
 * so this ends the work. A later cancel is for `UnreadResults`.
 */
export async function endIfCancelled(id: string, context: ToolContext): Promise<void> {
  const { services, signal, shutdown, stayFor } = context;
  // In a turn of the event loop of its own, no cancel can come between this look and the sending of the result.
  await pause(0, signal);
  if (isCancelled(context)) stayFor(cancelAbandoned(id, services, shutdown));
}
