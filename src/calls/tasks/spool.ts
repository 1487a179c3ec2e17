// The journal holds only masked text. A result that masking changes waits here, exact, until it is collected.

import { entriesOlderThan, removeIfPresent, replaceFile } from "../../base/files.ts";
import { cutoffForAge } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";

const KEPT_SECONDS = 7 * 86_400;
const KEPT_AFTER_DELIVERY_SECONDS = 600;

function folderOf({ home }: Journal): string {
  return `${home}/spool`;
}

function pathOf(journal: Journal, task: string): string {
  return `${folderOf(journal)}/${task}`;
}

export function spoolResult(journal: Journal, task: string, result: string): void {
  Deno.mkdirSync(folderOf(journal), { recursive: true, mode: 0o700 });
  replaceFile(pathOf(journal, task), new TextEncoder().encode(result));
}

export function spooledResult(journal: Journal, task: string): string | undefined {
  try {
    return Deno.readTextFileSync(pathOf(journal, task));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Leaves the result only for the little while in which its caller may come back for it. */
export function expireSoon(journal: Journal, task: string): void {
  const written = cutoffForAge(journal, KEPT_SECONDS) + KEPT_AFTER_DELIVERY_SECONDS;
  try {
    Deno.utimeSync(pathOf(journal, task), written, written);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

/** Removes the results whose week is over, and any older than `seconds`. */
export function expireSpool(journal: Journal, seconds = Infinity): void {
  const age = Math.min(seconds, journal.clock.now() - cutoffForAge(journal, KEPT_SECONDS));
  for (const { name } of entriesOlderThan(folderOf(journal), age)) {
    removeIfPresent(pathOf(journal, name));
  }
}
