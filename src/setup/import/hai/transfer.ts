import * as z from "zod";
import { parseIsoTime } from "../../../missions/given_values.ts";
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
}
