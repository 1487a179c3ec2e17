// A challenge is one request for the owner's approval. It is pending until it is consumed, expired or cancelled.

import { removeIfPresent } from "../../base/files.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Outcome } from "../../decisions/question_outcome.ts";
import { closeQuestion, closeStaleQuestions, readQuestion } from "../../decisions/questions.ts";
import { followClock } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { isId } from "../../store/missions/hai_format.ts";
import type { CodeHash } from "./code.ts";

export type ChallengeGate = "nonce" | "question" | "presence";

/** The names are those of HAI-MCP's files. */
export interface ChallengeRecord extends Partial<CodeHash> {
  readonly challenge_id: string;
  readonly action: string;
  readonly fingerprint: string;
  readonly status: "pending" | "consumed" | "expired" | "cancelled";
  readonly gate: ChallengeGate;
  readonly attempts: number;
  readonly created_ts: number;
  readonly expires_ts: number;
  readonly delivery?: { readonly channel?: string };
  readonly cancel_reason?: string;
  readonly cancelled_ts?: number;
}

export interface Challenge extends ChallengeRecord {
  readonly issuer: string | null;
  readonly question: string | null;
  readonly problem: string | null;
}

/** What tells one change from another. */
export type Subject = Pick<ChallengeRecord, "action" | "fingerprint">;

/** For this long after a no, the same change is refused without asking again. */
const DENIAL_SECONDS = 600;

/** Why a challenge is cancelled, with what its question then says. */
const CANCELLATIONS = {
  denied: "the change was denied",
  too_many_attempts: "too many wrong codes were tried",
  approved_elsewhere: "the change was approved in another way",
  delivery_failed: "its code could not be delivered",
  delivery_interrupted: "its asker has gone",
  not_asked: "it could not be asked",
  not_answered: "it got no answer",
};

function challengesWhere(journal: Journal, condition: string, ...values: (string | number)[]): Challenge[] {
  followClock(journal);
  return journal.all<{ record: string } & Pick<Challenge, "issuer" | "question" | "problem">>(
    `SELECT record, issuer, question, problem FROM owner_challenges WHERE ${condition}`,
    ...values,
  ).map(({ record, ...columns }) => ({ ...JSON.parse(record), ...columns }));
}

export function readChallenge(journal: Journal, id: string): Challenge | undefined {
  return challengesWhere(journal, "id = ?", id)[0];
}

function pendingChallenges(journal: Journal): Challenge[] {
  return challengesWhere(journal, "record ->> 'status' = 'pending'");
}

export function challengesExpiringAfter(journal: Journal, time: number): Challenge[] {
  return challengesWhere(journal, "record ->> 'expires_ts' > ?", time);
}

function isFor({ action, fingerprint }: Subject): (challenge: Challenge) => boolean {
  return (challenge) => challenge.action === action && challenge.fingerprint === fingerprint;
}

export function pendingFor(journal: Journal, subject: Subject): Challenge[] {
  return pendingChallenges(journal).filter(isFor(subject));
}

/** The owner's recent no to this change, if any. */
export function deniedFor(journal: Journal, subject: Subject): Challenge | undefined {
  const since = followClock(journal) - DENIAL_SECONDS;
  return challengesExpiringAfter(journal, since).filter(isFor(subject))
    .find(({ cancel_reason, cancelled_ts = 0 }) => cancel_reason === "denied" && cancelled_ts > since);
}

export function amendChallenge(journal: Journal, id: string, fields: JsonObject): void {
  journal.run(
    "UPDATE owner_challenges SET record = json_patch(record, ?) WHERE id = ?",
    JSON.stringify(fields),
    id,
  );
}

/** Also withdraws its question. False if it had ended already. */
function end(
  journal: Journal,
  id: string,
  status: Exclude<ChallengeRecord["status"], "pending">,
  reason: string,
): boolean {
  const challenge = readChallenge(journal, id);
  if (challenge?.status !== "pending") return false;
  amendChallenge(journal, id, { status, [`${status}_at`]: utcTime(journal.clock.now()) });
  if (challenge.question) closeQuestion(journal, challenge.question, { status: "canceled", reason });
  return true;
}

/** Only inside the transaction that found it pending. */
export function consumeChallenge(journal: Journal, { challenge_id }: Challenge): void {
  end(journal, challenge_id, "consumed", CANCELLATIONS.approved_elsewhere);
}

export function cancelChallenge(
  journal: Journal,
  { challenge_id, action }: ChallengeRecord,
  reason: keyof typeof CANCELLATIONS,
): void {
  journal.transaction(() => {
    if (!end(journal, challenge_id, "cancelled", CANCELLATIONS[reason])) return;
    amendChallenge(journal, challenge_id, { cancel_reason: reason, cancelled_ts: journal.clock.now() });
    // The event of the last wrong code says so.
    if (reason === "too_many_attempts") return;
    recordEvent(journal, "owner_challenge_cancelled", { challenge_id, action, reason });
  });
}

/** How its question ended, if it has one that has. */
export function outcomeOf(journal: Journal, { question }: Challenge): Outcome | undefined {
  return question === null ? undefined : readQuestion(journal, question)?.outcome;
}

export function isApproval(outcome: Outcome | undefined): boolean {
  return outcome?.by !== undefined && outcome.status === "answered" && outcome.choice === 0;
}

/** Ends those that the owner has denied, whose time is up, or whose issuer died before it reached the owner. */
export function endStaleChallenges(journal: Journal): void {
  journal.transaction(() => {
    for (const challenge of pendingChallenges(journal)) {
      const { challenge_id, action, expires_ts, issuer, question } = challenge;
      if (question) closeStaleQuestions(journal, question);
      const outcome = outcomeOf(journal, challenge);
      if (outcome?.by && !isApproval(outcome)) cancelChallenge(journal, challenge, "denied");
      else if (outcome?.status === "canceled" && challenge.gate === "question") {
        cancelChallenge(journal, challenge, "not_answered");
      } else if (!(expires_ts > journal.clock.now())) {
        end(journal, challenge_id, "expired", "its time ran out");
        recordEvent(journal, "owner_challenge_expired", { challenge_id, action });
      } else if (issuer !== null && !journal.locks.isAlive(issuer)) {
        cancelChallenge(journal, challenge, "delivery_interrupted");
      }
    }
  });
}

export function codeFile(folder: string, id: string): string {
  return `${folder}/${id}.txt`;
}

/** Never inside a transaction, which might still be undone. */
export function removeSpentCodeFiles(journal: Journal): void {
  const spent = journal.all<{ id: string; code_folder: string; issuer: string | null }>(
    `SELECT id, code_folder, issuer FROM owner_challenges
     WHERE code_folder IS NOT NULL AND record ->> 'status' != 'pending'`,
  );
  for (const { id, code_folder, issuer } of spent) {
    // It may yet write the file, and then comes here itself.
    if (issuer !== null && journal.locks.isAlive(issuer)) continue;
    try {
      if (isId("C", id)) removeIfPresent(codeFile(code_folder, id));
    } catch {
      // The owner's folder may let hail add files but not remove them. The code is dead anyway.
    }
    journal.run("UPDATE owner_challenges SET code_folder = NULL WHERE id = ?", id);
  }
}

export function tidyChallenges(journal: Journal): void {
  if (pendingChallenges(journal).length > 0) endStaleChallenges(journal);
  removeSpentCodeFiles(journal);
}

export function countPendingChallenges(journal: Journal): number {
  tidyChallenges(journal);
  return pendingChallenges(journal).length;
}
