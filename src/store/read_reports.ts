// Which of the agents' reports are read.

import type { Journal } from "./journal.ts";

/** Each read report's id, with the revision that was read, or else the time of reading. */
export function readReports(journal: Journal, agent: string): { item: string; ts: number }[] {
  return journal.all("SELECT item, ts FROM inbox_seen WHERE agent = ?", agent);
}

export function markReportRead(journal: Journal, agent: string, item: string, revision?: number): void {
  journal.insert("inbox_seen", { agent, item, ts: revision ?? journal.clock.now() }, "REPLACE");
}
