import { utcTime } from "../../base/text/times.ts";
import { followClock } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { Refusal } from "../refusal.ts";
import {
  type Challenge,
  type ChallengeGate,
  challengesExpiringAfter,
  readChallenge,
  type Subject,
} from "./challenges.ts";
import type { CodeHash } from "./code.ts";

/** With three attempts each, this also bounds the guessing. */
const LIMIT = { challenges: 10, seconds: 900 };

export interface ContractTerms {
  readonly gate: ChallengeGate;
  readonly channel: string;
  readonly seconds: number;
  readonly summary: string;
  readonly hash?: CodeHash;
  readonly codeFolder?: string;
}

/** Leaves out those that the owner approved, and those that never reached them. */
function countsAsNuisance({ status, cancel_reason = "" }: Challenge): boolean {
  return status !== "consumed" &&
    !["approved_elsewhere", "delivery_failed", "not_asked"].includes(cancel_reason);
}

function rateRefusal(journal: Journal): Refusal | undefined {
  const since = followClock(journal) - LIMIT.seconds;
  const times = challengesExpiringAfter(journal, since).filter(countsAsNuisance)
    .map(({ created_ts }) => created_ts).filter((time) => time > since && time <= journal.clock.now()).sort((
      a,
      b,
    ) => b - a);
  const oldest = times[LIMIT.challenges - 1];
  if (oldest === undefined) return undefined;
  const retry_after_seconds = Math.ceil(oldest - since);
  return new Refusal(
    "owner_gate_required",
    `the owner has left ${LIMIT.challenges} requests unapproved within ${LIMIT.seconds / 60} minutes, so ` +
      `this one was not sent. Talk to the owner, or try again in ${retry_after_seconds} s.`,
    { detail: "rate_limited", retry_after_seconds },
  );
}

/** Records a challenge that this process must now bring to the owner, unless there have been too many. */
export function issueChallenge(
  journal: Journal,
  subject: Subject,
  terms: ContractTerms,
): Challenge | Refusal {
  return journal.transaction(() => {
    const refusal = rateRefusal(journal);
    if (refusal) return refusal;
    const { gate, channel, seconds, summary, hash, codeFolder = null } = terms;
    const [id, time] = [newId("C", journal.clock.now()), journal.clock.now()];
    const record = {
      ...{ ...subject, ...hash, challenge_id: id, gate, status: "pending", attempts: 0 },
      summary: masked(summary),
      delivery: { channel },
      ...{ created_ts: time, created_at: utcTime(time) },
      ...{ expires_ts: time + seconds, expires_at: utcTime(time + seconds) },
    };
    journal.run(
      "INSERT INTO owner_challenges (id, record, issuer, code_folder) VALUES (?, ?, ?, ?)",
      ...[id, JSON.stringify(record), journal.locks.id, codeFolder],
    );
    return readChallenge(journal, id)!;
  });
}

export function recordIssued(journal: Journal, challenge: Challenge): void {
  const { challenge_id, action, fingerprint, delivery, expires_ts } = challenge;
  recordEvent(journal, "owner_challenge_issued", {
    ...{ challenge_id, action, fingerprint },
    channel: delivery?.channel,
    expires_at: utcTime(expires_ts),
  });
}

/** This process has done all that it will to reach the owner. */
export function letGo(journal: Journal, { challenge_id }: Challenge): void {
  journal.run("UPDATE owner_challenges SET issuer = NULL WHERE id = ?", challenge_id);
}
