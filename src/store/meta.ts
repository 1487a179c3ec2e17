// Single values that need no table of their own.

import type { Journal } from "./journal.ts";

export function readMeta(journal: Journal, key: string): string | undefined {
  return journal.value("SELECT value FROM meta WHERE key = ?", key);
}

export function readMetaJson<T>(journal: Journal, key: string): T | undefined {
  return journal.value("SELECT value AS valueJson FROM meta WHERE key = ?", key);
}

export function writeMeta(journal: Journal, key: string, value: string | object): void {
  journal.insert("meta", { key, value }, "REPLACE");
}
