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

/** Returns false, and changes nothing, if the id is taken. `seconds` is when the record was made. */
export function addRecord(
  journal: Journal,
  kind: RecordKind,
  id: string,
  body: object,
  seconds = journal.clock.now(),
): boolean {
  return journal.run(
    "INSERT OR IGNORE INTO planner_records (kind, id, ts, body) VALUES (?, ?, ?, ?)",
    kind,
    id,
    seconds,
    canonicalJson(body),
  ).changes > 0;
}

export function replaceRecord(journal: Journal, kind: RecordKind, id: string, body: object): void {
  journal.run(
    "INSERT OR REPLACE INTO planner_records (kind, id, ts, body) VALUES (?, ?, ?, ?)",
    kind,
    id,
    journal.clock.now(),
    canonicalJson(body),
  );
}

export function deleteRecord(journal: Journal, kind: RecordKind, id: string): void {
  journal.run("DELETE FROM planner_records WHERE kind = ? AND id = ?", kind, id);
}

export function findRecord<Body>(journal: Journal, kind: RecordKind, id: string): Body | undefined {
  const row = journal.get<{ body: string }>(
    "SELECT body FROM planner_records WHERE kind = ? AND id = ?",
    kind,
    id,
  );
  return row && JSON.parse(row.body);
}

export function newestRecord(journal: Journal, kind: RecordKind): { id: string; ts: number } | undefined {
  return journal.get(
    "SELECT id, ts FROM planner_records WHERE kind = ? ORDER BY ts DESC, seq DESC LIMIT 1",
    kind,
  );
}

export function countRecords(journal: Journal, kind: RecordKind): number {
  return journal.get<{ n: number }>("SELECT count(*) AS n FROM planner_records WHERE kind = ?", kind)!.n;
}

/** Stands where HAI-MCP gives the path of a file. */
export function recordAddress(journal: Journal, kind: RecordKind, id: string): string {
  return `${journal.home}/hail.db#${kind}/${id}`;
}

export type Practice = { skill_id: string; level: number; evidence: string; practiced_at: string };

/** Of one skill or of all, newest first. */
export function readPractice(journal: Journal, skillId?: string): Practice[] {
  return journal.all<{ body: string }>(
    `SELECT body FROM planner_records WHERE kind = 'practice' AND coalesce(body ->> 'skill_id' = ?, 1)
     ORDER BY ts DESC, seq DESC`,
    skillId ?? null,
  ).map(({ body }) => JSON.parse(body));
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
  return journal.all<{ body: string }>(
    "SELECT body FROM mission_parked_items WHERE mission = coalesce(?, mission) ORDER BY body ->> 'parked_at', rowid",
    missionId ?? null,
  ).map(({ body }) => JSON.parse(body));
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
  const page = `SELECT * FROM ${ITEMS} ORDER BY ts DESC, seq DESC LIMIT ? OFFSET ?`;
  const rows = journal.all<InboxRow>(page, kind ?? null, limit, offset);
  return { rows, ...journal.get<{ total: number }>(`SELECT count(*) AS total FROM ${ITEMS}`, kind ?? null)! };
}

export function latestDistillation(
  journal: Journal,
  intakeId: string,
): { decision: string; next_step: string } | undefined {
  return journal.get(
    `SELECT body ->> 'decision' AS decision, body ->> 'next_step' AS next_step FROM planner_records
     WHERE kind = 'distillation' AND body ->> 'intake_id' = ? ORDER BY ts DESC, seq DESC LIMIT 1`,
    intakeId,
  );
}
