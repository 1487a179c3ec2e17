// What a call writes to the journal while it runs, and at its end.

import type { Run } from "../agents/run_agent.ts";
import { messageOf } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import {
  callName,
  type CallResult,
  endCall,
  endWithError,
  endWithReply,
  orderToEnd,
} from "../store/calls.ts";
import { keepConversation, type KeptConversation } from "../store/conversations.ts";
import { appendCallEvents } from "../store/events.ts";
import { DisplacedJournal, isBusy } from "../store/faults.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { dropPending, keepPending } from "../store/pending.ts";
import type { Admission } from "./admit.ts";
import { conversationAfter } from "./call_conversation.ts";
import type { EventLog } from "./events/event_log.ts";
import type { KeptCall } from "./kept_call.ts";
import type { Attempt } from "./plan.ts";

export function resultOf(admission: Admission, attempt: Attempt, run: Run, seconds: number): CallResult {
  const { outcome, trace: { usage, conversationId } } = run;
  const end = outcome.kind === "answered"
    ? endWithReply(outcome.reply, outcome.problem, outcome.shortfall, outcome.facts)
    : endWithError(outcome.error, !outcome.didNoWork || conversationId !== undefined, outcome.partial);
  const session = conversationAfter(admission, attempt, run);
  return { ...end, used: { ...usage, seconds }, sessionKey: admission.plan.conversationKey, session };
}

/** A copy that was written over the journal in place may have another call under this one's number. */
function checkOwnCall(journal: Journal, askId: number, name: string): void {
  if (callName(journal, askId) !== name) throw new DisplacedJournal(`${journal.home}/hail.db`);
}

/** Records the call's end. False if the journal could not take it, and may never. */
export function recordEnd(askId: number, name: string, result: CallResult, services: Services): boolean {
  const journal = services.journal();
  const write = (): void => {
    checkOwnCall(journal, askId, name);
    endCall(journal, askId, result);
  };
  try {
    journal.waitingAtMost(SHORT_WAIT_MS, write);
    return true;
  } catch (error) {
    const isKept = keepPending(journal, `${name}.outcome`, result);
    journal.defer(() => {
      write();
      dropPending(journal, `${name}.outcome`);
    });
    if (isKept && isBusy(error)) return true;
    // The work is done and paid for, so the caller gets it even if the journal does not.
    services.warn(`the outcome was not recorded: ${messageOf(error)}`);
    return false;
  }
}

interface TickParts {
  readonly log: EventLog;
  /** Aborted once somebody has ordered the call to end. */
  readonly ordered: AbortController;
  readonly kept?: KeptCall;
}

/** What a running call does a few times a second: it looks for an order to end, and saves its events and conversation. */
export function tickHandler(
  { askId, plan: { assignment, conversationKey } }: Admission,
  name: string,
  journal: Journal,
  { log, ordered, kept }: TickParts,
): (conversation?: KeptConversation) => void {
  let keptId: string | undefined;
  return (conversation) => {
    if (kept?.hasLeft) return;
    try {
      const order = orderToEnd(journal, askId, name) ?? assignment?.orderToEnd();
      if (order) ordered.abort(order);
      checkOwnCall(journal, askId, name);
      const isNamedAnew = conversationKey && conversation && conversation.id !== keptId;
      log.save((events) => {
        if (events.length === 0 && !isNamedAnew) return;
        journal.waitingAtMost(BRIEF_WAIT_MS, () =>
          journal.transaction(() => {
            appendCallEvents(journal, askId, events);
            if (isNamedAnew) keepConversation(journal, conversationKey, conversation);
          }));
      });
      keptId = conversation?.id ?? keptId;
    } catch {
      // The next tick tries again, and recording the outcome reports a lasting fault.
    }
  };
}
