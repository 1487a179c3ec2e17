import * as z from "zod";
import { excerpt } from "../../../base/text/characters.ts";
import { isObject, type JsonObject, stringAt } from "../../../base/text/json.ts";
import { utcTime } from "../../../base/text/times.ts";
import { parseIsoTime } from "../../../missions/given_values.ts";
import type { Note } from "../../../missions/planner/inbox.ts";
import { MAX_LANES, readLanes, writeLanes } from "../../../missions/planner/lanes.ts";
import { isSkillId, MAX_LEVEL } from "../../../missions/planner/skill_log.ts";
import { canonicalJson, fingerprint } from "../../../store/missions/hai_format.ts";
import { recordImport, wasImported } from "../../../store/missions/imports.ts";
import {
  addRecord,
  deleteRecord,
  findRecord,
  listParkedItems,
  type Practice,
  type RecordKind,
  saveParkedItem,
} from "../../../store/missions/planner.ts";
import { CHANGED, type ImportRun, TIME } from "./old_home.ts";

const NOTE = /^# .*\n\n- created: (.*)\n- tags: (.*)\n\n([^]*)$/;

const INTAKE = z.looseObject({ intake_id: z.string(), raw: z.string(), captured_at: TIME });
const DISTILLATION = z.looseObject({
  distill_id: z.string(),
  intake_id: z.string(),
  decision: z.string(),
  next_step: z.string(),
  distilled_at: TIME,
});
const STOP = z.looseObject({ stop_id: z.string(), stopped_at: TIME });
const CHECKPOINT_META = z.looseObject({ at: TIME, note: z.string().optional() });

interface PlannerFile {
  readonly name: string;
  readonly kind: RecordKind;
  readonly id: string;
  readonly body: object;
  readonly time: string;
}

/** These records never change in hail. One that has in the old home is named. */
function importRecord(run: ImportRun, noun: string, { name, kind, id, body, time }: PlannerFile): void {
  const { journal } = run;
  if (addRecord(journal, kind, id, body, parseIsoTime(time))) run.count(noun);
  else if (canonicalJson(findRecord(journal, kind, id)) !== canonicalJson(body)) {
    run.home.leaveOut(name, CHANGED);
  }
}

/** `20261102T150500`, wherever it stands in `name`, as an ISO time. */
function timeInName(name: string): string {
  return /\d{8}T\d{6}/.exec(name)?.[0].replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:") ?? "";
}

/** A note that was written by hand has no heading, and is all text. */
function parseNote(markdown: string, id: string): Note {
  const whole = markdown.replaceAll("\r\n", "\n");
  const [, created = timeInName(id), tags = "(none)", text = whole] = NOTE.exec(whole) ?? [];
  const listed = tags === "(none)" ? [] : tags.split(", ");
  return { created, tags: listed.map((tag) => tag.trim()).filter(Boolean), text: text.trimEnd() };
}

/** A checkpoint that was imported without one of its two files is imported again once that file can be read. */
function dropIncompleteCheckpoint({ journal }: ImportRun, id: string, body: Record<string, object>): void {
  const stored = findRecord<Record<string, object>>(journal, "checkpoint", id);
  const changed = Object.entries(stored ?? {})
    .filter(([key, part]) => canonicalJson(part) !== canonicalJson(body[key]));
  if (changed.length > 0 && changed.every(([, part]) => canonicalJson(part) === "{}")) {
    deleteRecord(journal, "checkpoint", id);
  }
}

function importCheckpoints(run: ImportRun): void {
  const { home } = run;
  const metas = home.take(/^history\/checkpoints\/([^/]+)\/meta\.json$/, CHECKPOINT_META);
  const snapshots = home.take(/^history\/checkpoints\/([^/]+)\/ACTIVE_CONTEXT\.json$/, LANES);
  const copies = home.takeTexts(/^history\/checkpoints\/([^/]+)\/project\/([^/]+)$/);
  const metaOf = new Map(metas.map(({ parts, content }) => [parts[0], content]));
  const snapshotOf = new Map(snapshots.map(({ parts, content }) => [parts[0], content]));
  // HAI-MCP leaves a checkpoint without meta.json when it refuses one, and recovers from that too.
  for (const id of new Set([...metas, ...snapshots, ...copies].map(({ parts }) => parts[0]!).sort())) {
    const body = { meta: metaOf.get(id) ?? {}, snapshot_active: snapshotOf.get(id) ?? {} };
    const time = metaOf.get(id)?.at ?? timeInName(id);
    dropIncompleteCheckpoint(run, id, body);
    const name = `history/checkpoints/${id}`;
    importRecord(run, "checkpoint", { name, kind: "checkpoint", id, body, time });
  }
  for (const { name, parts, content } of copies) {
    const [id, time] = [parts.join("/"), timeInName(parts[0]!)];
    importRecord(run, "checkpointed file", { name, kind: "copy", id, body: { content }, time });
  }
}

