// The missions' audit chain. Each event holds the hash of the one before it.

import { type Journal, now } from "../journal/journal.ts";
import type { JsonObject } from "../text/json.ts";
import { utcTime } from "../text/times.ts";
import { canonicalJson, fingerprint } from "./canonical_json.ts";
import { newId } from "./ids.ts";

/** Returns the event's id. Events are never pruned, so `payload` should hold ids, counts and hashes. */
export function recordEvent(journal: Journal, type: string, payload: JsonObject): string {
  return journal.transaction(() => {
    const last = journal.get<{ seq: number; id: string; hash: string }>(
      "SELECT seq, id, body ->> 'event_hash' AS hash FROM mission_events WHERE chain = '' ORDER BY seq DESC LIMIT 1",
    );
    const event = {
      ...payload,
      event_id: newId("A"),
      event_type: type,
      at: utcTime(now()),
      seq: (last?.seq ?? 0) + 1,
      prev_event_id: last?.id ?? null,
      prev_hash: last?.hash ?? null,
    };
    const body = canonicalJson({ ...event, event_hash: fingerprint(event) });
    journal.run(
      "INSERT INTO mission_events (id, seq, body) VALUES (?, ?, ?)",
      event.event_id,
      event.seq,
      body,
    );
    return event.event_id;
  });
}
