import type { JsonObject } from "../../base/text/json.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { Refusal } from "../refusal.ts";
import { cancelChallenge, type Challenge, consumeChallenge, pendingFor, type Subject } from "./challenges.ts";
import type { Change, Consent } from "./change.ts";

/** One attempt to bring a change through the gate. */
export interface Passage<T> {
  readonly change: Change;
  readonly subject: Subject;
  readonly consent: Consent;
  readonly services: Services;
  readonly signal: AbortSignal;
  readonly apply: (ownerGate: JsonObject) => T;
}

export function gateRequired(message: string, details: JsonObject = {}): Refusal {
  return new Refusal("owner_gate_required", message, details);
}

export function denial(details: JsonObject = {}): Refusal {
  return gateRequired("the owner denied this change. Do not retry. Ask the owner what they want instead.", {
    status: "denied",
    detail: "owner_denied",
    ...details,
  });
}

/** One approval is one change, so whatever else was asked about it ends too. */
export function cancelOthers(journal: Journal, subject: Subject): void {
  for (const other of pendingFor(journal, subject)) cancelChallenge(journal, other, "approved_elsewhere");
}

/** Uses the approval up and makes the change, both or neither. */
export function pass<T>(
  { subject, services, apply }: Passage<T>,
  how: { readonly gate: string; readonly via?: string },
  challenge?: Challenge,
): T {
  const journal = services.journal();
  return journal.transaction(() => {
    if (challenge) consumeChallenge(journal, challenge);
    cancelOthers(journal, subject);
    const named = challenge && { challenge_id: challenge.challenge_id };
    const payload = { ...subject, ...named, ...(how.gate !== "nonce" && how) };
    return apply({ ...how, ...named, audit_event_id: recordEvent(journal, "owner_gate_passed", payload) });
  });
}
