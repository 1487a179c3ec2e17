import * as z from "zod";
import { canonicalJson } from "../../../missions/canonical_json.ts";
import { listParkedItems, saveParkedItem } from "../../../missions/leases/parked_items.ts";
import { CHANGED, TIME, type Transfer } from "./transfer.ts";

const PARKED_ITEM = z.looseObject({
  parking_id: z.string(),
  mission_id: z.string(),
  origin_session_id: z.string(),
  idea: z.string(),
  trigger_event: z.string(),
  rationale: z.string(),
  parked_at: TIME,
  status: z.string(),
  actionable: z.boolean(),
});

export function bringParkedItems(transfer: Transfer): void {
  const { home, journal } = transfer;
  const known = new Map(listParkedItems(journal).map((item) => [item.parking_id, canonicalJson(item)]));
  for (const { name, content } of home.takeRecords(/^parking\/([^/]+)\.json$/, "parking_id", PARKED_ITEM)) {
    const stored = known.get(content.parking_id);
    if (stored === undefined) {
      saveParkedItem(journal, content);
      transfer.count("parked item");
    } else if (stored !== canonicalJson(content)) home.leaveOut(name, CHANGED);
  }
}
