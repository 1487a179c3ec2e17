// One list of all that was put aside: inbox notes, a mission's parked items, and intakes.

import { clip } from "../../base/text/characters.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import {
  type InboxKind,
  type InboxRow,
  inboxRows,
  latestDistillation,
  type ParkedItem,
} from "../../store/missions/planner.ts";
import type { Note } from "./capture.ts";

const MAX_TAGS_SHOWN = 20;

export type PlannerInboxItem = {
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

type Shown = Omit<PlannerInboxItem, "kind" | "id" | "at" | "truncated">;

function contentOf(journal: Journal, { kind, id, body }: InboxRow, cut: (text: string) => string): Shown {
  if (kind === "note") {
    const { text, tags }: Note = JSON.parse(body);
    return { text: cut(text), tags: tags.slice(0, MAX_TAGS_SHOWN).map((tag) => clip(tag, 100)) };
  }
  if (kind === "parked_item") {
    const { idea, rationale, mission_id }: ParkedItem = JSON.parse(body);
    return { text: cut(idea), rationale: cut(rationale), mission_id };
  }
  const { raw }: { raw: string } = JSON.parse(body);
  const latest = latestDistillation(journal, id);
  return {
    text: cut(raw),
    ...(latest && { decision: cut(latest.decision), next_step: cut(latest.next_step) }),
  };
}

/** A page of items, newest first. */
export function readInbox(
  journal: Journal,
  { kind, limit = 20, offset = 0, max_chars = 1000 }: InboxQuery = {},
): { items: PlannerInboxItem[]; total: number; next_offset: number | null } {
  const { rows, total } = inboxRows(journal, kind, { limit, offset });
  const items = rows.map((row) => {
    let truncated = false;
    const content = contentOf(journal, row, (text) => {
      const shown = clip(text, max_chars);
      truncated ||= shown !== text;
      return shown;
    });
    return { kind: row.kind, id: row.id, at: utcTime(row.ts), ...content, truncated };
  });
  return { items, total, next_offset: offset + items.length < total ? offset + items.length : null };
}
