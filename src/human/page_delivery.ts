// The page cannot ring. So a question waits undelivered, with its clock stopped, until the page is looked at or an
// alert leads to it.

import type { Journal } from "../journal/journal.ts";
import { endDelivery, openDeliveries } from "./deliveries.ts";
import { noteDeaf, noteHeard } from "./hearing.ts";
import { pageAddress } from "./page_address.ts";

const PAGE_IS_OFF = "the phone page is off, or no device is paired any more. See: hail pair";

/**
 * To be called whenever a visible page has been sent the open questions. `shown` gives their ids, which leaves out
 * one that was asked in the meantime.
 */
export function notePageOpen(journal: Journal, shown?: readonly string[]): void {
  for (const delivery of openDeliveries(journal, "page")) {
    if (delivery.state !== "queued" || shown?.includes(delivery.question) === false) continue;
    endDelivery(journal, delivery, "sent");
  }
}

/** For the daemon's every tick: records whether the page could take an answer. `problem` is why it is not served. */
export function tendPageDeliveries(journal: Journal, problem?: string): void {
  const open = openDeliveries(journal, "page");
  if (open.length === 0) return;
  if (pageAddress(journal) !== undefined) {
    return problem === undefined ? noteHeard(journal, "page") : noteDeaf(journal, "page", problem);
  }
  noteDeaf(journal, "page", PAGE_IS_OFF);
  for (const delivery of open) {
    if (delivery.state === "queued") endDelivery(journal, delivery, "failed", PAGE_IS_OFF);
  }
}
