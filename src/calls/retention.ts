import { DAY_SECONDS } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import { HAIL_ITSELF } from "../store/audit.ts";
import { cutoffForAge, renewClockReading } from "../store/clock.ts";
import { readMeta, writeMeta } from "../store/meta.ts";

/** Before a call: deletes, once a day, what is older than `retention_days`. */
export async function applyRetention(services: Services): Promise<void> {
  const { config: { retentionDays }, warn } = services;
  const journal = services.journal();
  renewClockReading(journal);
  if (retentionDays === undefined) return;
  try {
    const now = journal.clock.now();
    // A prune that is dated in the future was made before the clock was set back.
    if (Math.abs(now - Number(readMeta(journal, "last_prune"))) < DAY_SECONDS) return;
    // After a step forward, the days that have really passed span more by the calendar.
    const days = Math.ceil((now - cutoffForAge(journal, retentionDays * DAY_SECONDS) - 1) / DAY_SECONDS);
    await (await import("../store/prune.ts")).prune(journal, days, HAIL_ITSELF);
    writeMeta(journal, "last_prune", String(journal.clock.now()));
  } catch (error) {
    warn(`old messages were not pruned: ${messageOf(error)}`);
  }
}
