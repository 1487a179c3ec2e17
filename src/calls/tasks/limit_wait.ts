// `--wait-for-limit`: a task whose call has met a usage limit goes back into the queue, with a new call for later.

import { resetTimeIn } from "../../agents/limit_reset.ts";
import { HailError, limitOf } from "../../base/errors.ts";
import type { Services } from "../../core/services.ts";
import { readAsk } from "../../store/asks.ts";
import { followClock } from "../../store/clock.ts";
import { deferTask } from "../../store/queue.ts";
import { callsOfTask, linkCall } from "../../store/tasks.ts";
import { entryOf, tryToAdmit } from "../admit.ts";
import { planRoutes } from "../routes.ts";
import { keepOrder, leaveToQueue, mayStartNow } from "./hand_over.ts";
import { settledRequest } from "./retry.ts";
import type { WorkOrder } from "./work_order.ts";

/** One for each wait. Together they outlast the five hours of the usual limit. */
const PAUSE_MINUTES = [1, 5, 15, 30, 60, 120, 240];
/** The provider's clock is not this machine's. */
const MARGIN_SECONDS = 10;
/** A weekly limit is the longest that is waited for. */
const LONGEST_SECONDS = 8 * 86_400;

/** When to try again after `waits` earlier waits, if at all. A reset that has been wrong before gets no haste. */
export function resumeTime(reset: number | undefined, waits: number, now: number): number | undefined {
  const minutes = PAUSE_MINUTES[waits];
  if (minutes === undefined || (reset ?? now) > now + LONGEST_SECONDS) return undefined;
  const paused = now + minutes * 60;
  if (reset === undefined || reset < now - MARGIN_SECONDS) return paused;
  return Math.max(reset + MARGIN_SECONDS, waits === 0 ? now : paused);
}

/** For the task's worker, after `error`. True if the task goes on later, and is then no longer this process's. */
export async function waitForLimit(
  id: string,
  { request: sent, origin }: WorkOrder,
  error: unknown,
  services: Services,
): Promise<boolean> {
  const limit = limitOf(error);
  if (!limit) return false;
  const journal = services.journal();
  const [now, waits] = [followClock(journal), sent.earlierTry?.limitWaits ?? 0];
  const notBefore = resumeTime(limit.resetsAt ?? resetTimeIn(limit.message, now), waits, now);
  if (notBefore === undefined) return false;
  const last = readAsk(journal, callsOfTask(journal, id).at(-1)!.ask)!;
  const request = {
    ...await settledRequest(sent, last, {}, services),
    earlierTry: { ask: last.id, limitWaits: waits + 1 },
  };
  const routes = await planRoutes(request, origin, services);
  const entry = entryOf(request);
  const askId = journal.transaction(() => {
    const admission = tryToAdmit(routes, entry, services, "queued");
    if (admission instanceof HailError) return undefined;
    linkCall(journal, id, admission.askId);
    deferTask(journal, id, notBefore);
    // This records the wait, so that the task gives up its place at once.
    mayStartNow(id, admission.plan, services);
    keepOrder(id, request, admission, services);
    return admission.askId;
  });
  if (askId === undefined) return false;
  await leaveToQueue(id, askId, services);
  return true;
}
