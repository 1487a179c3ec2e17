// Silence counts as a timeout only with proof, from after the deadline, that an answer would have been heard. The
// daemon keeps the proof with each delivery, for whichever process looks. All times here are the machine's uptime.

import { isDaemonRunning } from "../ipc/lock.ts";
import type { Journal } from "../store/journal.ts";
import { masked } from "../store/messages.ts";
import { readMeta, writeMeta } from "../store/meta.ts";

/** SQL for when a question's clock started. */
export const STARTED = "round(delivered - booted)";
/** SQL for when its time has certainly run out. Uptime comes in whole seconds, so it is rounded up, plus one. */
export const DUE = `(${STARTED} + round(deadline - delivered + 0.499) + 1)`;

/**
 * After this long unheard, a tap is gone. Telegram keeps one for a while, and at a page that stays dead the person
 * gives up. Discord replays a tap for as long as its session lasts, and its listener reports the end of that.
 */
const GAP_SECONDS = { telegram: 150, discord: Infinity, ntfy: Infinity, page: 15 };
/** How old a proof may grow before a newer one is stored, until the deadline. */
const RENEWAL_SECONDS = 5;

type Way = keyof typeof GAP_SECONDS;

export interface Doubt {
  readonly reason: string;
  /** Whether the missing proof may still come. */
  readonly mayPass: boolean;
}

function nameOf(transport: string): string {
  return transport === "page" ? "the phone page" : transport;
}

/** Marks the open questions that have been posted: an answer to them may be gone for good. */
export function noteLoss(journal: Journal, transport: Way, problem: string): void {
  journal.run(
    `UPDATE deliveries SET problem = ? WHERE transport = ? AND state = 'sent' AND problem IS NULL
       AND question IN (SELECT id FROM questions WHERE ended IS NULL)`,
    ...[masked(problem), transport],
  );
}

/** Records that every answer to `questions` that was given before `time` has been taken. True if that is news. */
export function recordCaughtUp(
  journal: Journal,
  transport: Way,
  questions: readonly string[],
  time: number,
): boolean {
  const stale = journal.all<{ question: string; heard: number; state: string }>(
    `SELECT question, state, max(coalesce(heard, 0), ${STARTED}) AS heard
     FROM questions CROSS JOIN deliveries ON question = id
     WHERE id IN (SELECT value FROM json_each(?1)) AND transport = ?2
       AND (max(coalesce(heard, 0), ${STARTED}) < ?3 - ${RENEWAL_SECONDS} OR coalesce(heard, 0) < ${DUE} AND ${DUE} <= ?3)`,
    ...[JSON.stringify(questions), transport, time],
  );
  if (stale.length === 0) return false;
  const loss = `hail did not hear ${nameOf(transport)} for a while, so a tap may be lost.`;
  journal.transaction(() => {
    for (const { question, heard, state } of stale) {
      const isLost = state === "sent" && journal.clock.uptime() - heard > GAP_SECONDS[transport];
      journal.run(
        "UPDATE deliveries SET heard = ?, problem = coalesce(problem, ?) WHERE question = ? AND transport = ?",
        ...[time, isLost ? loss : null, question, transport],
      );
    }
  });
  return true;
}

/** Keeps why the daemon cannot listen, or with undefined that it can, to explain a proof that never comes. */
export function noteListening(journal: Journal, transport: Way, problem: string | undefined): void {
  const [key, text] = [`${transport}:problem`, masked(problem ?? "")];
  if (readMeta(journal, key) !== text) writeMeta(journal, key, text);
}

/** The open questions whose time has run out, and that lack this transport's proof. */
export function awaitingProof(journal: Journal, transport: Way): string[] {
  return journal.all<{ id: string }>(
    `SELECT id FROM questions CROSS JOIN deliveries ON question = id
     WHERE ended IS NULL AND transport = ? AND state IN ('sent', 'uncertain')
       AND coalesce(heard, 0) < ${DUE} AND ${DUE} <= ?`,
    ...[transport, journal.clock.uptime()],
  ).map(({ id }) => id);
}

interface Evidence {
  readonly transport: string;
  readonly state: string;
  readonly problem: string | null;
  readonly heard: number | null;
  /** Whether an open page has yet to say that it has no answer on its way. */
  readonly awaitsPage: number;
}

/** The deliveries that may have brought the question to the person. */
function evidenceFor(journal: Journal, question: string): Evidence[] {
  return journal.all(
    // A page that was never opened took no tap. The clock was started in another way.
    `SELECT transport, state, problem, heard,
       EXISTS (SELECT 1 FROM json_each(pages) WHERE value ->> 'mayAnswer') AS awaitsPage
     FROM deliveries WHERE question = ? AND transport != 'ntfy' AND NOT (transport = 'page' AND state = 'queued')`,
    question,
  );
}

/** Whether the question can be answered only at this machine. */
export function isOnlyLocal(journal: Journal, question: string): boolean {
  return evidenceFor(journal, question).every(({ state }) => state === "failed");
}

function doubtOn(journal: Journal, evidence: Evidence, due: number): Doubt | undefined {
  const { transport, state, problem, heard, awaitsPage } = evidence;
  const isHeard = (heard ?? 0) >= due;
  if (isHeard && state === "sent" && !problem && !awaitsPage) return undefined;
  if (problem || state !== "sent") {
    return { reason: problem ?? `${transport} never confirmed the delivery.`, mayPass: false };
  }
  if (!isDaemonRunning(journal.home)) return { reason: "the daemon was not running.", mayPass: false };
  const reason = isHeard
    ? "a phone that showed the question lost its connection, or could not send its answer."
    : readMeta(journal, `${transport}:problem`) ||
      `the daemon was not listening to ${nameOf(transport)}, or its link hung.`;
  return { reason, mayPass: true };
}

/** Every reason why the person may have answered by `due` without being heard, or never have seen the question. */
export function doubtsAbout(journal: Journal, question: string, due: number, isLocal: boolean): Doubt[] {
  const all = evidenceFor(journal, question);
  // Nobody can have answered a copy that certainly never came. It matters only if no other did.
  const ways = all.filter(({ state }) => state !== "failed");
  return (ways.length > 0 || isLocal ? ways : all).flatMap((way) => doubtOn(journal, way, due) ?? []);
}
