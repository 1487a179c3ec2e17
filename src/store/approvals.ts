// An approval is decided once and used once, each under the write lock. The call that it is for waits, exact, in an
// owner-only file until then.

import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import type { Actor, Subject } from "./audit.ts";
import { type Decision, decisionsWhere, hasHolder, isOpen, openDecisions } from "./decisions.ts";
import type { Journal } from "./journal.ts";
import { reapPayloads } from "./payloads.ts";
import { isQuestionId } from "./questions.ts";
import { reapDecision } from "./reap_decisions.ts";
import { settle } from "./settle.ts";

export interface Approval extends Decision<Subject> {
  readonly state: "awaiting" | "approved" | "used" | "rejected" | "expired";
  readonly expires: number;
  /** The task that it became, unless it ran in the foreground. */
  readonly task?: string;
}

function approvalOf(journal: Journal, decision: Decision<Subject>): Approval {
  const task = journal.value(
    "SELECT task FROM decisions JOIN calls USING (ask) WHERE decisions.id = ?",
    decision.id,
  );
  return { ...decision, task } as Approval;
}

export function isApprovalId(id: string): boolean {
  return /^a-[0-9a-f]{8}$/.test(id);
}

/** Oldest first. */
export function openApprovals(journal: Journal): Approval[] {
  return openDecisions<Subject>(journal).filter(({ kind }) => kind === "approval")
    .map((decision) => approvalOf(journal, decision));
}

/** No index finds a thread's approvals, so only so many of the latest decisions are looked through. */
const MOST_SEARCHED = 2000;

export function lastApprovalIn(journal: Journal, thread: string): Approval | undefined {
  const condition = `rowid > (SELECT max(rowid) FROM decisions) - ${MOST_SEARCHED} AND kind = 'approval'
    AND subject ->> 'thread' = ? ORDER BY rowid DESC LIMIT 1`;
  const [decision] = decisionsWhere<Subject>(journal, condition, thread);
  return decision && approvalOf(journal, decision);
}

/** The latest that was prepared with `ref`, whatever became of it. */
export function approvalWithRef(journal: Journal, ref: string): Approval | undefined {
  const condition = "kind = 'approval' AND subject ->> 'ref' = ? ORDER BY rowid DESC LIMIT 1";
  const [decision] = decisionsWhere<Subject>(journal, condition, ref);
  return decision && approvalOf(journal, decision);
}

/** The approval as it is now. Throws `not_found`. */
export function lookAtApproval(journal: Journal, id: string): Approval {
  const decision = isApprovalId(id) && reapDecision<Subject>(journal, id);
  if (decision) return approvalOf(journal, decision);
  const next = isQuestionId(id)
    ? `For a question or a permission prompt: hail human answer ${id}`
    : "See: hail approvals";
  throw new HailError("not_found", `there is no approval "${excerpt(id, 40)}". ${next}`);
}

/** The refusal for an approval that can no longer be decided. */
export function whyEnded({ id, state, subject, task }: Approval): HailError {
  const words = state === "used"
    ? `was used already${task ? ` by task ${task}` : ""}, in thread ${subject.thread}. It does not run again.`
    : `${state === "expired" ? "has expired" : "was rejected"}. Nothing ran.`;
  return new HailError("refused", `approval ${id} ${words} Do not retry.`);
}

/** Ends an approval that has not been used, and returns it as it then is. Anybody may say no. */
export function rejectApproval(journal: Journal, id: string, by: Actor): Approval {
  settle(journal, lookAtApproval(journal, id).id, "rejected", { by });
  reapPayloads(journal);
  return lookAtApproval(journal, id);
}

/** Makes this process the holder, which asks the person and runs the call, unless another process is. */
export function claimApproval(journal: Journal, id: string): boolean {
  const self = journal.locks.id;
  const isFree = (approval: Approval): boolean => isOpen(approval) && !hasHolder(journal, approval);
  const approval = lookAtApproval(journal, id);
  if (approval.holder === self) return true;
  return isFree(approval) && journal.transaction(() => {
    if (!isFree(lookAtApproval(journal, id))) return false;
    journal.run("UPDATE decisions SET holder = ?, problem = NULL WHERE id = ?", self, id);
    return true;
  });
}

export function releaseApproval(journal: Journal, id: string, problem: string | undefined): void {
  const sql = "UPDATE decisions SET holder = NULL, problem = ? WHERE id = ? AND holder = ?";
  journal.transaction(() => journal.run(sql, problem, id, journal.locks.id));
  reapPayloads(journal);
}
