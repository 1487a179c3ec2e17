// What was imported from HAI-MCP and has no other table, or must not be imported a second time.

import type { Journal } from "../journal.ts";
import { canonicalJson } from "./hai_format.ts";

export function wasImported(journal: Journal, name: string, body: unknown): boolean {
  return journal.has("SELECT 1 FROM hai_imports WHERE name = ? AND body = ?", name, canonicalJson(body));
}

/** Stores `body` where no tool acts on it. Returns false if an earlier import has. */
export function recordImport(journal: Journal, name: string, body: unknown): boolean {
  return journal.insert("hai_imports", { name, body: canonicalJson(body) }, "IGNORE").changes > 0;
}

/** Runs `work` in one transaction, whose writes a dry run undoes. */
export function importTransaction<T>(journal: Journal, isDryRun: boolean, work: () => T): T {
  return journal.transaction(() => {
    journal.run("SAVEPOINT import");
    const result = work();
    if (isDryRun) journal.run("ROLLBACK TO import");
    return result;
  });
}
