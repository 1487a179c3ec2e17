// A question waits undelivered, with its clock stopped, until the page is looked at or an alert leads to it.

import { endDelivery, openDeliveries, pageAddress } from "./deliveries.ts";
import type { Journal } from "./journal.ts";
import { recordCaughtUp, recordListenerDown, recordLoss } from "./listener_health.ts";

const PAGE_IS_OFF = "the phone page is off, or no device is paired any more. See: hail pair";

/**
 * To be called whenever a visible page has been sent the open questions, or a push service has accepted an alert of
 * one. `shown` gives their ids, which leaves out one that was asked in the meantime.
 */
export function recordPageOpen(journal: Journal, shown?: readonly string[]): void {
  for (const delivery of openDeliveries(journal, "page")) {
    if (delivery.state !== "queued" || shown?.includes(delivery.question) === false) continue;
    endDelivery(journal, delivery, "sent");
  }
}

/** What one page says of the questions that it shows. */
export interface PageReport {
  /** Made up by the page when it is loaded. */
  readonly page: string;
  /** Counts the page's reports, which may arrive in any order. */
  readonly turn: number;
  readonly shown: readonly string[];
  /** The questions for which the page has no answer and expects none, since their time is up or the page is hidden. */
  readonly unanswered: readonly string[];
}

/** A tap may be stuck on a phone's link. So the silence of a page that showed a question counts only once the page reports it. */
export function recordPageReport(journal: Journal, { page, turn, shown, unanswered }: PageReport): void {
  const sql = `UPDATE deliveries SET pages = json_patch(pages, :report) WHERE question = :question
    AND transport = 'page' AND NOT EXISTS (SELECT 1 FROM json_each(pages) WHERE key = :page AND value ->> 'turn' > :turn)`;
  journal.transaction(() => {
    for (const question of shown) {
      const report = { [page]: { turn, mayAnswer: !unanswered.includes(question) } };
      journal.run(sql, { report, question, page, turn });
    }
    recordPageOpen(journal, shown);
  });
}

/** For the daemon's every tick: records whether the page could take an answer. `problem` is why it is not served. */
export function tickPageDeliveries(journal: Journal, problem?: string): void {
  const open = openDeliveries(journal, "page");
  if (open.length === 0) return;
  if (pageAddress(journal) !== undefined) {
    const questions = open.map(({ question }) => question);
    if (problem === undefined) recordCaughtUp(journal, "page", questions, journal.clock.uptime());
    return recordListenerDown(journal, "page", problem);
  }
  recordLoss(journal, "page", PAGE_IS_OFF);
  for (const delivery of open) {
    if (delivery.state === "queued") endDelivery(journal, delivery, "failed", PAGE_IS_OFF);
  }
}
