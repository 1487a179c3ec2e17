// The exact context of a thread's asks, kept in owner-only files for the sessions that the thread may still start.

import { entriesOlderThan, removeIfPresent, replaceFile, statOrNothing } from "../base/files.ts";
import type { ContextRef } from "../store/asks.ts";
import { cutoffForAge } from "../store/clock.ts";
import type { Journal } from "../store/journal.ts";

const KEPT_SECONDS = 7 * 86_400;
const LONG_MESSAGE_UNITS = 8000;

export function isLongMessage(message: string): boolean {
  return message.length > LONG_MESSAGE_UNITS;
}

function folderOf({ home }: Journal, thread = ""): string {
  return `${home}/context/${thread}`;
}

/** To be called for every ask, since the thread's folder expires a week after the last one. */
export function keepContext(
  journal: Journal,
  thread: string,
  texts: readonly (ContextRef & { readonly text: string })[],
): void {
  const folder = folderOf(journal, thread);
  if (texts.length > 0) Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  else if (!statOrNothing(folder)) return;
  for (const { sha256, text } of texts) {
    const path = `${folder}/${sha256}`;
    if (!statOrNothing(path)) replaceFile(path, new TextEncoder().encode(text));
  }
  Deno.utimeSync(folder, journal.clock.now(), journal.clock.now());
}

/** Undefined once it has expired. */
export function keptContext(journal: Journal, thread: string, { sha256 }: ContextRef): string | undefined {
  try {
    return Deno.readTextFileSync(`${folderOf(journal, thread)}/${sha256}`);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Removes the threads' folders whose week is over, and any older than `seconds`. */
export function expireContext(journal: Journal, seconds = Infinity): void {
  const age = Math.min(seconds, journal.clock.now() - cutoffForAge(journal, KEPT_SECONDS));
  for (const { name } of entriesOlderThan(folderOf(journal), age)) {
    try {
      Deno.removeSync(folderOf(journal, name), { recursive: true });
    } catch (error) {
      // Another hail was removing it too.
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }
}

/** Removes the texts whose asks have been pruned from a thread that goes on. */
export function dropUnusedContext(journal: Journal): void {
  // Under the write lock, since an ask's texts are written before its row is committed.
  journal.transaction(() => {
    for (const { name: thread } of entriesOlderThan(folderOf(journal), -Infinity)) {
      const used = journal.all<{ sha256: string }>(
        "SELECT value ->> 'sha256' AS sha256 FROM messages CROSS JOIN calls ON ask = messages.id, json_each(context) WHERE thread = ?",
        thread,
      ).map(({ sha256 }) => sha256);
      const folder = folderOf(journal, thread);
      const lastCall = statOrNothing(folder)?.mtime;
      const unused = entriesOlderThan(folder, -Infinity).filter(({ name }) => !used.includes(name));
      for (const { name } of unused) removeIfPresent(`${folder}/${name}`);
      if (lastCall && unused.length > 0) Deno.utimeSync(folder, lastCall, lastCall);
    }
  });
}
