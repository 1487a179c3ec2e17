// The modes in which a first call reaches out to the owner and returns, and a retry brings the approval.

import { pause } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { utcTime } from "../../base/text/times.ts";
import { viaOf } from "../../decisions/approvals/approval_question.ts";
import type { Journal } from "../../store/journal.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { Refusal } from "../refusal.ts";
import {
  amendChallenge,
  cancelChallenge,
  type Challenge,
  deniedFor,
  endStaleChallenges,
  isApproval,
  outcomeOf,
  pendingFor,
} from "./challenges.ts";
import { headline } from "./change.ts";
import { isRightCode, MAX_ATTEMPTS, newCode, parseCode } from "./code.ts";
import { deliverCode, Undelivered } from "./code_delivery.ts";
import { type ContractTerms, issueChallenge, letGo, recordIssued } from "./issue.ts";
import { settingsForAsking, startAsking } from "./owner_question.ts";
import { denial, gateRequired, pass, type Passage } from "./passage.ts";
import type { GateSettings } from "./settings.ts";

type Gate = "nonce" | "question";

/** A refusal is returned, not thrown, so that what led to it stays recorded. */
type Verdict<T> = { readonly passed: T } | Refusal | "unasked" | "being issued";

function cannotAsk(cause: string): Refusal {
  return new Refusal("owner_channel_unavailable", `the owner could not be asked: ${cause}`);
}

function stillPending(journal: Journal, challenge: Challenge, gate: Gate): Refusal {
  const { challenge_id, action, fingerprint, expires_ts, attempts, delivery, question } = challenge;
  const isAsked = question !== null && !outcomeOf(journal, challenge);
  const details = {
    ...{ challenge_id, action, fingerprint, expires_at: utcTime(expires_ts), channel: delivery?.channel },
    ...(isAsked && { question_id: question }),
  };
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
      `owner_code.${isAsked ? ` Or, once they have approved ${byQuestion}` : ""}`,
    { ...details, status: "pending_owner_code", attempts_remaining: MAX_ATTEMPTS - attempts },
  );
}

function wrongCode(journal: Journal, challenge: Challenge): Refusal {
  const { challenge_id, action } = challenge;
  const attempts = challenge.attempts + 1;
  const cancelled = attempts >= MAX_ATTEMPTS;
  amendChallenge(journal, challenge_id, { attempts });
  recordEvent(journal, "owner_gate_failed", { challenge_id, action, attempts, cancelled });
  if (cancelled) cancelChallenge(journal, challenge, "too_many_attempts");
  const next = cancelled
    ? "That was the last attempt. Call without one for a new code."
    : "Ask the owner again.";
  return gateRequired(`that is not the owner's code for this change. ${next}`, {
    ...{ challenge_id, detail: "invalid_owner_code", attempts_remaining: MAX_ATTEMPTS - attempts },
    status: cancelled ? "cancelled" : "pending_owner_code",
  });
}

function judgeCode<T>(passage: Passage<T>, typed: string, challenge: Challenge | undefined): Verdict<T> {
  const code = parseCode(typed);
  if (!code) {
    return gateRequired("owner_code cannot be a code. Give it as the owner got it, in the form XXXX-XXXX.", {
      detail: "malformed_owner_code",
    });
  }
  if (!challenge) {
    return gateRequired(
      "no code is pending for exactly this change: it was used, has expired or was for another. " +
        "Call without owner_code for a new one.",
      { detail: "no_pending_challenge", fingerprint: passage.subject.fingerprint },
    );
  }
  return isRightCode(code, challenge)
    ? { passed: pass(passage, { gate: "nonce" }, challenge) }
    : wrongCode(passage.services.journal(), challenge);
}

