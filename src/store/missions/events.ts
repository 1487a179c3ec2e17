// The missions' audit chain. Each event holds the hash of the one before it.

import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../journal.ts";
import { canonicalJson, fingerprint, newId } from "./hai_format.ts";

export interface ChainHead {
  readonly seq: number;
  readonly id: string;
  readonly hash: string;
}

/** An event as it is stored. `chain` is "" for hail's own, and for an imported chain the id of its first event. */
export interface MissionEventRow {
  readonly id: string;
  readonly seq: number;
  readonly chain: string;
  readonly body: string;
}

export function saveChainHead(journal: Journal, chain: string, { seq, id, hash }: ChainHead): void {
  journal.run("INSERT OR REPLACE INTO mission_chain_heads VALUES (?, ?, ?, ?)", chain, seq, id, hash);
}

/** The last event of each chain, by chain. */
export function chainHeads(journal: Journal): Map<string, ChainHead> {
  const rows = journal.all<ChainHead & { chain: string }>("SELECT * FROM mission_chain_heads");
  return new Map(rows.map((head) => [head.chain, head]));
}

export function saveEventRow(journal: Journal, { id, seq, chain, body }: MissionEventRow): void {
  journal.run("INSERT INTO mission_events (id, seq, chain, body) VALUES (?, ?, ?, ?)", id, seq, chain, body);
}

export function findEventRow(journal: Journal, id: string): MissionEventRow | undefined {
  return journal.get("SELECT * FROM mission_events WHERE id = ?", id);
}

export function allEventRows(journal: Journal): MissionEventRow[] {
  return journal.all("SELECT * FROM mission_events ORDER BY chain, seq");
}

/** Returns the event's id. Events are never pruned, so `payload` should hold ids, counts and hashes. */
export function recordEvent(journal: Journal, type: string, payload: JsonObject): string {
  return journal.transaction(() => {
    const last = chainHeads(journal).get("");
    const event = {
      ...payload,
      event_id: newId("A", journal.clock.now()),
      event_type: type,
      at: utcTime(journal.clock.now()),
      seq: (last?.seq ?? 0) + 1,
      prev_event_id: last?.id ?? null,
      prev_hash: last?.hash ?? null,
    };
    const head = { id: event.event_id, seq: event.seq, hash: fingerprint(event) };
    saveEventRow(journal, { ...head, chain: "", body: canonicalJson({ ...event, event_hash: head.hash }) });
    saveChainHead(journal, "", head);
    return head.id;
  });
}

/** Of every chain, oldest first. */
export function latestEvents(journal: Journal, limit: number): JsonObject[] {
  const sql = `SELECT body AS eventJson FROM mission_events WHERE json_valid(body)
    ORDER BY body ->> 'at' DESC, seq DESC LIMIT ?`;
  return journal.column<JsonObject>(sql, limit).reverse();
}
