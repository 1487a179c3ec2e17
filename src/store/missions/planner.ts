// The planner's records: lanes, notes, intakes, checkpoints, the skill log and parked items.
// Each is stored whole, in the form that HAI-MCP gives its file.

import type { Journal } from "../journal.ts";
import { canonicalJson } from "./hai_format.ts";

export type RecordKind =
  | "lanes"
  | "note"
  | "intake"
  | "distillation"
  | "stop"
  | "checkpoint"
  | "copy"
  | "practice";

const NEWEST_FIRST = "ORDER BY ts DESC, seq DESC";

/** Returns false, and changes nothing, if the id is taken. `seconds` is when the record was made. */
export function addRecord(
  journal: Journal,
  kind: RecordKind,
  id: string,
  body: object,
  seconds?: number,
): boolean {
  const row = { kind, id, ts: seconds ?? journal.clock.now(), body: canonicalJson(body) };
  return journal.insert("planner_records", row, "IGNORE").changes > 0;
}

export function replaceRecord(journal: Journal, kind: RecordKind, id: string, body: object): void {
  const row = { kind, id, ts: journal.clock.now(), body: canonicalJson(body) };
  journal.insert("planner_records", row, "REPLACE");
}

export function deleteRecord(journal: Journal, kind: RecordKind, id: string): void {
  journal.run("DELETE FROM planner_records WHERE kind = ? AND id = ?", kind, id);
}

export function findRecord<Body>(journal: Journal, kind: RecordKind, id: string): Body | undefined {
  return journal.value("SELECT body AS bodyJson FROM planner_records WHERE kind = ? AND id = ?", kind, id);
}

export function newestRecord(journal: Journal, kind: RecordKind): { id: string; ts: number } | undefined {
  return journal.get(`SELECT id, ts FROM planner_records WHERE kind = ? ${NEWEST_FIRST} LIMIT 1`, kind);
}

export function countRecords(journal: Journal, kind: RecordKind): number {
  return journal.value("SELECT count(*) FROM planner_records WHERE kind = ?", kind)!;
}

/** Stands where HAI-MCP gives the path of a file. */
export function recordAddress(journal: Journal, kind: RecordKind, id: string): string {
  return `${journal.home}/hail.db#${kind}/${id}`;
}

export type Practice = { skill_id: string; level: number; evidence: string; practiced_at: string };

/** Of one skill or of all, newest first. */
export function readPractice(journal: Journal, skillId?: string): Practice[] {
  const sql = `SELECT body AS bodyJson FROM planner_records
    WHERE kind = 'practice' AND coalesce(body ->> 'skill_id' = ?, 1) ${NEWEST_FIRST}`;
  return journal.column(sql, skillId);
}

/** An idea that came up during a mission. Parking it gives nobody the right to work on it. */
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
  const sql = `SELECT body AS bodyJson FROM mission_parked_items WHERE mission = coalesce(?, mission)
    ORDER BY body ->> 'parked_at', rowid`;
  return journal.column(sql, missionId);
}

export const INBOX_KINDS = ["note", "parked_item", "intake"] as const;
export type InboxKind = typeof INBOX_KINDS[number];

export interface InboxRow {
  readonly kind: InboxKind;
  readonly id: string;
  readonly ts: number;
  readonly body: string;
}

const ITEMS = `(
  SELECT kind, id, ts, seq, body FROM planner_records WHERE kind IN ('note', 'intake')
  UNION ALL
  SELECT 'parked_item', id, unixepoch(body ->> 'parked_at'), rowid, body FROM mission_parked_items
) WHERE kind = coalesce(?, kind)`;

/** A page of notes, parked items and intakes, newest first, and the number of them all. */
export function inboxRows(
  journal: Journal,
  kind: InboxKind | undefined,
  { limit, offset }: { readonly limit: number; readonly offset: number },
): { rows: InboxRow[]; total: number } {
  const rows = journal.all<InboxRow>(
    `SELECT * FROM ${ITEMS} ${NEWEST_FIRST} LIMIT ? OFFSET ?`,
    kind,
    limit,
    offset,
  );
  return { rows, total: journal.value(`SELECT count(*) FROM ${ITEMS}`, kind)! };
}

type Distillation = { readonly decision: string; readonly next_step: string };

export function latestDistillation(journal: Journal, intakeId: string): Distillation | undefined {
  const sql = `SELECT body ->> 'decision' AS decision, body ->> 'next_step' AS next_step FROM planner_records
    WHERE kind = 'distillation' AND body ->> 'intake_id' = ? ${NEWEST_FIRST} LIMIT 1`;
  return journal.get(sql, intakeId);
}
