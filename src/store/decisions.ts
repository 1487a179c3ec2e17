// A decision is anything that waits for the person. A question, a notice and a permission prompt are asked as they are
// made, and end with their question. An approval and an owner gate are made first, can also be answered in other ways
// than by their question, and stay open after a yes until they are used.

import { followClock } from "./clock.ts";
import type { Journal } from "./journal.ts";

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
  /** What a yes allows, in names, ids and hashes. Null where there is nothing to audit. */
  readonly subject: About;
  readonly created: number;
  /** Until when it stands without a holder. */
  readonly expires: number | null;
  /** When it reached its last state. Null while it is open. */
  readonly closed: number | null;
  /** The process that waits for it. For an owner gate, the one that is still reaching the owner. */
  readonly holder: string | null;
  /** Why its last holder gave up, or could not ask. */
  readonly problem: string | null;
  /** The 12 hex digits under which it was last put to the person. */
  readonly question: string | null;
  /** Whether that question has no recorded outcome yet. */
  readonly isAsking: boolean;
  /** Where the file with an owner gate's code is, until that file has been removed. */
  readonly codeFolder: string | null;
}

export function isOpen({ closed }: Pick<Decision, "closed">): boolean {
  return closed === null;
}

export function outlivesQuestion({ kind }: Pick<Decision, "kind">): boolean {
  return kind === "approval" || kind === "gate";
}

export function hasHolder(journal: Journal, { holder }: Pick<Decision, "holder">): boolean {
  return holder !== null && journal.locks.isAlive(holder);
}

/** For the store's other files. */
export function decisionsWhere<About>(
  journal: Journal,
  condition: string,
  ...values: (string | number)[]
): Decision<About>[] {
  return journal.all<Decision<string | null>>(
    `SELECT id, kind, state, sender, subject, created, expires, closed, holder, problem, question,
       question IS NOT NULL AND ended IS NULL AS isAsking, code_folder AS codeFolder
     FROM decisions WHERE ${condition}`,
    ...values,
  ).map((row) => ({ ...row, subject: JSON.parse(row.subject ?? "null"), isAsking: Boolean(row.isAsking) }));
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
  const { id, kind, sender, created, subject, expires = null, holder = null, codeFolder = null } = decision;
  journal.run(
    `INSERT INTO decisions (id, kind, state, sender, created, subject, expires, holder, code_folder)
     VALUES (?, ?, 'awaiting', ?, ?, ?, ?, ?, ?)`,
    id,
    kind,
    sender,
    created,
    subject ? JSON.stringify(subject) : null,
    expires,
    holder,
    codeFolder,
  );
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
