import * as z from "zod";
import { canonicalJson } from "../../../missions/canonical_json.ts";
import { parseIsoTime } from "../../../missions/planner/iso_time.ts";
import type { Note } from "../../../missions/planner/notes.ts";
import { addRecord, findRecord, type RecordKind } from "../../../missions/planner/planner_records.ts";
import { LANES } from "./lanes.ts";
import { CHANGED, TIME, type Transfer } from "./transfer.ts";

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

interface Arrival {
  readonly name: string;
  readonly kind: RecordKind;
  readonly id: string;
  readonly body: object;
  readonly time: string;
}

/** These records never change in hail. One that has in the old home is named. */
function bring(transfer: Transfer, noun: string, { name, kind, id, body, time }: Arrival): void {
  const { journal } = transfer;
  if (addRecord(journal, kind, id, body, parseIsoTime(time))) transfer.count(noun);
  else if (canonicalJson(findRecord(journal, kind, id)) !== canonicalJson(body)) {
    transfer.home.leaveOut(name, CHANGED);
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

/** A checkpoint that came in without one of its two files gives way once that can be read. */
function makeRoomFor({ journal }: Transfer, id: string, body: Record<string, object>): void {
  const stored = findRecord<Record<string, object>>(journal, "checkpoint", id);
  const changed = Object.entries(stored ?? {}).map((
    [key, part],
  ) => [canonicalJson(part), canonicalJson(body[key])])
    .filter(([before, after]) => before !== after);
  if (changed.length > 0 && changed.every(([before]) => before === "{}")) {
    journal.run("DELETE FROM desk_records WHERE kind = 'checkpoint' AND id = ?", id);
  }
}

function bringCheckpoints(transfer: Transfer): void {
  const { home } = transfer;
  const metas = home.take(/^history\/checkpoints\/([^/]+)\/meta\.json$/, CHECKPOINT_META);
  const snapshots = home.take(/^history\/checkpoints\/([^/]+)\/ACTIVE_CONTEXT\.json$/, LANES);
  const copies = home.takeTexts(/^history\/checkpoints\/([^/]+)\/project\/([^/]+)$/);
  const [metaOf, snapshotOf] = [metas, snapshots].map((files) =>
    new Map(files.map(({ parts, content }) => [parts[0]!, content]))
  );
  // HAI-MCP leaves a checkpoint without meta.json when it refuses one, and recovers from that too.
  for (const id of new Set([...metas, ...snapshots, ...copies].map(({ parts }) => parts[0]!).sort())) {
    const body = { meta: metaOf!.get(id) ?? {}, snapshot_active: snapshotOf!.get(id) ?? {} };
    const time = metas.find(({ parts }) => parts[0] === id)?.content.at ?? timeInName(id);
    makeRoomFor(transfer, id, body);
    bring(transfer, "checkpoint", { name: `history/checkpoints/${id}`, kind: "checkpoint", id, body, time });
  }
  for (const { name, parts, content } of copies) {
    const [id, time] = [parts.join("/"), timeInName(parts[0]!)];
    bring(transfer, "checkpointed file", { name, kind: "copy", id, body: { content }, time });
  }
}

export function bringDesk(transfer: Transfer): void {
  const { home } = transfer;
  for (const { name, parts: [id], content } of home.takeTexts(/^inbox\/([^/]+)\.md$/)) {
    const body = parseNote(content, id!);
    bring(transfer, "inbox note", { name, kind: "note", id: id!, body, time: body.created });
  }
  for (const { name, content: body } of home.takeRecords(/^intake\/([^/]+)\.json$/, "intake_id", INTAKE)) {
    bring(transfer, "intake", { name, kind: "intake", id: body.intake_id, body, time: body.captured_at });
  }
  const distillations = home.takeRecords(/^distillations\/([^/]+)\.json$/, "distill_id", DISTILLATION);
  for (const { name, content: body } of distillations) {
    const { distill_id: id, distilled_at: time } = body;
    bring(transfer, "distillation", { name, kind: "distillation", id, body, time });
  }
  for (const { name, content: body } of home.takeRecords(/^stops\/([^/]+)\.json$/, "stop_id", STOP)) {
    bring(transfer, "stop", { name, kind: "stop", id: body.stop_id, body, time: body.stopped_at });
  }
  bringCheckpoints(transfer);
}