export function importPlanner(run: ImportRun): void {
  const { home } = run;
  for (const { name, parts: [id], content } of home.takeTexts(/^inbox\/([^/]+)\.md$/)) {
    const body = parseNote(content, id!);
    importRecord(run, "inbox note", { name, kind: "note", id: id!, body, time: body.created });
  }
  for (const { name, content: body } of home.takeRecords(/^intake\/([^/]+)\.json$/, "intake_id", INTAKE)) {
    importRecord(run, "intake", { name, kind: "intake", id: body.intake_id, body, time: body.captured_at });
  }
  const distillations = home.takeRecords(/^distillations\/([^/]+)\.json$/, "distill_id", DISTILLATION);
  for (const { name, content: body } of distillations) {
    const { distill_id: id, distilled_at: time } = body;
    importRecord(run, "distillation", { name, kind: "distillation", id, body, time });
  }
  for (const { name, content: body } of home.takeRecords(/^stops\/([^/]+)\.json$/, "stop_id", STOP)) {
    importRecord(run, "stop", { name, kind: "stop", id: body.stop_id, body, time: body.stopped_at });
  }
  importCheckpoints(run);
}

const LANES = z.looseObject({
  focus_id: z.string().nullable(),
  active: z.array(z.looseObject({
    id: z.string(),
    label: z.string().optional(),
    activated_at: z.string().optional(),
    project_path: z.string().optional(),
  })),
});

/** Each lane is imported once, so one that was dropped in hail stays dropped. */
export function importLanes(run: ImportRun): void {
  const { home, journal } = run;
  const [file] = home.take(/^ACTIVE_CONTEXT\.json$/, LANES);
  if (!file) return;
  const { name, content } = file;
  const before = readLanes(journal);
  const active = [...before.active];
  const withoutRoom: string[] = [];
  for (const lane of content.active) {
    const mark = [`${name}#lane`, { id: lane.id, activated_at: lane.activated_at }] as const;
    const isOpen = active.some(({ id }) => id === lane.id);
    if (wasImported(journal, ...mark)) continue;
    if (!isOpen && active.length >= MAX_LANES) withoutRoom.push(`"${excerpt(lane.id, 60)}"`);
    else {
      recordImport(journal, ...mark);
      run.count("lane", !isOpen);
      if (!isOpen) active.push(lane);
    }
  }
  recordImport(journal, name, content);
  if (withoutRoom.length > 0) {
    const lanes = withoutRoom.join(" or ");
    home.leaveOut(name, `there is no room for the lane ${lanes} until you drop one in hail`);
  }
  if (active.length === before.active.length) return;
  const theirFocus = active.find(({ id }) => id === content.focus_id)?.id ?? null;
  writeLanes(journal, { focus_id: before.focus_id ?? theirFocus, active });
}

const PARKED_ITEM = z.looseObject({
  parking_id: z.string(),
  mission_id: z.string(),
  origin_session_id: z.string(),
  idea: z.string(),
  trigger_event: z.string(),
  rationale: z.string(),
  parked_at: TIME,
  status: z.string(),
  actionable: z.boolean(),
});

export function importParkedItems(run: ImportRun): void {
  const { home, journal } = run;
  const known = new Map(listParkedItems(journal).map((item) => [item.parking_id, canonicalJson(item)]));
  for (const { name, content } of home.takeRecords(/^parking\/([^/]+)\.json$/, "parking_id", PARKED_ITEM)) {
    const stored = known.get(content.parking_id);
    if (stored === undefined) {
      saveParkedItem(journal, content);
      run.count("parked item");
    } else if (stored !== canonicalJson(content)) home.leaveOut(name, CHANGED);
  }
}

const LEVEL = z.int().min(0).max(MAX_LEVEL);

/** HAI-MCP's README says what an entry of the skill log holds, but not under which names. */
function entriesIn(file: unknown): readonly unknown[] | undefined {
  if (!isObject(file)) return Array.isArray(file) ? file : undefined;
  return [file.entries, file.history, ...Object.values(file)].find(Array.isArray);
}

/** A name that speaks of practice wins over any other that holds a time. */
function timeOf(entry: JsonObject): number | undefined {
  const keys = Object.keys(entry);
  return [...keys.filter((key) => /practi|^date$/.test(key)), ...keys]
    .map((key) => parseIsoTime(stringAt(entry, key) ?? "")).find((seconds) => seconds !== undefined);
}

/** Returns false if the entry has no level or no date. `seen` tells equal entries of one file apart. */
function importEntry(run: ImportRun, skill_id: string, entry: unknown, seen: Map<string, number>): boolean {
  if (!isObject(entry)) return false;
  const [level, seconds] = [LEVEL.safeParse(entry.level).data, timeOf(entry)];
  if (level === undefined || seconds === undefined) return false;
  const evidence = stringAt(entry, "evidence") ?? "";
  const practice: Practice = { skill_id, level, evidence, practiced_at: utcTime(seconds) };
  const hash = fingerprint(entry);
  seen.set(hash, (seen.get(hash) ?? 0) + 1);
  const id = `${skill_id}/${hash}/${seen.get(hash)}`;
  run.count("skill log record", addRecord(run.journal, "practice", id, practice, seconds));
  return true;
}

export function importSkills(run: ImportRun): void {
  const { home, journal } = run;
  for (const { name, parts: [id], content } of home.take(/^skills\/([^/]+)\.json$/, z.unknown())) {
    const entries = entriesIn(content);
    if (!isSkillId(id!) || !entries) {
      home.leaveOut(name, entries ? "its name is not a skill id" : "it has no list of entries");
      continue;
    }
    recordImport(journal, name, content);
    const seen = new Map<string, number>();
    const unread = entries.toReversed().filter((entry) => !importEntry(run, id!, entry, seen)).length;
    if (unread > 0) {
      home.leaveOut(name, `hail finds no level or no date in ${unread} of its ${entries.length} entries`);
    }
  }
}
