// Which reports are read. hail-agent gives `inbox_seen` and `inbox_mark:AGENT` the same meaning, but
// does not read `ts`, which for a file is the revision that was read.

import type { Journal } from "../store/journal.ts";
import { readMeta, writeMeta } from "../store/meta.ts";
import type { Delivery, Seen } from "./feed.ts";
import { originalId, spelledId } from "./ids.ts";
import { timeOf } from "./values.ts";

function markOf(journal: Journal, agent: string): number | undefined {
  return timeOf(readMeta(journal, `inbox_mark:${agent}`));
}

export function seenOf(journal: Journal, agent: string): Seen {
  const rows = journal.all<{ item: string; ts: number }>(
    "SELECT item, ts FROM inbox_seen WHERE agent = ?",
    agent,
  );
  return { ids: new Map(rows.map(({ item, ts }) => [spelledId(item), ts])), mark: markOf(journal, agent) };
}

export function isSeen({ id, created = Infinity, revision = 0 }: Delivery, { ids, mark = 0 }: Seen): boolean {
  return revision <= (ids.get(id) ?? -1) || created <= mark;
}

export function markRead(journal: Journal, agent: string, id: string, revision = journal.clock.now()): void {
  journal.run(
    "INSERT OR REPLACE INTO inbox_seen (agent, item, ts) VALUES (?, ?, ?)",
    agent,
    originalId(id),
    revision,
  );
}

/** Must run in a transaction, so that the mark is never lowered. */
export function raiseMark(journal: Journal, agent: string, seconds: number): void {
  if (seconds <= (markOf(journal, agent) ?? 0)) return;
  const time = new Date(Math.round(seconds * 1000)).toISOString().replace(/(\.000)?Z$/, "+00:00");
  writeMeta(journal, `inbox_mark:${agent}`, time);
}
