import type { JsonObject } from "../../base/text/json.ts";
import { loadHumanSettings } from "../../config/human.ts";
import type { Services } from "../../core/services.ts";
import { fingerprint } from "../../store/missions/hai_format.ts";
import { Refusal } from "../refusal.ts";
import { byChallenge } from "./by_challenge.ts";
import { cancelChallenge, pendingFor, removeSpentCodeFiles } from "./challenges.ts";
import { type Change, type Consent, shownToOwner } from "./change.ts";
import { byPresence } from "./fingerprint_reader.ts";
import { cancelOthers, denial, gateRequired, pass, type Passage } from "./passage.ts";
import { gateSettings } from "./settings.ts";

export type { Consent } from "./change.ts";

function byAcknowledgement<T>({ change, subject, consent, services, apply }: Passage<T>): T {
  if (!consent.isAcknowledged) {
    throw gateRequired(
      "this change needs the owner. Once they agree, repeat the call with owner_ack = true and a reason.",
      change.action === "recontract"
        ? { status: "pending_owner_confirmation", owner_ack_required: true }
        : {},
    );
  }
  if (!consent.reason?.trim()) throw gateRequired("owner_ack needs a reason. Say why the owner agreed.");
  const journal = services.journal();
  return journal.transaction(() => {
    cancelOthers(journal, subject);
    return apply({ gate: "ack_legacy" });
  });
}

async function atTerminal<T>(passage: Passage<T>, confirm: Required<Consent>["confirm"]): Promise<T> {
  const { change, subject, services, signal } = passage;
  const isApproved = await confirm(shownToOwner(change), signal);
  signal.throwIfAborted();
  if (isApproved) return pass(passage, { gate: "terminal" });
  const journal = services.journal();
  for (const challenge of pendingFor(journal, subject)) cancelChallenge(journal, challenge, "denied");
  throw denial();
}

async function mayConfirm({ needsQuestion }: Change, { environment }: Services): Promise<boolean> {
  return !needsQuestion || (await loadHumanSettings(environment)).approveVia.includes("terminal");
}

/**
 * Makes the change if the owner has approved exactly it, and otherwise throws a `Refusal` that says how they can.
 * `apply` runs in the transaction that uses the approval up, so if it throws, the approval still stands.
 */
export async function throughGate<T>(
  change: Change,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
  apply: (ownerGate: JsonObject) => T,
): Promise<T> {
  const settings = gateSettings(services);
  const gate = change.needsQuestion ? "question" : settings.mode;
  const subject = { action: change.action, fingerprint: fingerprint(change.binding) };
  const passage = { change, subject, consent, services, signal, apply };
  const hasOtherProof = gate === "nonce" ? consent.code : gate === "ack_legacy" && consent.isAcknowledged;
  try {
    if (consent.confirm && !hasOtherProof && await mayConfirm(change, services)) {
      return await atTerminal(passage, consent.confirm);
    }
    if (gate === "ack_legacy") return byAcknowledgement(passage);
    return await (gate === "presence" ? byPresence(passage) : byChallenge(passage, gate, settings));
  } catch (error) {
    if (!(error instanceof Refusal && error.code.startsWith("owner_"))) throw error;
    throw new Refusal(error.code, error.message, { ...change.details, gate, ...error.details });
  } finally {
    removeSpentCodeFiles(services.journal());
  }
}
