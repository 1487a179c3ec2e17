import { messageOf } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import { type Actor, HAIL_ITSELF } from "../store/audit.ts";
import { cutoffForAge, renewClockReading } from "../store/clock.ts";
import type { Journal } from "../store/journal.ts";
import { readMeta, writeMeta } from "../store/meta.ts";
import { DAY } from "../store/spending.ts";
import { expireSpool } from "./tasks/spool.ts";
import { dropUnusedContext, expireContext } from "./thread_context.ts";

/** Deletes the rows and files that are older than `days` and have ended. Returns how many messages went. */
export async function pruneJournal(journal: Journal, days: number, by: Actor): Promise<number> {
  const { prune } = await import("../store/prune.ts");
  const { sweepQuestionFiles } = await import("../decisions/question_files.ts");
  return await prune(journal, days, by, () => {
    expireSpool(journal, days * DAY);
    expireContext(journal, days * DAY);
    dropUnusedContext(journal);
    sweepQuestionFiles(journal);
  });
}

/** Before a call: deletes the files whose week is over, and once a day what is older than `retention_days`. */
export async function applyRetention(
  { journal: open, config: { retentionDays }, warn }: Services,
): Promise<void> {
  const journal = open();
  renewClockReading(journal);
  expireSpool(journal);
  expireContext(journal);
  if (retentionDays === undefined) return;
  try {
    const now = journal.clock.now();
    // A prune that is dated in the future was made before the clock was set back.
    if (Math.abs(now - Number(readMeta(journal, "last_prune"))) < DAY) return;
    // After a step forward, the days that have really passed span more by the calendar.
    const days = Math.ceil((now - cutoffForAge(journal, retentionDays * DAY) - 1) / DAY);
    await pruneJournal(journal, days, HAIL_ITSELF);
    writeMeta(journal, "last_prune", String(journal.clock.now()));
  } catch (error) {
    warn(`old messages were not pruned: ${messageOf(error)}`);
  }
}
