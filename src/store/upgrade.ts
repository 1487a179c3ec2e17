import { messageOf } from "../base/errors.ts";
import { UnfitJournal } from "./faults.ts";
import { FORMAT_9 } from "./format_9.ts";
import { FORMAT_10 } from "./format_10.ts";
import { FORMAT_7, FORMAT_8, type OldJournal, type Step } from "./schema.ts";
import { checkNoOldWork, withoutOldHail } from "./upgrade_readiness.ts";

/** Each `user_version` that a journal may have, with the steps that lead to it from the one before. */
export const FORMATS: ReadonlyMap<number, readonly Step[]> = new Map([
  [0, []],
  [7, FORMAT_7],
  [8, FORMAT_8],
  [9, FORMAT_9],
  [10, FORMAT_10],
]);
export const FORMAT = 10;

/** Throws for a journal that this hail cannot upgrade. */
export function formatOf(journal: OldJournal): number {
  const format = journal.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
  if (FORMATS.has(format)) return format;
  throw new UnfitJournal(
    format > FORMAT
      ? `${journal.path} was written by a newer hail (format ${format}). Upgrade hail.`
      : `${journal.path} has format ${format}, which no release wrote. Open it once with hail 0.8, or move it away.`,
  );
}

function runSteps(journal: OldJournal): void {
  // Read again under the lock, since another hail may have been first.
  const from = formatOf(journal);
  if (from === FORMAT) return;
  if (from > 0) checkNoOldWork(journal, from);
  const steps = [...FORMATS].flatMap(([format, steps]) => format > from ? steps : []);
  for (const { name, sql, carryFiles } of steps) {
    try {
      journal.execute(sql);
      carryFiles?.(journal, from);
    } catch (cause) {
      if (!(cause instanceof UnfitJournal)) throw cause;
      throw new UnfitJournal(
        `${messageOf(cause)} The upgrade stopped at its step "${name}", and changed nothing.`,
        { cause },
      );
    }
  }
  const dangling = journal.get<{ table: string; parent: string }>("PRAGMA foreign_key_check");
  if (dangling) {
    throw new UnfitJournal(
      `${journal.path} was not upgraded, since a row of ${dangling.table} would have none in ${dangling.parent}. It is unchanged. Please report this.`,
    );
  }
  journal.execute(`PRAGMA user_version = ${FORMAT}`);
}

/**
 * Brings the journal from `format` to the current one in one transaction, so a kill leaves the old one whole. True if
 * an earlier hail's daemon was ended for it.
 */
export function upgrade(journal: OldJournal, format: number): boolean {
  const run = (): void => {
    // Rebuilding a table drops it first, which must not delete the rows that refer to it.
    journal.execute("PRAGMA foreign_keys = OFF");
    journal.transaction(() => runSteps(journal));
    journal.execute("PRAGMA foreign_keys = ON");
  };
  if (format > 0) return withoutOldHail(journal, format, () => formatOf(journal) !== FORMAT, run);
  run();
  return false;
}
