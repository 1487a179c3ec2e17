// The journal holds only masked text. A result that masking changes waits here, exact, until it is collected.

import { entriesOlderThan, removeIfPresent } from "../../config/files.ts";
import type { Journal } from "../../journal/journal.ts";

const KEPT_SECONDS = 7 * 86_400;
const KEPT_AFTER_A_LOOK_SECONDS = 600;

function folderOf({ home }: Journal): string {
  return `${home}/spool`;
}

export function spoolResult(journal: Journal, task: string, result: string): void {
  Deno.mkdirSync(folderOf(journal), { recursive: true, mode: 0o700 });
  const draft = `${folderOf(journal)}/${task}.tmp`;
  Deno.writeTextFileSync(draft, result, { mode: 0o600 });
  using file = Deno.openSync(draft, { write: true });
  file.syncSync();
  Deno.renameSync(draft, `${folderOf(journal)}/${task}`);
}

export function spooledResult(journal: Journal, task: string): string | undefined {
  try {
    return Deno.readTextFileSync(`${folderOf(journal)}/${task}`);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Leaves the result only for the little while in which its caller may come back for it. */
export function expireSoon(journal: Journal, task: string): void {
  const path = `${folderOf(journal)}/${task}`;
  const written = Date.now() / 1000 - KEPT_SECONDS + KEPT_AFTER_A_LOOK_SECONDS;
  try {
    Deno.utimeSync(path, written, written);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

export function dropSpooledResult(journal: Journal, task: string): void {
  removeIfPresent(`${folderOf(journal)}/${task}`);
}

export function expireSpool(journal: Journal, seconds = KEPT_SECONDS): void {
  for (const { name } of entriesOlderThan(folderOf(journal), Math.min(seconds, KEPT_SECONDS))) {
    dropSpooledResult(journal, name);
  }
}
