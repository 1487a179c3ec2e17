import type { Journal } from "../../store/journal.ts";
import { recordUnfinishedChecks } from "../drift/records.ts";
import { releaseLease } from "../leases/leases.ts";

/** Releases each lease that hail took for a call, once no call that shares it is open, however they ended. */
export function releaseEndedCalls(journal: Journal): void {
  recordUnfinishedChecks(journal);
  const ended = journal.all<{ id: string }>(
    `SELECT id FROM mission_leases WHERE status = 'active' AND body ->> 'thread' IS NOT NULL
     AND id NOT IN (SELECT lease FROM calls WHERE state != 'ended' AND lease IS NOT NULL)`,
  );
  for (const { id } of ended) releaseLease(journal, id);
}
