// Silence counts as a timeout only if an answer would have been heard. The daemon keeps the evidence here, for
// whichever process finds the deadline passed.

import { type Journal, now } from "../journal/journal.ts";
import { masked } from "../journal/messages.ts";
import { readMeta, writeMeta } from "../journal/meta.ts";
import { isDaemonRunning } from "../runner/daemon/lock.ts";

/** How old the daemon's last word may be at a deadline. Close to one, it gives its word at every tick. */
const FRESH_SECONDS = 2;
/** How often it does otherwise. */
const RENEWAL_SECONDS = 5;
/**
 * After this long unheard, a tap is gone. Telegram keeps one for a while, and Discord only for a reconnection. At a
 * page that stays dead, the person gives up.
 */
const GAP_SECONDS = { telegram: 150, discord: 15, ntfy: Infinity, page: 15 };

type Way = keyof typeof GAP_SECONDS;

interface Hearing {
  /** When the messenger was last known to be heard. */
  readonly at: number;
  /** Why it has not been since. */
  readonly problem?: string;
}

function nameOf(transport: string): string {
  return transport === "page" ? "the phone page" : transport;
}

function hearingOf(journal: Journal, transport: string): Hearing {
  const json = readMeta(journal, `${transport}:hearing`);
  return json ? JSON.parse(json) : { at: 0 };
}

function keep(journal: Journal, transport: Way, hearing: Hearing): void {
  writeMeta(journal, `${transport}:hearing`, JSON.stringify(hearing));
}

/** Marks the open questions that were posted before `time`: an answer to them may be gone for good. */
export function noteLoss(journal: Journal, transport: Way, problem: string, time = now()): void {
  journal.run(
    `UPDATE deliveries SET problem = ? WHERE transport = ? AND state = 'sent' AND problem IS NULL
       AND question IN (SELECT id FROM questions WHERE ended IS NULL AND delivered <= ?)`,
    ...[masked(problem), transport, time],
  );
}

export function noteHeard(journal: Journal, transport: Way): void {
  const { at, problem } = hearingOf(journal, transport);
  const longAgo = now() - GAP_SECONDS[transport];
  if (at < longAgo) {
    noteLoss(
      journal,
      transport,
      `hail did not hear ${nameOf(transport)} for a while, so a tap may be lost.`,
      longAgo,
    );
  }
  // A question that is still to be delivered may have a very short timeout.
  const isDue = problem !== undefined || now() - at > RENEWAL_SECONDS ||
    journal.get(
      "SELECT 1 FROM questions WHERE ended IS NULL AND (delivered IS NULL OR deadline < ?)",
      now() + 2 * FRESH_SECONDS,
    );
  if (isDue) keep(journal, transport, { at: now() });
}

export function noteDeaf(journal: Journal, transport: Way, problem: string): void {
  const last = hearingOf(journal, transport);
  if (last.problem !== masked(problem)) keep(journal, transport, { at: last.at, problem: masked(problem) });
}

/** Why the person may have answered by `deadline` without being heard, or never have seen the question. */
export function doubtAbout(
  journal: Journal,
  question: string,
  deadline: number,
  isLocal: boolean,
): string | undefined {
  const all = journal.all<{ transport: string; state: string; problem: string | null }>(
    // A page that was never opened took no tap. The clock was started in another way.
    `SELECT transport, state, problem FROM deliveries
     WHERE question = ? AND transport != 'ntfy' AND NOT (transport = 'page' AND state = 'queued')`,
    question,
  );
  // Nobody can have answered a copy that certainly never came. It matters only if no other did.
  const ways = all.filter(({ state }) => state !== "failed");
  for (const { transport, state, problem } of ways.length > 0 || isLocal ? ways : all) {
    if (problem || state !== "sent") return problem ?? `${transport} never confirmed the delivery.`;
    if (!isDaemonRunning(journal.home)) return "the daemon was not running.";
    const hearing = hearingOf(journal, transport);
    if (hearing.problem) return hearing.problem;
    if (hearing.at < deadline - FRESH_SECONDS) return `the daemon was not listening to ${nameOf(transport)}.`;
  }
}
