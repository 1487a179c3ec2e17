import { messageOf } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import { HAIL_ITSELF } from "../store/audit.ts";
import { cutoffForAge, renewClockReading } from "../store/clock.ts";
import { DAY } from "../store/spending.ts";
import { expireSpool } from "./tasks/spool.ts";
import { expireContext } from "./thread_context.ts";

/** The housekeeping before a call: outcomes for abandoned asks, and `retention_days` once a day. */
export async function tidyJournal({ journal, config: { retentionDays }, warn }: Services): Promise<void> {
  renewClockReading(journal());
  expireSpool(journal());
  expireContext(journal());
  if (retentionDays === undefined) return;
  try {
    const last = journal().get<{ value: string }>("SELECT value FROM meta WHERE key = 'last_prune'");
    // One that is dated in the future was made before the clock was set back.
    if (Math.abs(journal().clock.now() - Number(last?.value)) < DAY) return;
    const { prune } = await import("./prune.ts");
    // After a step forward, the days that have really passed span more by the calendar.
    const days = Math.ceil((journal().clock.now() - cutoffForAge(journal(), retentionDays * DAY) - 1) / DAY);
    await prune(journal(), days, HAIL_ITSELF);
    journal().run(
      "INSERT OR REPLACE INTO meta (key, value) VALUES ('last_prune', ?)",
      String(journal().clock.now()),
    );
  } catch (error) {
    warn(`old messages were not pruned: ${messageOf(error)}`);
  }
}
