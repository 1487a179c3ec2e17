// HAI-MCP's README says what an entry of the skill log holds, but not under which names.

import * as z from "zod";
import { isObject, type JsonObject, stringAt } from "../../../base/text/json.ts";
import { utcTime } from "../../../base/text/times.ts";
import { parseIsoTime } from "../../../missions/given_values.ts";
import { isSkillId, MAX_LEVEL } from "../../../missions/planner/skill_log.ts";
import { fingerprint } from "../../../store/missions/hai_format.ts";
import { recordImport } from "../../../store/missions/imports.ts";
import { addRecord, type Practice } from "../../../store/missions/planner.ts";
import type { ImportRun } from "./old_home.ts";

const LEVEL = z.int().min(0).max(MAX_LEVEL);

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
function importEntry(
  run: ImportRun,
  skill_id: string,
  entry: unknown,
  seen: Map<string, number>,
): boolean {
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
      home.leaveOut(
        name,
        `hail finds no level or no date in ${unread} of its ${entries.length} entries`,
      );
    }
  }
}
