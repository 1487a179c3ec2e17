import type { JsonObject } from "../../base/text/json.ts";
import { loadHumanSettings } from "../../config/human.ts";
import type { Services } from "../../core/services.ts";
import { answer, NO, personAtTerminal } from "../../decisions/answering.ts";
import { openChallenges } from "../../store/challenges.ts";
import { fingerprint } from "../../store/missions/hai_format.ts";
import { removeSpentCodeFiles } from "../../store/reap_decisions.ts";
import { gateRequired, Refusal } from "../refusal.ts";
import { byChallenge } from "./by_challenge.ts";
import {
  applyChange,
  cancelOthers,
  type Consent,
  denial,
  type GateAttempt,
  type GatedChange,
  shownToOwner,
} from "./change.ts";
import { byFingerprint } from "./fingerprint_reader.ts";
import { reportEndedQuestions } from "./owner_question.ts";
import { gateSettings } from "./settings.ts";

export type { Consent } from "./change.ts";

function byAcknowledgement<T>({ change, key, consent, services, apply }: GateAttempt<T>): T {
  const { ack, ackWithReason } = consent.names;
  if (!consent.isAcknowledged) {
    throw gateRequired(
      `this change needs the owner. Once they agree, repeat the call with ${ackWithReason}.`,
      change.action === "recontract"
        ? { status: "pending_owner_confirmation", owner_ack_required: true }
        : {},
    );
  }
  if (!consent.reason?.trim()) throw gateRequired(`${ack} needs a reason. Say why the owner agreed.`);
  const journal = services.journal();
  return journal.transaction(() => {
    cancelOthers(journal, key);
    return apply({ gate: "ack_legacy" });
  });
}

async function atTerminal<T>(attempt: GateAttempt<T>, confirm: Required<Consent>["confirm"]): Promise<T> {
  const { change, key, services, signal } = attempt;
  const isApproved = await confirm(shownToOwner(change), signal);
  signal.throwIfAborted();
  if (isApproved) return applyChange(attempt, { gate: "terminal" });
  const journal = services.journal();
  for (const { id } of openChallenges(journal, key)) answer(journal, id, NO, personAtTerminal());
  throw denial();
}

async function mayConfirm({ needsQuestion }: GatedChange, { environment }: Services): Promise<boolean> {
  return !needsQuestion || (await loadHumanSettings(environment)).approveVia.includes("terminal");
}

/**
 * Makes the change if the owner has approved exactly it, and otherwise throws a `Refusal` that says how they can.
 * `apply` runs in the transaction that uses the approval up, so if it throws, the approval still stands.
 */
export async function throughGate<T>(
  change: GatedChange,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
  apply: (ownerGate: JsonObject) => T,
): Promise<T> {
  const settings = gateSettings(services);
  const gate = change.needsQuestion ? "question" : settings.mode;
  const key = { action: change.action, fingerprint: fingerprint(change.binding) };
  const attempt = { change, key, consent, services, signal, apply };
  const hasOtherProof = gate === "nonce" ? consent.code : gate === "ack_legacy" && consent.isAcknowledged;
  const earlier = openChallenges(services.journal(), key);
  try {
    if (consent.confirm && !hasOtherProof && await mayConfirm(change, services)) {
      return await atTerminal(attempt, consent.confirm);
    }
    if (gate === "ack_legacy") return byAcknowledgement(attempt);
    return await (gate === "presence" ? byFingerprint(attempt) : byChallenge(attempt, gate, settings));
  } catch (error) {
    if (!(error instanceof Refusal && error.code.startsWith("owner_"))) throw error;
    throw new Refusal(error.code, error.message, { ...change.details, gate, ...error.details });
  } finally {
    removeSpentCodeFiles(services.journal());
    await reportEndedQuestions(earlier, services);
  }
}
