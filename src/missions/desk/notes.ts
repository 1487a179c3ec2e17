import { type Journal, now } from "../../journal/journal.ts";
import { masked } from "../../journal/messages.ts";
import { randomHex } from "../../text/random_hex.ts";
import { addRecord, deskTime, recordAddress } from "./desk_records.ts";
import { recordEvent } from "../events.ts";
import { requireText, withoutBlanks } from "../given_values.ts";
import { stamp } from "../ids.ts";
import { readLanes } from "./lanes.ts";

export type Note = { created: string; tags: string[]; text: string };

/** Puts a thought in the inbox, and leaves the lanes as they are. */
export function parkNote(
  journal: Journal,
  request: { text: string; tags?: readonly string[] },
): { path: string; active_unchanged: true; active_count: number } {
  const note: Note = {
    created: deskTime(now()),
    tags: withoutBlanks(request.tags ?? []).map(masked),
    text: masked(requireText("text", request.text)),
  };
  const id = `park_${stamp(now())}_${randomHex(8)}`;
  return journal.transaction(() => {
    addRecord(journal, "note", id, note);
    recordEvent(journal, "note_parked", { note_id: id });
    const active_count = readLanes(journal).active.length;
    return { path: recordAddress(journal, "note", id), active_unchanged: true, active_count };
  });
}
