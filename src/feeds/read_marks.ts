// Which reports are read. hail-agent gives `inbox_seen` and `inbox_mark:AGENT` the same meaning.

import { type Journal, now } from "../journal/journal.ts";
import type { Delivery, InboxItem, Seen } from "./feed.ts";
import { originalId, spelledId } from "./ids.ts";
import { timeOf } from "./values.ts";

function metaValue(journal: Journal, key: string): string | undefined {
  return journal.get<{ value: string }>("SELECT value FROM meta WHERE key = ?", key)?.value;
}

function setMeta(journal: Journal, key: string, value: string): void {
  journal.run("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)", key, value);
}

function markOf(journal: Journal, agent: string): number | undefined {
  return timeOf(metaValue(journal, `inbox_mark:${agent}`));
}

export function seenOf(journal: Journal, agent: string): Seen {
  const rows = journal.all<{ item: string }>("SELECT item FROM inbox_seen WHERE agent = ?", agent);
  return { ids: new Set(rows.map(({ item }) => spelledId(item))), mark: markOf(journal, agent) };
}

export function isSeen({ id, created = Infinity }: Delivery, { ids, mark = 0 }: Seen): boolean {
  return ids.has(id) || created <= mark;
}

export function markRead(journal: Journal, agent: string, id: string): void {
  journal.run(
    "INSERT OR IGNORE INTO inbox_seen (agent, item, ts) VALUES (?, ?, ?)",
    agent,
    originalId(id),
    now(),
  );
}

/** Must run in a transaction, so that the mark is never lowered. */
export function raiseMark(journal: Journal, agent: string, seconds: number): void {
  if (seconds <= (markOf(journal, agent) ?? 0)) return;
  const time = new Date(Math.round(seconds * 1000)).toISOString().replace(/(\.000)?Z$/, "+00:00");
  setMeta(journal, `inbox_mark:${agent}`, time);
}

/** Notes what the person has just seen of these agents, which is all that the next `clearInbox` may clear. */
export function noteListing(journal: Journal, agents: readonly string[], items: readonly InboxItem[]): void {
  journal.transaction(() => {
    for (const name of agents) {
      const ids = items.filter(({ agent, seen }) => agent === name && !seen).map(({ id }) => id);
      setMeta(journal, `inbox_listed:${name}`, ids.join("\n"));
    }
  });
}

/** The ids in the last listing, which is then forgotten. Undefined if there was none. */
export function takeListing(journal: Journal, agent: string): Set<string> | undefined {
  const listed = metaValue(journal, `inbox_listed:${agent}`);
  journal.run("DELETE FROM meta WHERE key = ?", `inbox_listed:${agent}`);
  return listed === undefined ? undefined : new Set(listed.split("\n"));
}
