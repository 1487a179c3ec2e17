// A task whose host is out of reach before anything has started there goes back into the queue, to its old position.

import type { Services } from "../../core/services.ts";
import { markHostAway, undoStart } from "../../store/host_waits.ts";
import { reapPayloads } from "../../store/payloads.ts";
import type { HostAway } from "../host_away.ts";
import { awayWords } from "../kept_call.ts";
import { keepOrder, leaveToQueue, mayStartNow, ownSender } from "./hand_over.ts";
import type { WorkOrder } from "./work_order.ts";

/** For the task's worker. Afterwards the task is no longer this process's. */
export async function waitForHost(
  id: string,
  { request, brokenSetUps = 0 }: WorkOrder,
  { admission, cause, brokeSetUp }: HostAway,
  services: Services,
): Promise<void> {
  const [journal, { askId, plan }] = [services.journal(), admission];
  // With its sender saved, the task outlives a kill during the hand-over.
  const sender = ownSender(id, services);
  journal.transaction(() => {
    undoStart(journal, id, askId, sender);
    markHostAway(journal, plan.agent.host!, askId, awayWords(cause));
    // This records the wait, so that the task gives up its place at once.
    mayStartNow(id, plan, services);
    keepOrder(id, request, admission, services, brokenSetUps + Number(brokeSetUp));
  });
  await leaveToQueue(id, askId, services);
  reapPayloads(journal);
}
