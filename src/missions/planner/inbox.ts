// Putting a thought aside as a note, an intake or an item parked under a mission, and the one list of them all.

import { clip, excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId, plannerTime, stamp } from "../../store/missions/hai_format.ts";
import { findLease } from "../../store/missions/leases.ts";
import {
  addRecord,
  findRecord,
  type Idea,
  type InboxKind,
  type InboxRow,
  inboxRows,
  latestDistillation,
  type ParkedItem,
  recordAddress,
  saveParkedItem,
} from "../../store/missions/planner.ts";
import { requireId, requireNonBlank, withoutBlanks } from "../given_values.ts";
import { invalidArgs } from "../refusal.ts";
import { readLanes } from "./lanes.ts";

const MAX_TAGS_SHOWN = 20;

/** The texts of an item, each cut to the query's length. Only a note has `tags`. */
type Shown = JsonObject & { text: string; tags?: string[] };
/** `truncated` says whether any of its texts was cut. */
type PlannerInboxItem = Shown & { kind: InboxKind; id: string; at: string; truncated: boolean };

export interface InboxQuery {
  readonly kind?: InboxKind;
  readonly limit?: number;
  readonly offset?: number;
  /** For each text. */
  readonly max_chars?: number;
}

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
  if (!latest) return { text: cut(raw) };
  return { text: cut(raw), decision: cut(latest.decision), next_step: cut(latest.next_step) };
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

export type Note = { created: string; tags: string[]; text: string };

/** Puts a thought in the inbox, and leaves the lanes as they are. */
export function parkNote(journal: Journal, request: { text: string; tags?: readonly string[] }): JsonObject {
  const note: Note = {
    created: plannerTime(journal.clock.now()),
    tags: withoutBlanks(request.tags ?? []).map(masked),
    text: masked(requireNonBlank("text", request.text)),
  };
  const id = `park_${stamp(journal.clock.now())}_${randomHex(8)}`;
  return journal.transaction(() => {
    addRecord(journal, "note", id, note);
    recordEvent(journal, "note_parked", { note_id: id });
    const active_count = readLanes(journal).active.length;
    return { path: recordAddress(journal, "note", id), active_unchanged: true, active_count };
  });
}

/** Keeps a thought as it was said. Nothing ever changes it. */
export function captureIntake(journal: Journal, raw: string): { intake_id: string; actionable: false } {
  requireNonBlank("raw", raw);
  const intake_id = newId("I", journal.clock.now());
  const captured_at = utcTime(journal.clock.now());
  const intake = { intake_id, raw: masked(raw), captured_at, actionable: false };
  journal.transaction(() => {
    addRecord(journal, "intake", intake_id, intake);
    recordEvent(journal, "intake_captured", { intake_id });
  });
  return { intake_id, actionable: false };
}

function oneLine(text: string, name: string): string {
  const line = requireNonBlank(name, text);
  if (!line.includes("\n")) return masked(line);
  throw invalidArgs(`${name} has several lines. Keep one, and put the rest in parklist.`);
}

/** Reduces an intake to one decision and one next step. The rest goes to the inbox. */
export function distillIntake(
  journal: Journal,
  request: { intake_id: string; decision: string; next_step: string; parklist?: readonly string[] },
): JsonObject {
  const { intake_id } = request;
  if (!findRecord(journal, "intake", intake_id)) {
    throw invalidArgs(`there is no intake "${excerpt(intake_id, 80)}". Give an id that hai_intake returned.`);
  }
  const rest = withoutBlanks(request.parklist ?? []);
  const outcome = {
    intake_id,
    decision: oneLine(request.decision, "decision"),
    next_step: oneLine(request.next_step, "next_step"),
    parked_count: rest.length,
  };
  const distill_id = newId("A", journal.clock.now());
  journal.transaction(() => {
    for (const text of rest) parkNote(journal, { text, tags: ["distilled", intake_id] });
    const distilled_at = utcTime(journal.clock.now());
    addRecord(journal, "distillation", distill_id, { ...outcome, distill_id, distilled_at });
    recordEvent(journal, "intake_distilled", { intake_id, distill_id, parked_count: rest.length });
  });
  return outcome;
}

/** The lease must be one of that mission's, but either may have ended. */
export function parkItem(journal: Journal, idea: Idea): { item: ParkedItem; eventId: string } {
  const { mission_id, origin_session_id } = idea;
  const item = {
    idea: requireNonBlank("idea", idea.idea),
    trigger_event: requireNonBlank("trigger_event", idea.trigger_event),
    rationale: requireNonBlank("rationale", idea.rationale),
    mission_id,
    origin_session_id,
    parking_id: newId("P", journal.clock.now()),
    parked_at: utcTime(journal.clock.now()),
    status: "parked",
    actionable: false,
  };
  requireId("mission_id", "M", mission_id);
  requireId("origin_session_id", "S", origin_session_id);
  if (findLease(journal, origin_session_id)?.mission_id !== mission_id) {
    throw invalidArgs(
      `mission ${mission_id} has no lease ${origin_session_id}. Give the ids that your lease came with.`,
    );
  }
  return journal.transaction(() => {
    saveParkedItem(journal, item);
    const eventId = recordEvent(journal, "item_parked", { mission_id, parking_id: item.parking_id });
    return { item, eventId };
  });
}
