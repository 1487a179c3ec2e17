// The records around a mission. Each is stored whole, in the form that HAI-MCP gives its file.

import { zonedTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import { canonicalJson } from "../canonical_json.ts";

export type RecordKind =
  | "lanes"
  | "note"
  | "intake"
  | "distillation"
  | "stop"
  | "checkpoint"
  | "copy"
  | "practice";

/** Returns false, and changes nothing, if the id is taken. `seconds` is when the record was made. */
export function addRecord(
  journal: Journal,
  kind: RecordKind,
  id: string,
  body: object,
  seconds = journal.clock.now(),
): boolean {
  return journal.run(
    "INSERT OR IGNORE INTO desk_records (kind, id, ts, body) VALUES (?, ?, ?, ?)",
    ...[kind, id, seconds, canonicalJson(body)],
  ).changes > 0;
}

export function replaceRecord(journal: Journal, kind: RecordKind, id: string, body: object): void {
  journal.run(
    "INSERT OR REPLACE INTO desk_records (kind, id, ts, body) VALUES (?, ?, ?, ?)",
    ...[kind, id, journal.clock.now(), canonicalJson(body)],
  );
}

export function findRecord<Body>(journal: Journal, kind: RecordKind, id: string): Body | undefined {
  const row = journal.get<{ body: string }>(
    "SELECT body FROM desk_records WHERE kind = ? AND id = ?",
    kind,
    id,
  );
  return row && JSON.parse(row.body);
}

export function newestRecordId(journal: Journal, kind: RecordKind): string | undefined {
  return journal.get<{ id: string }>(
    "SELECT id FROM desk_records WHERE kind = ? ORDER BY ts DESC, seq DESC LIMIT 1",
    kind,
  )?.id;
}

export function countRecords(journal: Journal, kind: RecordKind): number {
  return journal.get<{ n: number }>("SELECT count(*) AS n FROM desk_records WHERE kind = ?", kind)!.n;
}

/** Stands where HAI-MCP gives the path of a file. */
export function recordAddress(journal: Journal, kind: RecordKind, id: string): string {
  return `${journal.home}/hail.db#${kind}/${id}`;
}

/** The time as lanes, notes and checkpoints give it: `2026-11-02T15:05:00+0100`. */
export function deskTime(seconds: number): string {
  return zonedTime(seconds).replace(/:(\d\d)$/, "$1");
}
