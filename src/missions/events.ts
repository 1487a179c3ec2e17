// The missions' audit chain. Each event holds the hash of the one before it.

import type { JsonObject } from "../base/text/json.ts";
import { utcTime } from "../base/text/times.ts";
import type { Journal } from "../store/journal.ts";
import { canonicalJson, fingerprint } from "./canonical_json.ts";
import { newId } from "./ids.ts";

export interface ChainHead {
  readonly seq: number;
  readonly id: string;
  readonly hash: string;
}

export function saveChainHead(journal: Journal, chain: string, { seq, id, hash }: ChainHead): void {
  journal.run("INSERT OR REPLACE INTO mission_chain_heads VALUES (?, ?, ?, ?)", chain, seq, id, hash);
}

/** Returns the event's id. Events are never pruned, so `payload` should hold ids, counts and hashes. */
export function recordEvent(journal: Journal, type: string, payload: JsonObject): string {
  return journal.transaction(() => {
    const last = journal.get<ChainHead>("SELECT seq, id, hash FROM mission_chain_heads WHERE chain = ''");
    const event = {
      ...payload,
      event_id: newId("A"),
      event_type: type,
      at: utcTime(journal.clock.now()),
      seq: (last?.seq ?? 0) + 1,
      prev_event_id: last?.id ?? null,
      prev_hash: last?.hash ?? null,
    };
    const hash = fingerprint(event);
    journal.run(
      "INSERT INTO mission_events (id, seq, body) VALUES (?, ?, ?)",
      event.event_id,
      event.seq,
      canonicalJson({ ...event, event_hash: hash }),
    );
    saveChainHead(journal, "", { seq: event.seq, id: event.event_id, hash });
    return event.event_id;
  });
}

/** Of every chain, oldest first. */
export function latestEvents(journal: Journal, limit: number): JsonObject[] {
  return journal.all<{ body: string }>(
    "SELECT body FROM mission_events WHERE json_valid(body) ORDER BY body ->> 'at' DESC, seq DESC LIMIT ?",
    limit,
  ).map(({ body }) => JSON.parse(body)).reverse();
}
