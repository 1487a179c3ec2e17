// Single values that need no table of their own.

import type { Journal } from "./journal.ts";

export function readMeta(journal: Journal, key: string): string | undefined {
  return journal.get<{ value: string }>("SELECT value FROM meta WHERE key = ?", key)?.value;
}

export function writeMeta(journal: Journal, key: string, value: string): void {
  journal.run("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)", key, value);
}
