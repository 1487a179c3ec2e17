// The modes in which a first call reaches out to the owner and returns, and a retry brings the approval.

import { until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import type { HumanSettings } from "../../config/human.ts";
import type { Services } from "../../core/services.ts";
import { answer, YES } from "../../decisions/answering.ts";
import { cancelChallenge, type Challenge, openChallenges, recentDenial } from "../../store/challenges.ts";
import { setHolder } from "../../store/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { viaOf } from "../../store/question_outcome.ts";
import { readQuestion } from "../../store/questions.ts";
import { reapDecision } from "../../store/reap_decisions.ts";
import { amendGate } from "../../store/settle.ts";
import { gateRequired, ownerUnavailable, Refusal } from "../refusal.ts";
import {
  applyChange,
  challengeFields,
  type Consent,
  denial,
  type GateAttempt,
  issueChallenge,
  type NewChallenge,
  recordIssued,
} from "./change.ts";
import { deliverCode, isRightCode, newCode, parseCode, Undelivered } from "./code.ts";
import { askOwner, ensureListener, settingsForAsking } from "./owner_question.ts";
import { type GateSettings, MAX_ATTEMPTS } from "./settings.ts";

type Gate = "nonce" | "question";

/** A refusal is returned, not thrown, so that what led to it stays recorded. */
type Verdict<T> = { readonly passed: T } | Refusal | "unasked" | "being issued";

function cannotAsk(cause: string): Refusal {
  return ownerUnavailable(`the owner could not be asked: ${cause}`);
}

function stillPending(challenge: Challenge, gate: Gate, { names }: Consent): Refusal {
  const { question, isAsking, subject: { attempts } } = challenge;
  const details = { ...challengeFields(challenge), ...(isAsking && { question_id: question }) };
  const byQuestion =
    `question ${question} (on their phone, or with "hail human answer"), repeat this call unchanged.`;
  if (gate === "question") {
    return gateRequired(`this change needs the owner. Once they have approved ${byQuestion}`, {
      ...details,
      status: "pending_owner_answer",
    });
  }
  return gateRequired(
    "this change needs the owner, who was sent a code for it. Ask them for it, and repeat this call with " +
      `${names.code}.${isAsking ? ` Or, once they have approved ${byQuestion}` : ""}`,
    { ...details, status: "pending_owner_code", attempts_remaining: MAX_ATTEMPTS - attempts },
  );
}

function wrongCode(journal: Journal, challenge: Challenge): Refusal {
  const { id: challenge_id, subject: { action } } = challenge;
  const attempts = challenge.subject.attempts + 1;
  const cancelled = attempts >= MAX_ATTEMPTS;
  amendGate(journal, challenge_id, { attempts });
  recordEvent(journal, "owner_gate_failed", { challenge_id, action, attempts, cancelled });
  if (cancelled) cancelChallenge(journal, challenge, "too_many_attempts");
  const next = cancelled
    ? "That was the last attempt. Call without one for a new code."
    : "Ask the owner again.";
  return gateRequired(`that is not the owner's code for this change. ${next}`, {
    challenge_id,
    detail: "invalid_owner_code",
    attempts_remaining: MAX_ATTEMPTS - attempts,
    status: cancelled ? "cancelled" : "pending_owner_code",
  });
}

function judgeCode<T>(attempt: GateAttempt<T>, typed: string, challenge: Challenge | undefined): Verdict<T> {
  const { names } = attempt.consent;
  const code = parseCode(typed);
  if (!code) {
    return gateRequired(
      `${names.code} cannot be a code. Give it as the owner got it, in the form XXXX-XXXX.`,
      { detail: "malformed_owner_code" },
    );
  }
  if (!challenge) {
    return gateRequired(
      "no code is pending for exactly this change: it was used, has expired or was for another. " +
        `Call without ${names.code} for a new one.`,
      { detail: "no_pending_challenge", fingerprint: attempt.key.fingerprint },
    );
  }
  const journal = attempt.services.journal();
  if (!isRightCode(code, challenge.subject)) return wrongCode(journal, challenge);
  answer(journal, challenge.id, YES, { transport: "code" });
  return { passed: applyChange(attempt, { gate: "nonce" }, challenge) };
}

function openChallenge<T>({ key, services }: GateAttempt<T>, gate: Gate): Challenge | undefined {
  return openChallenges(services.journal(), key).find(({ subject }) => subject.gate === gate);
}

/** Only inside a transaction. */
function judge<T>(attempt: GateAttempt<T>, gate: Gate): Verdict<T> {
  const journal = attempt.services.journal();
  for (const { id } of openChallenges(journal)) reapDecision(journal, id);
  const denied = recentDenial(journal, attempt.key);
  if (denied) return denial({ challenge_id: denied.id });

  const challenge = openChallenge(attempt, gate);
  const outcome = challenge?.question ? readQuestion(journal, challenge.question)!.outcome : undefined;
  if (challenge?.state === "approved") {
    return { passed: applyChange(attempt, { gate: "question", via: viaOf(outcome!.by!) }, challenge) };
  }
  if (gate === "nonce" && attempt.consent.code) return judgeCode(attempt, attempt.consent.code, challenge);
  if (!challenge) return "unasked";
  if (challenge.holder !== undefined) return "being issued";
  if (gate === "nonce" || challenge.isAsking) return stillPending(challenge, gate, attempt.consent);

  const problem = challenge.problem ?? (outcome?.status === "failed" ? outcome.reason : undefined);
  cancelChallenge(
    journal,
    challenge,
    problem && challenge.question === undefined ? "not_asked" : "not_answered",
  );
  return problem ? cannotAsk(problem) : "unasked";
}

/** How a new challenge is made, and brought to the owner. */
interface Approach extends NewChallenge {
  readonly code?: string;
  /** Present if the owner can be asked a question. */
  readonly human?: HumanSettings;
}

async function approachFor(services: Services, gate: Gate, settings: GateSettings): Promise<Approach> {
  const human = await settingsForAsking(services);
  if (gate === "nonce") {
    const { channel, codeSeconds: seconds, folder } = settings;
    const byCode = { ...newCode(), channel, seconds, codeFolder: channel === "file" ? folder : undefined };
    return { ...byCode, gate, human: human instanceof HailError ? undefined : human };
  }
  if (human instanceof HailError) {
    throw cannotAsk(
      `${human.message}\nThis change needs their answer to a question. They can set up a phone, put ` +
        'transports = ["local"] under [human] to use "hail human answer", or make it with "hail mission" at a terminal.',
    );
  }
  return { gate, channel: "question", seconds: human.approvalSeconds, human };
}

async function reachOwner<T>(
  { change, services, signal }: GateAttempt<T>,
  challenge: Challenge,
  { code, human }: Approach,
  settings: GateSettings,
): Promise<void> {
  const journal = services.journal();
  try {
    if (code) await deliverCode({ code, challenge, change }, settings, services.environment, signal);
    recordIssued(journal, challenge);
    if (human) await askOwner(challenge, change, services, human);
  } catch (error) {
    const isUnsent = error instanceof Undelivered && !error.mayHaveSentSome;
    cancelChallenge(journal, challenge, isUnsent ? "delivery_failed" : "delivery_interrupted");
    if (!(error instanceof Undelivered)) throw error;
    throw ownerUnavailable(`the owner's code was not delivered: ${error.message}`);
  } finally {
    setHolder(journal, challenge.id, null);
  }
}

export async function byChallenge<T>(
  attempt: GateAttempt<T>,
  gate: Gate,
  settings: GateSettings,
): Promise<T> {
  const { services, signal } = attempt;
  const journal = services.journal();
  let approach: Approach | undefined;
  for (let hasIssued = false;; signal.throwIfAborted()) {
    const verdict = await until(() =>
      journal.transaction(() => {
        const found = judge(attempt, gate);
        if (found === "being issued") return undefined;
        return found === "unasked" && approach && !hasIssued ? issueChallenge(attempt, approach) : found;
      }), signal);
    if (verdict === undefined) throw signal.reason;
    if (verdict instanceof Refusal) {
      const pending = openChallenge(attempt, gate);
      if (pending?.isAsking) await ensureListener(pending.question!, services, signal);
      throw verdict;
    }
    if (verdict === "unasked") {
      if (hasIssued) {
        throw gateRequired("the request ended as soon as it was made. Call again.", { status: "cancelled" });
      }
      approach = await approachFor(services, gate, settings);
    } else if ("passed" in verdict) return verdict.passed;
    else {
      hasIssued = true;
      await reachOwner(attempt, verdict, approach!, settings);
    }
  }
}
