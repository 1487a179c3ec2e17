// A decision is anything that waits for the person. A question, a notice and a permission prompt are asked as they are
// made, and end with their question. An approval and an owner gate are made first, can also be answered in other ways
// than by their question, and stay open after a yes until they are used.

import { followClock } from "./clock.ts";
import type { Bindings, Journal } from "./journal.ts";

export type DecisionKind = "question" | "notice" | "permission" | "approval" | "gate";

export type DecisionState =
  | "awaiting"
  | "answered"
  | "delivered"
  | "approved"
  | "used"
  | "rejected"
  | "expired"
  | "withdrawn"
  | "failed";

/** The states that may follow each one. No silence leads to `approved`, and only `approved` leads to `used`. */
const NEXT_STATES: Partial<Record<DecisionState, readonly DecisionState[]>> = {
  awaiting: ["answered", "delivered", "approved", "rejected", "expired", "withdrawn", "failed"],
  approved: ["used", "rejected", "expired", "withdrawn"],
};

export interface Decision<About = unknown> {
  readonly id: string;
  readonly kind: DecisionKind;
  readonly state: DecisionState;
  /** Who needs the decision. */
  readonly sender: string;
  /** What a yes allows, in names, ids and hashes. Absent where there is nothing to audit. */
  readonly subject: About;
  readonly created: number;
  /** Until when it stands without a holder. */
  readonly expires?: number;
  /** When it reached its last state. Absent while it is open. */
  readonly closed?: number;
  /** The process that waits for it. For an owner gate, the one that is still reaching the owner. */
  readonly holder?: string;
  /** Why its last holder gave up, or could not ask. */
  readonly problem?: string;
  /** The 12 hex digits under which it was last put to the person. */
  readonly question?: string;
  /** Whether that question has no recorded outcome yet. */
  readonly isAsking: boolean;
  /** Where the file with an owner gate's code is, until that file has been removed. */
  readonly codeFolder?: string;
}

export function isOpen({ closed }: Pick<Decision, "closed">): boolean {
  return closed === undefined;
}

export function outlivesQuestion({ kind }: Pick<Decision, "kind">): boolean {
  return kind === "approval" || kind === "gate";
}

export function hasHolder(journal: Journal, { holder }: Pick<Decision, "holder">): boolean {
  return holder !== undefined && journal.locks.isAlive(holder);
}

/** Whether a process, here or on another machine, is taken to be waiting for the decision. */
export function isAwaited(journal: Journal, decision: Decision, time: number): boolean {
  const { kind, holder, expires = 0 } = decision;
  return holder === undefined && kind !== "approval" ? expires > time : hasHolder(journal, decision);
}

/** For the store's other files. */
export function decisionsWhere<T>(journal: Journal, condition: string, ...values: Bindings): Decision<T>[] {
  const sql =
    `SELECT id, kind, state, sender, subject AS subjectJson, created, expires, closed, holder, problem,
    question, question IS NOT NULL AND ended IS NULL AS isAsking, code_folder AS codeFolder FROM decisions`;
  return journal.all(`${sql} WHERE ${condition}`, ...values);
}

/** `id` is the decision's own, or that of its question. */
export function readDecision<About>(journal: Journal, id: string): Decision<About> | undefined {
  return decisionsWhere<About>(journal, "id = ?1 OR question = ?1", id)[0];
}

/** Oldest first. */
export function openDecisions<About>(journal: Journal): Decision<About>[] {
  return decisionsWhere(journal, "closed IS NULL ORDER BY created");
}

type NewDecision =
  & Pick<Decision, "id" | "kind" | "sender" | "created">
  & Partial<Pick<Decision, "subject" | "expires" | "holder" | "codeFolder">>;

export function addDecision(journal: Journal, decision: NewDecision): void {
  const sql = `INSERT INTO decisions (id, kind, state, sender, created, subject, expires, holder, code_folder)
    VALUES (:id, :kind, 'awaiting', :sender, :created, :subject, :expires, :holder, :codeFolder)`;
  journal.run(sql, decision);
}

/** The only change of state. `decision` must have been read in the same transaction. False if it is not allowed. */
export function changeState(journal: Journal, decision: Decision, state: DecisionState): boolean {
  if (!isOpen(decision) || !NEXT_STATES[decision.state]?.includes(state)) return false;
  const closed = state === "approved" && outlivesQuestion(decision) ? null : journal.clock.now();
  journal.run("UPDATE decisions SET state = ?, closed = ? WHERE id = ?", state, closed, decision.id);
  if (decision.kind === "approval") {
    setProblem(journal, decision.id, null);
    if (closed !== null) setHolder(journal, decision.id, null);
  }
  return true;
}

export function setHolder(journal: Journal, id: string, holder: string | null): void {
  journal.run("UPDATE decisions SET holder = ? WHERE id = ?", holder, id);
}

export function setProblem(journal: Journal, id: string, problem: string | null): void {
  journal.run("UPDATE decisions SET problem = ? WHERE id = ?", problem, id);
}

/** Whether the person has approved it, and it is neither used nor expired. */
export function isUsable(journal: Journal, approval: string): boolean {
  const time = followClock(journal);
  const decision = readDecision(journal, approval);
  return decision?.state === "approved" && decision.expires! > time;
}

/** To be called in the transaction that recorded the ask, or found that it has run. */
export function useApproval(journal: Journal, approval: string, ask: number): void {
  const decision = readDecision(journal, approval);
  if (!decision || !changeState(journal, decision, "used")) return;
  journal.run("UPDATE decisions SET ask = ? WHERE id = ?", ask, approval);
}
