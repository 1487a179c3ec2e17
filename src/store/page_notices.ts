// A notice is delivered to the page once it is in the journal. It waits there, with its files, until the person has seen it.

import type { Journal } from "./journal.ts";

/** How long the page keeps a notice that has gone another way too, for a person who reads it there. */
const SPARE_COPY_SECONDS = 7 * 86_400;

/** In the notice's transaction. It does not end the notice, whose sender still waits for any messenger. */
export function putOnPage(journal: Journal, id: string, isOnlyWay: boolean): void {
  const until = isOnlyWay ? Number.MAX_SAFE_INTEGER : journal.clock.now() + SPARE_COPY_SECONDS;
  journal.run("UPDATE decisions SET on_page_until = ? WHERE id = ?", until, id);
  journal.run("UPDATE deliveries SET state = 'sent' WHERE question = ? AND transport = 'page'", id);
}

export function isOnPage(journal: Journal, id: string): boolean {
  return journal.has("SELECT 1 FROM decisions WHERE id = ? AND on_page_until > ?", id, journal.clock.now());
}

/** The ids of the notices that the person has yet to see, newest first, but for those of one thread. */
export function noticesOnPage(journal: Journal, exceptThread: string): string[] {
  const sql = `SELECT id FROM decisions INDEXED BY notices_on_page WHERE on_page_until > ? AND thread != ?
    ORDER BY created DESC`;
  return journal.column(sql, journal.clock.now(), exceptThread);
}

export function takeOffPage(journal: Journal, id: string): void {
  journal.run("UPDATE decisions SET on_page_until = NULL WHERE id = ? AND on_page_until IS NOT NULL", id);
}
