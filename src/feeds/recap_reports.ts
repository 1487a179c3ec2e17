import { titleOf } from "../base/text/plain_text.ts";
import { shellCommand } from "../base/text/shell_quote.ts";
import { utcTime } from "../base/text/times.ts";
import type { Recap, RecapEntry } from "../calls/recap/recap.ts";
import type { Services } from "../core/services.ts";
import { type InboxItem, listInbox } from "./feeds.ts";

/** `hail inbox` waits longer. */
const FEED_SECONDS = 3;

function reportEntry({ agent, id, preview, jobName, failed, created }: InboxItem): RecapEntry {
  return {
    id,
    state: failed ? "failed" : "report",
    agent,
    title: titleOf([jobName, preview].filter(Boolean).join(": ") || id),
    time: created === undefined ? undefined : utcTime(created),
    // With --on after it, an id that looks like a flag could not stand behind "--".
    next: shellCommand(id.startsWith("-") ? ["hail", "inbox", agent] : ["hail", "inbox", "read", agent, id]),
  };
}

/** The unread reports of the feeds that answer soon, and the names of the others. */
export async function recapReports(services: Services, signal: AbortSignal): Promise<Partial<Recap>> {
  if (!services.config.exists) return {};
  const { items, failures } = await listInbox({ seconds: FEED_SECONDS }, services, signal);
  return {
    reports: items.map(reportEntry),
    unreached: failures.map(({ agent, message }) => (
      { id: agent, state: "feed", title: titleOf(`${agent}: ${message}`), next: `hail inbox ${agent}` }
    )),
  };
}
