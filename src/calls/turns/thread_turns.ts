import { ancestorProcesses } from "../../runner/processes.ts";
import type { Journal } from "../../store/journal.ts";
import { holdersAhead, waitsInThread } from "../../store/thread_turns.ts";
import type { Plan } from "../plan.ts";

/**
 * Whether the call is a follow-up to an agent that is still working in the thread. An agent inside a call has that call's
 * thread for all its asks, so those are not follow-ups, and run side by side.
 */
export function followsOpenCall(journal: Journal, { agent, origin, request }: Plan): boolean {
  const isFollowUp = request.isNextTurn || (request.thread !== undefined && origin.parent === undefined);
  if (!isFollowUp || agent.live) return false;
  const holders = holdersAhead(journal, { ...origin, recipient: agent.name });
  // A caller that has lost its variables may be that very agent, and would wait for itself.
  const above = holders.length > 0 && !request.isNextTurn ? ancestorProcesses() : undefined;
  return holders.length > 0 &&
    !holders.some((holder) => parseInt(holder) !== Deno.pid && above?.has(parseInt(holder)));
}

/** What the call waits for, if it waits in its thread. */
export function threadWait(journal: Journal, askId: number, { agent, origin }: Plan): string | undefined {
  return waitsInThread(journal, askId)
    ? `${agent.name} is still working in thread ${origin.thread}`
    : undefined;
}
