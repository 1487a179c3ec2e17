// For a face that cannot wait for the work: what the person sends or approves there runs as a task.

import { HailError } from "../../base/errors.ts";
import type { Services } from "../../core/services.ts";
import { type Approval, lookAtApproval, rejectApproval, whyEnded } from "../../store/approvals.ts";
import type { Actor } from "../../store/audit.ts";
import { stoppedNotice } from "../../store/calls.ts";
import { hasHolder } from "../../store/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import { isStopped } from "../../store/threads.ts";
import type { CallRequest } from "../frozen_call.ts";
import { planAsk, type Start } from "../routes.ts";
import { submit } from "../submit.ts";
import { asTask } from "../tasks/send.ts";
import { decide, runIfApproved } from "./await_approval.ts";
import { readPrepared } from "./prepare.ts";

const START_MS = 30_000;

/** With an `approval`, nothing has been sent, and the request waits for that. */
interface Placed {
  readonly thread: string;
  readonly approval?: Approval;
}

export function sendOrPrepare(request: CallRequest, services: Services): Promise<Placed> {
  const start: Start<Placed> = async (routes) => ({ thread: (await asTask(routes, services)).task.thread });
  return submit(request, services, start, {
    leave: ({ approval }) => ({ thread: approval.subject.thread, approval }),
  });
}

/** Throws why a yes could not run the prepared request. A full budget is no such reason, since it passes by itself. */
export async function checkCanRun(id: string, services: Services): Promise<void> {
  const journal = services.journal();
  const { request, approval } = readPrepared(journal, id);
  const { thread } = approval.subject;
  if (isStopped(journal, thread)) throw new HailError("refused", stoppedNotice(thread));
  // A process that waits to run it has its own config, which this one cannot judge.
  if (!hasHolder(journal, approval)) await planAsk(request, services);
}

/** Records the person's yes, and sends the request unless its caller waits to run it. Returns its thread. */
export async function approveAndSend(id: string, by: Actor, services: Services): Promise<string> {
  const journal = services.journal();
  // Read first, since nothing may be approved whose file was changed.
  const prepared = readPrepared(journal, id);
  await decide(id, true, by.via, services);
  const approval = lookAtApproval(journal, id);
  if (approval.state !== "used" && !hasHolder(journal, approval)) {
    const signal = AbortSignal.timeout(START_MS);
    const run = (): Promise<unknown> => submit(prepared.request, services, asTask);
    await runIfApproved({ ...prepared, approval }, services, { signal }, run);
  }
  return approval.subject.thread;
}

/** Returns it as it has ended. Throws if it is too late. */
export function denyApproval(journal: Journal, id: string, by: Actor): Approval {
  const approval = rejectApproval(journal, id, by);
  if (approval.state === "used") throw whyEnded(approval);
  return approval;
}
