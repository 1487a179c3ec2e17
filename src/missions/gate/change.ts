import { excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { visibleQuotation, visibleText } from "../../base/text/quoting.ts";

/** Something that only the owner may allow. */
export interface Change {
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

export function headline({ summary }: Change): string {
  return excerpt(visibleText(summary), 150);
}

/** The agent wrote much of it, so none of it is hidden, and no line can pass for hail's own. */
export function shownToOwner(change: Change): string {
  return `Action: ${change.action}\nSummary: ${headline(change)}\n${visibleQuotation(change.text)}`;
}
