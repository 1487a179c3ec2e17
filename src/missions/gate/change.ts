import { excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { visibleQuotation, visibleText } from "../../base/text/quoting.ts";
import type { Services } from "../../core/services.ts";
import { cancelChallenge, type Challenge, type ChangeKey, openChallenges } from "../../store/challenges.ts";
import type { Journal } from "../../store/journal.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { settle } from "../../store/settle.ts";
import { Refusal } from "../refusal.ts";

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
