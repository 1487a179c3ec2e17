import * as z from "zod";
import { canonicalJson } from "../../../missions/canonical_json.ts";
import { parseIsoTime } from "../../../missions/planner/iso_time.ts";
import type { Journal } from "../../../store/journal.ts";
import type { OldHome } from "./old_home.ts";

export const TIME = z.string().refine((text) => parseIsoTime(text) !== undefined, "not a time");

export const CHANGED = "it has changed since it was imported, and hail keeps the first version";

/** One import in progress, inside its transaction. */
export class Transfer {
  /** How many records of each kind were new or had changed. */
  readonly counts = new Map<string, number>();

  constructor(readonly home: OldHome, readonly journal: Journal) {}

  count(noun: string, isNew = true): void {
    if (isNew) this.counts.set(noun, (this.counts.get(noun) ?? 0) + 1);
  }

  hasKept(name: string, body: unknown): boolean {
    const sql = "SELECT 1 FROM hai_imports WHERE name = ? AND body = ?";
    return this.journal.get(sql, name, canonicalJson(body)) !== undefined;
  }

  /** Stores `body` where no tool acts on it. Returns false if an earlier import has. */
  keep(name: string, body: unknown): boolean {
    const sql = "INSERT OR IGNORE INTO hai_imports (name, body) VALUES (?, ?)";
    return this.journal.run(sql, name, canonicalJson(body)).changes > 0;
  }
}
