// Silence counts as a timeout only with proof, from after the deadline, that an answer would have been heard. The
// daemon keeps the proof with each delivery, for whichever process looks. All times here are the machine's uptime.

import { isLocked } from "../base/files.ts";
import { typedDuration } from "../base/text/times.ts";
import { followClock } from "./clock.ts";
import type { Journal } from "./journal.ts";
import { masked } from "./messages.ts";
import { readMeta, writeMeta } from "./meta.ts";
import { daemonLockPath } from "./process_locks.ts";
import type { QuestionOutcome } from "./question_outcome.ts";
import { readQuestion } from "./questions.ts";

/** SQL for when a question's clock started. */
const STARTED = "round(delivered - booted)";
/** SQL for when a question's time has certainly run out. Uptime comes in whole seconds, so it is rounded up, plus one. */
const DUE = `(${STARTED} + round(deadline - delivered + 0.499) + 1)`;

/**
 * For how long a listener may be down before a tap counts as lost. Telegram keeps a tap for a while, and at a dead page
 * the person gives up. Discord replays a tap for as long as its session lasts, and its listener reports the end of that.
 */
const GAP_SECONDS = { telegram: 150, discord: Infinity, ntfy: Infinity, page: 15 };
/** How old a proof may grow before a newer one is stored, until the deadline. */
const RENEWAL_SECONDS = 5;
/** How long past its deadline a question waits for the proof that nobody has answered. */
const PROOF_SECONDS = 10;

type Way = keyof typeof GAP_SECONDS;

interface Doubt {
  readonly reason: string;
  /** Whether the missing proof may still come. */
  readonly mayPass: boolean;
}

function nameOf(transport: string): string {
  return transport === "page" ? "the phone page" : transport;
}

