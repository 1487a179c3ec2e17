// An approval is decided once and used once, each under the write lock. What it is for waits, exact, in an
// owner-only file until then.

import { HailError } from "../../base/errors.ts";
import { entriesOlderThan, removeIfPresent, statOrNothing } from "../../base/files.ts";
import { excerpt } from "../../base/text/characters.ts";
import { type Actor, audit, HAIL_ITSELF, type Subject } from "../../store/audit.ts";
import { followClock } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";

/** How long a file may be without its row, which is written after it. */
const ORPHAN_SECONDS = 600;

/** Spelt as in the index `open_approvals`, so that SQLite uses it. */
const OPEN = "status IN ('awaiting', 'approved')";

export interface Approval {
  readonly id: string;
  readonly created: number;
  readonly expires: number;
  readonly sender: string;
  readonly subject: Subject;
  readonly status: "awaiting" | "approved" | "used" | "rejected" | "expired";
  /** The process that will run it once it is approved. */
  readonly waiter: string | null;
  /** Why the last process that waited for it gave up. */
  readonly problem: string | null;
  /** The task that it became, unless it ran in the foreground. */
  readonly task: string | null;
}

function select(journal: Journal, condition: string, ...parameters: (string | number)[]): Approval[] {
  return journal.all<Omit<Approval, "subject"> & { subject: string }>(
    `SELECT id, created, expires, sender, subject, status, waiter, problem,
       (SELECT task FROM calls WHERE calls.ask = approvals.ask) AS task
     FROM approvals WHERE ${condition}`,
    ...parameters,
  ).map((row) => ({ ...row, subject: JSON.parse(row.subject) }));
}

export function isApprovalId(id: string): boolean {
  return /^a-[0-9a-f]{8}$/.test(id);
}

export function isOpen({ status }: Approval): boolean {
  return status === "awaiting" || status === "approved";
}

export function approvalPath({ home }: Journal, id = ""): string {
  return `${home}/approvals/${id}`;
}

/** Oldest first. */
export function openApprovals(journal: Journal): Approval[] {
  return select(journal, `${OPEN} ORDER BY created`);
}

function end(journal: Journal, { id, subject }: Approval, status: "rejected" | "expired", by: Actor): void {
  journal.transaction(() => {
    const { changes } = journal.run(
      `UPDATE approvals SET status = ?, waiter = NULL WHERE id = ? AND ${OPEN}`,
      status,
      id,
    );
    if (changes > 0) audit(journal, status, by, subject);
  });
}

/** Ends the approvals whose time is up, and removes the text of all that have ended. */
export function tidyApprovals(journal: Journal): void {
  const folder = approvalPath(journal);
  if (!statOrNothing(folder)) return;
  for (const late of select(journal, `${OPEN} AND expires <= ?`, followClock(journal))) {
    end(journal, late, "expired", HAIL_ITSELF);
  }
  const old = new Set(entriesOlderThan(folder, ORPHAN_SECONDS).map(({ name }) => name));
  for (const { name } of [...Deno.readDirSync(folder)].filter(({ name }) => name.startsWith("a-"))) {
    const [approval] = select(journal, "id = ?", name);
    if (approval ? !isOpen(approval) : old.has(name)) removeIfPresent(approvalPath(journal, name));
  }
}

/** The approval as it is now. Throws `not_found`. */
export function lookAtApproval(journal: Journal, id: string): Approval {
  const time = followClock(journal);
  const [approval] = select(journal, "id = ?", id);
  if (!approval) {
    throw new HailError("not_found", `there is no approval "${excerpt(id, 40)}". See: hail approvals`);
  }
  if (!isOpen(approval) || approval.expires > time) return approval;
  end(journal, approval, "expired", HAIL_ITSELF);
  return lookAtApproval(journal, id);
}

/** The refusal for an approval that can no longer be decided. */
export function whyEnded({ id, status, subject, task }: Approval): HailError {
  const words = status === "used"
    ? `was used already${task ? ` by task ${task}` : ""}, in thread ${subject.thread}. It does not run again.`
    : `${status === "expired" ? "has expired" : "was rejected"}. Nothing ran.`;
  return new HailError("refused", `approval ${id} ${words} Do not retry.`);
}

/** Only for a yes that the person has given. Too late or a second time, it does nothing. */
export function recordApproval(journal: Journal, id: string, by: Actor): void {
  journal.transaction(() => {
    const { status, subject } = lookAtApproval(journal, id);
    if (status !== "awaiting") return;
    journal.run("UPDATE approvals SET status = 'approved', problem = NULL WHERE id = ?", id);
    audit(journal, "approved", by, subject);
  });
}

/** Ends an approval that has not been used, and returns it as it then is. Anybody may say no. */
export function rejectApproval(journal: Journal, id: string, by: Actor): Approval {
  end(journal, lookAtApproval(journal, id), "rejected", by);
  tidyApprovals(journal);
  return lookAtApproval(journal, id);
}

export function hasWaiter(journal: Journal, { waiter }: Approval): boolean {
  return waiter !== null && journal.locks.isAlive(waiter);
}

/** Makes this process the one that runs it, unless another waits for it. */
export function claimApproval(journal: Journal, id: string): boolean {
  const self = journal.locks.id;
  const isFree = (approval: Approval): boolean => isOpen(approval) && !hasWaiter(journal, approval);
  const approval = lookAtApproval(journal, id);
  if (approval.waiter === self) return true;
  return isFree(approval) && journal.transaction(() =>
    isFree(lookAtApproval(journal, id)) &&
    journal.run("UPDATE approvals SET waiter = ?, problem = NULL WHERE id = ?", self, id).changes > 0
  );
}

export function releaseApproval(journal: Journal, id: string, problem: string | undefined): void {
  journal.run(
    "UPDATE approvals SET waiter = NULL, problem = ? WHERE id = ? AND waiter = ?",
    ...[problem ?? null, id, journal.locks.id],
  );
  tidyApprovals(journal);
}
