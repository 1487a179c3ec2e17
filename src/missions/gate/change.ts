// A change that needs the owner: how it is shown, how a challenge is issued for it, and how it is applied.

import { excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { visibleQuotation, visibleText } from "../../base/text/quoting.ts";
import { utcTime } from "../../base/text/times.ts";
import { callerOf } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import {
  cancelChallenge,
  type Challenge,
  challengesExpiringAfter,
  type ChangeKey,
  openChallenges,
} from "../../store/challenges.ts";
import { followClock } from "../../store/clock.ts";
import { addDecision, readDecision } from "../../store/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { type GateSubject, settle } from "../../store/settle.ts";
import { gateRequired, type Refusal } from "../refusal.ts";

/** Something that only the owner may allow. */
export interface GatedChange {
  readonly action: "accept_next_step" | "recontract" | "abandon_mission" | "open_mission" | "bind_project";
  /** All that an approval covers. If any of it differs, it is another change. */
  readonly binding: JsonObject;
  readonly summary: string;
  /** The whole change, for the owner. */
  readonly text: string;
  /** Only a question, or `confirm`, lets it pass, whatever the mode. */
  readonly needsQuestion?: boolean;
  /** Added to every refusal. */
  readonly details?: JsonObject;
}

/** What the caller brings to the gate. */
export interface Consent {
  /** What the caller's face calls the inputs below, for a refusal that asks for one. */
  readonly names: { readonly code: string; readonly ack: string; readonly ackWithReason: string };
  readonly code?: string;
  readonly isAcknowledged?: boolean;
  readonly reason?: string;
  /** Asks the owner here and now. A face gives it only to the person at a terminal. */
  readonly confirm?: (text: string, signal: AbortSignal) => Promise<boolean>;
}

export function headline({ summary }: GatedChange): string {
  return excerpt(visibleText(summary), 150);
}

/** The agent wrote much of the text, so nothing is hidden, and no line can pass for hail's own. */
export function shownToOwner(change: GatedChange): string {
  return `Action: ${change.action}\nSummary: ${headline(change)}\n${visibleQuotation(change.text)}`;
}

/** One attempt to bring a change through the gate. */
export interface GateAttempt<T> {
  readonly change: GatedChange;
  readonly key: ChangeKey;
  readonly consent: Consent;
  readonly services: Services;
  readonly signal: AbortSignal;
  readonly apply: (ownerGate: JsonObject) => T;
}

export function denial(details: JsonObject = {}): Refusal {
  return gateRequired("the owner denied this change. Do not retry. Ask the owner what they want instead.", {
    status: "denied",
    detail: "owner_denied",
    ...details,
  });
}

/** One approval is one change, so whatever else was asked about the change ends too. */
export function cancelOthers(journal: Journal, key: ChangeKey): void {
  for (const other of openChallenges(journal, key)) cancelChallenge(journal, other, "approved_elsewhere");
}

/** Uses the approval up and makes the change, both or neither. Throws unless `challenge` is approved and unused. */
export function applyChange<T>(
  { key, services, apply }: GateAttempt<T>,
  how: { readonly gate: string; readonly via?: string },
  challenge?: Challenge,
): T {
  const journal = services.journal();
  return journal.transaction(() => {
    if (challenge && !settle(journal, challenge.id, "used")) {
      throw gateRequired("this change was settled meanwhile. Look at the present state before you retry.", {
        detail: "no_pending_challenge",
      });
    }
    cancelOthers(journal, key);
    const named = challenge && { challenge_id: challenge.id };
    const payload = { ...key, ...named, ...(how.gate !== "nonce" && how) };
    return apply({ ...how, ...named, audit_event_id: recordEvent(journal, "owner_gate_passed", payload) });
  });
}

/** With three attempts each, this also bounds the guessing. */
const LIMIT = { challenges: 10, seconds: 900 };

/** All that is kept of a code. */
export type CodeHash = Pick<GateSubject, "salt" | "code_hash">;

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
  return gateRequired(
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
    const summary = masked(headline(change));
    const subject = { ...key, ...hash, gate, attempts: 0, summary, delivery: { channel } };
    const term = { created, expires: created + seconds, holder: journal.locks.id };
    addDecision(journal, { id, kind: "gate", sender: callerOf(services), subject, codeFolder, ...term });
    return readDecision(journal, id) as Challenge;
  });
}

/** The fields that name a challenge in its event and in a refusal. */
export function challengeFields({ id, expires, subject }: Challenge): JsonObject {
  const { action, fingerprint, delivery } = subject;
  return { challenge_id: id, action, fingerprint, expires_at: utcTime(expires), channel: delivery.channel };
}

export function recordIssued(journal: Journal, challenge: Challenge): void {
  recordEvent(journal, "owner_challenge_issued", challengeFields(challenge));
}
