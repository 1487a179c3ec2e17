import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import { callerOf } from "../../core/origin.ts";
import { type Challenge, challengesExpiringAfter } from "../../store/challenges.ts";
import { followClock } from "../../store/clock.ts";
import { addDecision, readDecision } from "../../store/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId } from "../../store/missions/hai_format.ts";
import type { GateSubject } from "../../store/settle.ts";
import { Refusal } from "../refusal.ts";
import { type GateAttempt, headline } from "./change.ts";
import type { CodeHash } from "./code.ts";

/** With three attempts each, this also bounds the guessing. */
const LIMIT = { challenges: 10, seconds: 900 };

export interface NewChallenge {
  readonly gate: GateSubject["gate"];
  readonly channel: string;
  readonly seconds: number;
  readonly hash?: CodeHash;
  readonly codeFolder?: string;
}

/** Leaves out the challenges that the owner approved, and those that never reached them. */
function countsAsNuisance({ state, subject }: Challenge): boolean {
  return state !== "used" &&
    !["approved_elsewhere", "delivery_failed", "not_asked"].includes(subject.cancel_reason ?? "");
}

function rateRefusal(journal: Journal): Refusal | undefined {
  const since = followClock(journal) - LIMIT.seconds;
  const times = challengesExpiringAfter(journal, since).filter(countsAsNuisance)
    .map(({ created }) => created).filter((time) => time > since && time <= journal.clock.now())
    .sort((a, b) => b - a);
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
export function issueChallenge<T>(
  { change, key, services }: GateAttempt<T>,
  { gate, channel, seconds, hash, codeFolder }: NewChallenge,
): Challenge | Refusal {
  const journal = services.journal();
  return journal.transaction(() => {
    const refusal = rateRefusal(journal);
    if (refusal) return refusal;
    const created = journal.clock.now();
    const id = newId("C", created);
    const subject = {
      ...key,
      ...hash,
      gate,
      attempts: 0,
      summary: masked(headline(change)),
      delivery: { channel },
    };
    addDecision(journal, {
      id,
      kind: "gate",
      sender: callerOf(services),
      subject,
      created,
      expires: created + seconds,
      holder: journal.locks.id,
      codeFolder,
    });
    return readDecision(journal, id) as Challenge;
  });
}

/** The fields that name a challenge in its event and in a refusal. */
export function challengeFields(
  { id, expires, subject: { action, fingerprint, delivery } }: Challenge,
): JsonObject {
  return { challenge_id: id, action, fingerprint, expires_at: utcTime(expires), channel: delivery.channel };
}

export function recordIssued(journal: Journal, challenge: Challenge): void {
  recordEvent(journal, "owner_challenge_issued", challengeFields(challenge));
}
