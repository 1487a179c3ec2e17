import { randomHex } from "../../base/text/short_ids.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../events.ts";
import { requireText, withoutBlanks } from "../given_values.ts";
import { stamp } from "../ids.ts";
import { readLanes } from "./lanes.ts";
import { addRecord, deskTime, recordAddress } from "./planner_records.ts";

export type Note = { created: string; tags: string[]; text: string };

/** Puts a thought in the inbox, and leaves the lanes as they are. */
export function parkNote(
  journal: Journal,
  request: { text: string; tags?: readonly string[] },
): { path: string; active_unchanged: true; active_count: number } {
  const note: Note = {
    created: deskTime(journal.clock.now()),
    tags: withoutBlanks(request.tags ?? []).map(masked),
    text: masked(requireText("text", request.text)),
  };
  const id = `park_${stamp(journal.clock.now())}_${randomHex(8)}`;
  return journal.transaction(() => {
    addRecord(journal, "note", id, note);
    recordEvent(journal, "note_parked", { note_id: id });
    const active_count = readLanes(journal).active.length;
    return { path: recordAddress(journal, "note", id), active_unchanged: true, active_count };
  });
}
