// One list of all that was put aside: inbox notes, a mission's parked items, and intakes.

import { clip } from "../../base/text/characters.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import type { ParkedItem } from "../leases/parked_items.ts";
import type { Note } from "./notes.ts";

export const INBOX_KINDS = ["note", "parked_item", "intake"] as const;
export type InboxKind = typeof INBOX_KINDS[number];

const MAX_TAGS_SHOWN = 20;

export type InboxItem = {
  kind: InboxKind;
  id: string;
  at: string;
  text: string;
  /** Whether anything of it was cut. */
  truncated: boolean;
  /** Of a note. */
  tags?: string[];
  /** Of a parked item. */
  mission_id?: string;
  rationale?: string;
  /** Of an intake, from its latest distillation. */
  decision?: string;
  next_step?: string;
};

export interface InboxQuery {
  readonly kind?: InboxKind;
  readonly limit?: number;
  readonly offset?: number;
  /** For each text. */
  readonly max_chars?: number;
}

interface Row {
  readonly kind: InboxKind;
  readonly id: string;
  readonly ts: number;
  readonly body: string;
}

const ITEMS = `(
  SELECT kind, id, ts, seq, body FROM desk_records WHERE kind IN ('note', 'intake')
  UNION ALL
  SELECT 'parked_item', id, unixepoch(body ->> 'parked_at'), rowid, body FROM mission_parked_items
) WHERE kind = coalesce(?, kind)`;

type Shown = Omit<InboxItem, "kind" | "id" | "at" | "truncated">;

function contentOf(journal: Journal, { kind, id, body }: Row, cut: (text: string) => string): Shown {
  if (kind === "note") {
    const { text, tags }: Note = JSON.parse(body);
    return { text: cut(text), tags: tags.slice(0, MAX_TAGS_SHOWN).map((tag) => clip(tag, 100)) };
  }
  if (kind === "parked_item") {
    const { idea, rationale, mission_id }: ParkedItem = JSON.parse(body);
    return { text: cut(idea), rationale: cut(rationale), mission_id };
  }
  const { raw }: { raw: string } = JSON.parse(body);
  const latest = journal.get<{ decision: string; next_step: string }>(
    `SELECT body ->> 'decision' AS decision, body ->> 'next_step' AS next_step FROM desk_records
     WHERE kind = 'distillation' AND body ->> 'intake_id' = ? ORDER BY ts DESC, seq DESC LIMIT 1`,
    id,
  );
  return {
    text: cut(raw),
    ...(latest && { decision: cut(latest.decision), next_step: cut(latest.next_step) }),
  };
}

/** A page of items, newest first. */
export function readInbox(
  journal: Journal,
  { kind, limit = 20, offset = 0, max_chars = 1000 }: InboxQuery = {},
): { items: InboxItem[]; total: number; next_offset: number | null } {
  const rows = journal.all<Row>(
    `SELECT * FROM ${ITEMS} ORDER BY ts DESC, seq DESC LIMIT ? OFFSET ?`,
    ...[kind ?? null, limit, offset],
  );
  const items = rows.map((row) => {
    let truncated = false;
    const content = contentOf(journal, row, (text) => {
      const shown = clip(text, max_chars);
      truncated ||= shown !== text;
      return shown;
    });
    return { kind: row.kind, id: row.id, at: utcTime(row.ts), ...content, truncated };
  });
  const { total } = journal.get<{ total: number }>(`SELECT count(*) AS total FROM ${ITEMS}`, kind ?? null)!;
  return { items, total, next_offset: offset + items.length < total ? offset + items.length : null };
}