function judge<T>(passage: Passage<T>, gate: Gate): Verdict<T> {
  const journal = passage.services.journal();
  endStaleChallenges(journal);
  const denied = deniedFor(journal, passage.subject);
  if (denied) return denial({ challenge_id: denied.challenge_id });

  const challenge = pendingFor(journal, passage.subject).find((at) => at.gate === gate);
  const outcome = challenge && outcomeOf(journal, challenge);
  if (outcome?.by && isApproval(outcome)) {
    return { passed: pass(passage, { gate: "question", via: viaOf(outcome.by) }, challenge) };
  }
  if (gate === "nonce" && passage.consent.code) return judgeCode(passage, passage.consent.code, challenge);
  if (!challenge) return "unasked";
  if (challenge.issuer !== null) return "being issued";
  if (gate === "nonce" || (!outcome && challenge.problem === null)) {
    return stillPending(journal, challenge, gate);
  }

  const problem = challenge.problem ?? (outcome?.status === "failed" ? outcome.reason : undefined);
  cancelChallenge(journal, challenge, problem && challenge.question === null ? "not_asked" : "not_answered");
  return problem ? cannotAsk(problem) : "unasked";
}

/** How a new challenge is made, and brought to the owner. */
interface Approach {
  readonly terms: Omit<ContractTerms, "summary">;
  readonly code?: string;
  readonly asksQuestion: boolean;
}

async function approachFor<T>(
  { services }: Passage<T>,
  gate: Gate,
  settings: GateSettings,
): Promise<Approach> {
  const human = await settingsForAsking(services);
  if (gate === "nonce") {
    const { code, hash } = newCode();
    const { channel, codeSeconds: seconds, folder } = settings;
    const terms = { gate, channel, seconds, hash, codeFolder: channel === "file" ? folder : undefined };
    return { terms, code, asksQuestion: !(human instanceof HailError) };
  }
  if (human instanceof HailError) {
    throw cannotAsk(
      `${human.message}\nThis change needs their answer to a question. They can set up a phone, put ` +
        'transports = ["local"] under [human] to use "hail human answer", or make it with "hail mission" at a terminal.',
    );
  }
  return { terms: { gate, channel: "question", seconds: human.approvalSeconds }, asksQuestion: true };
}

async function reachOwner<T>(
  { change, services, signal }: Passage<T>,
  challenge: Challenge,
  { code, asksQuestion }: Approach,
  settings: GateSettings,
): Promise<void> {
  const journal = services.journal();
  try {
    if (code) await deliverCode({ code, challenge, change }, settings, services.environment, signal);
    recordIssued(journal, challenge);
    if (asksQuestion) await startAsking(challenge, change, services);
  } catch (error) {
    const isUnsent = error instanceof Undelivered && !error.mayHaveSentSome;
    cancelChallenge(journal, challenge, isUnsent ? "delivery_failed" : "delivery_interrupted");
    if (!(error instanceof Undelivered)) throw error;
    throw new Refusal("owner_channel_unavailable", `the owner's code was not delivered: ${error.message}`);
  } finally {
    letGo(journal, challenge);
  }
}

export async function byChallenge<T>(passage: Passage<T>, gate: Gate, settings: GateSettings): Promise<T> {
  const { change, subject, services, signal } = passage;
  const journal = services.journal();
  let approach: Approach | undefined;
  for (let hasIssued = false;; signal.throwIfAborted()) {
    const verdict = journal.transaction(() => {
      const found = judge(passage, gate);
      if (found !== "unasked" || !approach || hasIssued) return found;
      return issueChallenge(journal, subject, { ...approach.terms, summary: headline(change) });
    });
    if (verdict instanceof Refusal) throw verdict;
    if (verdict === "being issued") await pause(50, signal);
    else if (verdict === "unasked") {
      if (hasIssued) {
        throw gateRequired("the request ended as soon as it was made. Call again.", { status: "cancelled" });
      }
      approach = await approachFor(passage, gate, settings);
    } else if ("passed" in verdict) return verdict.passed;
    else {
      hasIssued = true;
      await reachOwner(passage, verdict, approach!, settings);
    }
  }
}