/** Marks the open questions that have been posted: an answer to them may be gone for good. */
export function recordLoss(journal: Journal, transport: Way, problem: string): void {
  const sql = `UPDATE deliveries SET problem = ? WHERE transport = ? AND state = 'sent' AND problem IS NULL
    AND question IN (SELECT id FROM questions WHERE ended IS NULL)`;
  journal.run(sql, masked(problem), transport);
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
     WHERE id IN (SELECT value FROM json_each(:questions)) AND transport = :transport
       AND (max(coalesce(heard, 0), ${STARTED}) < :time - ${RENEWAL_SECONDS} OR coalesce(heard, 0) < ${DUE} AND ${DUE} <= :time)`,
    { questions, transport, time },
  );
  if (stale.length === 0) return false;
  const loss = `hail did not hear ${nameOf(transport)} for a while, so a tap may be lost.`;
  journal.transaction(() => {
    for (const { question, heard, state } of stale) {
      const isLost = state === "sent" && journal.clock.uptime() - heard > GAP_SECONDS[transport];
      const sql =
        "UPDATE deliveries SET heard = ?, problem = coalesce(problem, ?) WHERE question = ? AND transport = ?";
      journal.run(sql, time, isLost ? loss : null, question, transport);
    }
  });
  return true;
}

/** Keeps why the daemon cannot listen, or with undefined that it can, to explain a proof that never comes. */
export function recordListenerDown(journal: Journal, transport: Way, problem: string | undefined): void {
  const [key, text] = [`${transport}:problem`, masked(problem ?? "")];
  if (readMeta(journal, key) !== text) writeMeta(journal, key, text);
}

/** The open questions whose time has run out, and that lack this transport's proof. */
export function awaitingProof(journal: Journal, transport: Way): string[] {
  const sql = `SELECT id FROM questions CROSS JOIN deliveries ON question = id WHERE ended IS NULL
    AND transport = ? AND state IN ('sent', 'uncertain') AND coalesce(heard, 0) < ${DUE} AND ${DUE} <= ?`;
  return journal.column(sql, transport, journal.clock.uptime());
}

interface Evidence {
  readonly transport: string;
  readonly state: string;
  readonly problem?: string;
  readonly heard?: number;
  /** Whether an open page has yet to say that it has no answer on its way. */
  readonly awaitsPage: number;
}

/** The deliveries that may have brought the question to the person. */
function evidenceFor(journal: Journal, question: string): Evidence[] {
  // A page that was never opened took no tap. The clock was started in another way.
  const sql = `SELECT transport, state, problem, heard,
      EXISTS (SELECT 1 FROM json_each(pages) WHERE value ->> 'mayAnswer') AS awaitsPage
    FROM deliveries WHERE question = ? AND transport != 'ntfy' AND NOT (transport = 'page' AND state = 'queued')`;
  return journal.all(sql, question);
}

/** Whether the question can be answered only at this machine. */
function isOnlyLocal(journal: Journal, question: string): boolean {
  return evidenceFor(journal, question).every(({ state }) => state === "failed");
}

function doubtOn(journal: Journal, evidence: Evidence, due: number): Doubt | undefined {
  const { transport, state, problem, heard, awaitsPage } = evidence;
  const isHeard = (heard ?? 0) >= due;
  if (isHeard && state === "sent" && !problem && !awaitsPage) return undefined;
  if (problem || state !== "sent") {
    return { reason: problem ?? `${transport} never confirmed the delivery.`, mayPass: false };
  }
  if (!isLocked(daemonLockPath(journal.home))) {
    return { reason: "the daemon was not running.", mayPass: false };
  }
  const reason = isHeard
    ? "a phone that showed the question lost its connection, or could not send its answer."
    : readMeta(journal, `${transport}:problem`) ||
      `the daemon was not listening to ${nameOf(transport)}, or its link hung.`;
  return { reason, mayPass: true };
}

/** Every reason why the person may have answered by `due` without being heard, or never have seen the question. */
function doubtsAbout(journal: Journal, question: string, due: number, isLocal: boolean): Doubt[] {
  const all = evidenceFor(journal, question);
  // Nobody can have answered a copy that certainly never came. It matters only if no other did.
  const ways = all.filter(({ state }) => state !== "failed");
  return (ways.length > 0 || isLocal ? ways : all).flatMap((way) => doubtOn(journal, way, due) ?? []);
}

/** Gives back the `seconds` for which the machine slept, if the question can be answered only there. */
export function discountSleep(journal: Journal, id: string, seconds: number): void {
  const sql = "UPDATE decisions SET deadline = deadline + ? WHERE question = ? AND ended IS NULL";
  if (isOnlyLocal(journal, id)) journal.run(sql, seconds, id);
}

/** Whether an open question's time has run out, although it may still be waiting for proof of the silence. */
export function isOverdue(journal: Journal, id: string): boolean {
  return journal.has(`SELECT 1 FROM questions WHERE id = ? AND ${DUE} <= ?`, id, journal.clock.uptime());
}

interface Timing {
  readonly started: number;
  /** Absent for a question that waits for ever. */
  readonly due?: number;
  /** When the question was first found past its deadline. */
  readonly overdue?: number;
}

/** Undefined until the question has been delivered. */
function timingOf(journal: Journal, id: string): Timing | undefined {
  const sql = `SELECT ${STARTED} AS started, ${DUE} AS due, overdue FROM questions
    WHERE id = ? AND delivered IS NOT NULL`;
  const timing = journal.get<Timing>(sql, id);
  if (!timing || timing.started !== undefined) return timing;
  // Format 7 started a question's clock without the uptime.
  const booted = followClock(journal) - journal.clock.uptime();
  journal.run("UPDATE decisions SET booted = ? WHERE question = ?", booted, id);
  return timingOf(journal, id);
}

/**
 * How an open question ends if its time is up. A timeout lets the asker use its default, so it must mean that the
 * person really said nothing. `awakeAt` is given only by the process that waits for the question.
 */
export function outcomeAtDeadline(
  journal: Journal,
  id: string,
  awakeAt?: number,
): QuestionOutcome | undefined {
  const timing = timingOf(journal, id);
  if (timing?.due === undefined) return undefined;
  const { started, due, overdue } = timing;
  const uptime = journal.clock.uptime();
  if (started > uptime) return { status: "failed", reason: "the machine was restarted while it waited." };
  if (due > (awakeAt ?? uptime)) return undefined;
  const { timeoutSeconds, transports } = readQuestion(journal, id)!.request;
  const time = typedDuration(timeoutSeconds);
  const doubts = doubtsAbout(journal, id, due, transports.includes("local"));
  if (doubts.length === 0) {
    // Only the process that has watched the question knows whether the machine was awake for it.
    if (awakeAt === undefined && isOnlyLocal(journal, id)) return undefined;
    return { status: "timeout", reason: `no answer within ${time}` };
  }
  if (doubts.some(({ mayPass }) => mayPass) && uptime - (overdue ?? Infinity) < PROOF_SECONDS) {
    if (overdue === undefined) journal.run("UPDATE decisions SET overdue = ? WHERE question = ?", uptime, id);
    return undefined;
  }
  const reason = `its ${time} ran out, but an answer may have gone unheard: ${doubts[0]!.reason}`;
  return { status: "failed", reason };
}
