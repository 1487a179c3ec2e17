import { actorOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { ApprovalNeeded, entryOf, tryToAdmit } from "./admit.ts";
import type { DecisionOptions } from "./approval/await_approval.ts";
import type { Prepared } from "./approval/prepare.ts";
import type { CallRequest } from "./frozen_call.ts";
import type { AskRequest } from "./request.ts";
import { applyRetention } from "./retention.ts";
import { planAsk, type Start } from "./routes.ts";

/** What a face does with a call that needs the person's approval. With neither part, the call is refused. */
export interface Approving<T> {
  /** How the face asks the person, and until when it waits. Aborting the wait rejects the approval. */
  readonly wait?: (prepared: Prepared) => DecisionOptions | Promise<DecisionOptions>;
  /** Gives the result for a call that is left waiting: by a face that does not wait, or by the mode request-approval. */
  readonly leave?: (prepared: Prepared, isOnlyRequested: boolean) => T | Promise<T>;
}

async function runOnceApproved<T>(
  prepared: Prepared,
  services: Services,
  start: Start<T>,
  options: DecisionOptions,
): Promise<T> {
  const { runIfApproved } = await import("./approval/await_approval.ts");
  const { lookAtApproval, rejectApproval, whyEnded } = await import("../store/approvals.ts");
  const { approval: { id }, request } = prepared;
  const run = async (): Promise<{ result: T }> => ({ result: await submit(request, services, start) });
  const ran = await runIfApproved(prepared, services, options, run).catch((error) => {
    if (options.signal.aborted) rejectApproval(services.journal(), id, actorOf(services));
    throw error;
  });
  if (ran) return ran.result;
  // Another try with the same ref has started the task, and this try is given that task.
  if (request.ref !== undefined) return await submit(request, services, start);
  throw whyEnded(lookAtApproval(services.journal(), id));
}

/**
 * The one way in for a call. Identifies the caller and validates the request, and then `start` has the guards admit
 * the call and runs it. A call that needs approval is frozen, and only that frozen copy ever runs.
 */
export async function submit<T>(
  request: CallRequest,
  services: Services,
  start: Start<T>,
  { wait, leave }: Approving<T> = {},
): Promise<T> {
  const routes = await planAsk(request, services);
  // A council has done this once for all its members.
  if (!request.council) await applyRetention(services);
  try {
    return await start(routes, services);
  } catch (error) {
    if (!(error instanceof ApprovalNeeded) || !(wait || leave)) throw error;
    const prepared = await (await import("./approval/prepare.ts")).prepare(error.plan, services);
    const isOnlyRequested = error.plan.origin.mode === "request-approval";
    if (leave && (isOnlyRequested || !wait)) return await leave(prepared, isOnlyRequested);
    return await runOnceApproved(prepared, services, start, await wait!(prepared));
  }
}

/** Prepares `request` as an `execute`, and runs nothing. Throws what the guards would. */
export function requestApproval(request: AskRequest, services: Services): Promise<Prepared> {
  // In this mode nothing is ever admitted.
  const start: Start<Prepared> = (routes) => Promise.reject(tryToAdmit(routes, entryOf(request), services));
  return submit({ ...request, mode: "request-approval" }, services, start, { leave: (prepared) => prepared });
}
