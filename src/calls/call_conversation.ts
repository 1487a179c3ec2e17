// Which of a program's conversations a call resumes, and which it leaves for the thread's next call.

import { isConversationId } from "../agents/conversations.ts";
import type { Run } from "../agents/run_agent.ts";
import { addUsage, type Usage } from "../base/usage.ts";
import type { Agent } from "../config/agent.ts";
import type { Services } from "../core/services.ts";
import { dropConversation, type KeptConversation } from "../store/conversations.ts";
import type { Admission } from "./admit.ts";
import type { Attempt, Plan } from "./plan.ts";

/** Whether a program that cannot say that a conversation is lost has started an empty one in its place. */
export function wasReplaced(
  { preset }: Agent,
  { resumed }: Attempt,
  { trace: { conversationId } }: Run,
): boolean {
  return preset.session.lost === undefined && resumed !== undefined &&
    (conversationId ?? resumed.id) !== resumed.id;
}

/** The conversation as the program has named it, with this call as its last. */
export function namedConversation(
  { askId, plan }: Admission,
  { resumed }: Attempt,
  id: string | undefined,
  usage: Usage,
): KeptConversation | undefined {
  if (!isConversationId(id)) return undefined;
  return { id, ask: askId, seen: plan.lastMessage, spent: addUsage(resumed?.spent ?? {}, usage) };
}

/** The conversation that the thread's next call may resume. */
export function conversationAfter(
  admission: Admission,
  attempt: Attempt,
  run: Run,
): KeptConversation | undefined {
  const { resumed, newConversationId } = attempt;
  const { outcome, trace: { conversationId, usage, hasWorked } } = run;
  if (wasReplaced(admission.plan.agent, attempt, run)) return undefined;
  if (outcome.kind === "answered" && (outcome.problem === undefined || outcome.shortfall)) {
    return namedConversation(admission, attempt, conversationId ?? resumed?.id ?? newConversationId, usage);
  }
  // A timeout, a limit or a stop says nothing against a conversation. One that fails before any work may be the cause, as
  // when it has grown too long, and would then fail every follow-up.
  const isSound = hasWorked ||
    (outcome.kind === "failed" && ["temporary", "interrupted", "refused"].includes(outcome.error.kind));
  return isSound ? namedConversation(admission, attempt, conversationId, usage) ?? resumed : undefined;
}

export function firstAttempt({ conversationKey, followUp, fresh }: Plan, { journal }: Services): Attempt {
  try {
    if (!conversationKey || !followUp?.resumed) return fresh;
    return dropConversation(journal(), conversationKey, followUp.resumed.ask) ? followUp : fresh;
  } catch {
    // The ask is already recorded, and needs nothing from a journal that is busy.
    return fresh;
  }
}
