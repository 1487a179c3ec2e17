// Ideas that came up during a mission. Parking one gives nobody the right to work on it.

import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import { canonicalJson } from "../canonical_json.ts";
import { recordEvent } from "../events.ts";
import { requireId, requireText } from "../given_values.ts";
import { newId } from "../ids.ts";
import { Refusal } from "../refusal.ts";
import { findLease } from "./leases.ts";

export type Idea = {
  readonly idea: string;
  readonly origin_session_id: string;
  readonly trigger_event: string;
  readonly mission_id: string;
  readonly rationale: string;
};

export type ParkedItem = Idea & {
  readonly parking_id: string;
  readonly parked_at: string;
  readonly status: string;
  readonly actionable: boolean;
};

export function saveParkedItem(journal: Journal, item: ParkedItem): void {
  const sql = "INSERT OR IGNORE INTO mission_parked_items VALUES (?, ?, ?)";
  journal.run(sql, item.parking_id, item.mission_id, canonicalJson(item));
}

/** Of one mission or of all, oldest first. */
export function listParkedItems(journal: Journal, missionId?: string): ParkedItem[] {
  return journal.all<{ body: string }>(
    "SELECT body FROM mission_parked_items WHERE mission = coalesce(?, mission) ORDER BY body ->> 'parked_at', rowid",
    missionId ?? null,
  ).map(({ body }) => JSON.parse(body));
}

/** The lease must be one of that mission's, but either may have ended. */
export function parkItem(journal: Journal, idea: Idea): { item: ParkedItem; eventId: string } {
  const { mission_id, origin_session_id } = idea;
  const item = {
    idea: requireText("idea", idea.idea),
    trigger_event: requireText("trigger_event", idea.trigger_event),
    rationale: requireText("rationale", idea.rationale),
    mission_id,
    origin_session_id,
    parking_id: newId("P"),
    parked_at: utcTime(journal.clock.now()),
    status: "parked",
    actionable: false,
  };
  requireId("mission_id", "M", mission_id);
  requireId("origin_session_id", "S", origin_session_id);
  if (findLease(journal, origin_session_id)?.mission_id !== mission_id) {
    throw new Refusal(
      "invalid_args",
      `mission ${mission_id} has no lease ${origin_session_id}. Give the ids that your lease came with.`,
    );
  }
  return journal.transaction(() => {
    saveParkedItem(journal, item);
    return {
      item,
      eventId: recordEvent(journal, "item_parked", { mission_id, parking_id: item.parking_id }),
    };
  });
}
