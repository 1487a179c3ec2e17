// A question has at most one outcome. Whoever closes it first, under the write lock, decides which.

import { HailError } from "../base/errors.ts";
import { formatDuration } from "../base/text/times.ts";
import { PERSON } from "../config/names.ts";
import { followClock } from "../store/clock.ts";
import { BRIEF_WAIT_MS, type Journal, SHORT_WAIT_MS } from "../store/journal.ts";
import { addMessage, masked } from "../store/messages.ts";
import { dropPending, keepPending, readPending } from "../store/pending.ts";
import { isStopped } from "../store/threads.ts";
import type { Upload } from "./attachments.ts";
import { doubtsAbout, DUE, isOnlyLocal, STARTED } from "./listener_health.ts";
import { type Content, hidesSomething } from "./masked_content.ts";
import { dropAnswer, exactAnswer, keepAnswer, keepRequest, sweepFiles } from "./question_files.ts";
import { answerText, type Outcome, outcomeLine } from "./question_outcome.ts";
import { type QuestionRequest, threadText } from "./request.ts";

/** How long past its deadline a question waits for the proof that nobody has answered. */
const PROOF_SECONDS = 10;

/** Where in the journal a question stands. */
export interface Asker {
  readonly thread: string;
  readonly hop: number;
  readonly sender: string;
}

export interface Question extends Asker {
  readonly id: string;
  /** Masked. */
  readonly request: QuestionRequest;
  readonly created: number;
  readonly delivered?: number;
  /** Set once it has been delivered, unless it waits for ever. */
  readonly deadline?: number;
  /** The process that waits for it. */
  readonly owner?: string;
  /** Masked. Absent while it is open. */
  readonly outcome?: Outcome;
  readonly ended?: number;
}

interface Row extends Asker {
  id: string;
  request: string;
  created: number;
  delivered: number | null;
  deadline: number | null;
  owner: string | null;
  lease: number | null;
  outcome: string | null;
  ended: number | null;
}

function fromRow({ id, thread, hop, sender, created, ...row }: Row): Question {
  return {
    ...{ id, thread, hop, sender, created },
    request: JSON.parse(row.request),
    delivered: row.delivered ?? undefined,
    deadline: row.deadline ?? undefined,
    owner: row.owner ?? undefined,
    outcome: row.outcome === null ? undefined : JSON.parse(row.outcome),
    ended: row.ended ?? undefined,
  };
}

/** JSON with every text in it masked. */
function maskedJson(value: unknown): string {
  return JSON.stringify(value, (_, field: unknown) => typeof field === "string" ? masked(field) : field);
}

export function isQuestionId(id: string): boolean {
  return /^[0-9a-f]{12}$/.test(id);
}

function recordedQuestion(journal: Journal, id: string): Question | undefined {
  const row = journal.get<Row>("SELECT * FROM questions WHERE id = ?", id);
  return row && fromRow(row);
}

function pendingAnswer(journal: Journal, id: string): Outcome | undefined {
  return readPending(journal, `${id}.answer`);
}

/** An answer that came under another program's lock counts from that moment, before it is recorded. */
export function readQuestion(journal: Journal, id: string): Question | undefined {
  const question = recordedQuestion(journal, id);
  const outcome = question && !question.outcome && pendingAnswer(journal, id);
  return outcome ? { ...question, outcome, ended: journal.clock.now() } : question;
}

/** Keeps an answer that the journal is too busy to take. False if the question has ended otherwise. */
export function keepPendingAnswer(journal: Journal, id: string, outcome: Outcome): boolean {
  const { text } = outcome;
  if (text !== undefined && masked(text) !== text) keepAnswer(journal, id, text);
  keepPending(journal, `${id}.answer`, JSON.parse(maskedJson(outcome)));
  return JSON.stringify(readQuestion(journal, id)?.outcome) === maskedJson(outcome);
}

/** Those that wait for an answer, oldest first. */
export function openQuestions(journal: Journal): Question[] {
  return journal.all<Row>("SELECT * FROM questions WHERE ended IS NULL ORDER BY created").map(fromRow)
    .filter(({ request }) => request.kind === "question");
}

/** A stop ends a thread's questions. A notice may still tell of what became of the work. */
function isCutOff(journal: Journal, thread: string, kind: QuestionRequest["kind"]): boolean {
  return kind === "question" &&
    isStopped(journal, thread);
}

/**
 * `leaseSeconds` is for an asker on another machine. Without it, the question lives as long as this process.
 * Throws `refused` in a stopped thread.
 */
export function createQuestion(
  journal: Journal,
  id: string,
  request: QuestionRequest,
  { uploads, forChats }: { readonly uploads: readonly Upload[]; readonly forChats: Content },
  asker: Asker,
  leaseSeconds?: number,
): void {
  if (isCutOff(journal, asker.thread, request.kind)) {
    throw new HailError(
      "refused",
      `thread ${asker.thread} was stopped, so nothing was asked. This is not an approval. Do not retry.`,
    );
  }
  const { title, body, choices } = forChats;
  const isMasked = hidesSomething(forChats, { ...request, uploads }) || undefined;
  const shown = { ...request, title, body, choices, isMasked };
  const [stored, text] = [maskedJson(shown), masked(threadText(shown))];
  // A question that is passed on has its files kept on the other machine.
  keepRequest(journal, id, request, request.relayHost ? [] : uploads, forChats.uploads);
  const owner = leaseSeconds === undefined ? journal.locks.id : null;
  journal.transaction(() => {
    if (readQuestion(journal, id)) return;
    const time = followClock(journal);
    const lease = leaseSeconds === undefined ? null : time + leaseSeconds;
    journal.run(
      "INSERT INTO questions (id, thread, hop, sender, request, created, owner, lease) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[id, asker.thread, asker.hop, asker.sender, stored, time, owner, lease],
    );
    addMessage(journal, { ...asker, recipient: PERSON, kind: request.kind, mode: "", text });
    for (const transport of request.transports) {
      if (transport === "local") markDelivered(journal, id);
      else journal.run("INSERT INTO deliveries (question, transport) VALUES (?, ?)", id, transport);
    }
  });
}

/** Starts a question's clock, and ends a notice. Only the first delivery counts. */
export function markDelivered(journal: Journal, id: string): void {
  journal.transaction(() => {
    const question = readQuestion(journal, id);
    if (!question || question.delivered !== undefined || question.outcome) return;
    const { kind, timeoutSeconds } = question.request;
    const time = followClock(journal);
    const deadline = kind === "question" && timeoutSeconds > 0 ? time + timeoutSeconds : null;
    journal.run(
      "UPDATE questions SET delivered = ?, deadline = ?, booted = ? WHERE id = ?",
      ...[time, deadline, time - journal.clock.uptime(), id],
    );
    if (kind === "notice") closeQuestion(journal, id, { status: "delivered" });
  });
}

export function renewLease(journal: Journal, id: string, seconds: number): void {
  journal.run(
    "UPDATE questions SET lease = ? WHERE id = ? AND lease IS NOT NULL",
    followClock(journal) + seconds,
    id,
  );
}

/** Gives back the `seconds` for which the machine slept, if the question can be answered only there. */
export function discountSleep(journal: Journal, id: string, seconds: number): void {
  if (!isOnlyLocal(journal, id)) return;
  journal.run("UPDATE questions SET deadline = deadline + ? WHERE id = ? AND ended IS NULL", seconds, id);
}

/** Whether an open question's time has run out, although it may still be waiting for proof of the silence. */
export function isOverdue(journal: Journal, id: string): boolean {
  return journal.get(`SELECT 1 FROM questions WHERE id = ? AND ${DUE} <= ?`, id, journal.clock.uptime()) !==
    undefined;
}

/** False if it had an outcome already. */
export function closeQuestion(journal: Journal, id: string, outcome: Outcome): boolean {
  if (readQuestion(journal, id)?.outcome) {
    journal.unlessBusy(BRIEF_WAIT_MS, () => recordPendingAnswer(journal, id));
    return false;
  }
  return journal.transaction(() => !recordPendingAnswer(journal, id) && recordOutcome(journal, id, outcome));
}

/** False if there is none. */
function recordPendingAnswer(journal: Journal, id: string): boolean {
  const answer = pendingAnswer(journal, id);
  if (!answer) return false;
  recordOutcome(journal, id, answer);
  journal.afterCommit(() => dropPending(journal, `${id}.answer`));
  return true;
}

function recordOutcome(journal: Journal, id: string, outcome: Outcome): boolean {
  return journal.transaction(() => {
    const question = recordedQuestion(journal, id);
    if (!question || question.outcome) return false;
    const { text, status, by } = outcome;
    if (text !== undefined && masked(text) !== text) keepAnswer(journal, id, text);
    journal.run(
      "UPDATE questions SET outcome = ?, ended = ? WHERE id = ?",
      maskedJson(outcome),
      journal.clock.now(),
      id,
    );
    if (status === "delivered") return true;
    journal.run("UPDATE deliveries SET state = 'dropped' WHERE question = ? AND state = 'queued'", id);
    const { thread, hop, sender, request } = question;
    const words = status === "answered" ? answerText(outcome, request) : outcomeLine(outcome, request);
    const kind = status === "answered" ? "answer" : "unanswered";
    addMessage(journal, {
      thread,
      hop,
      sender: by ? PERSON : "hail",
      recipient: sender,
      kind,
      mode: "",
      text: masked(words),
    });
    return true;
  });
}

/** The outcome with a typed answer as the person wrote it, while that is still kept. */
export function exactOutcome(journal: Journal, id: string, outcome: Outcome): Outcome {
  return outcome.text === undefined
    ? outcome
    : { ...outcome, text: exactAnswer(journal, id) ?? outcome.text };
}

function hasAsker(
  journal: Journal,
  { owner, lease }: Pick<Row, "owner" | "lease">,
  time = journal.clock.now(),
): boolean {
  return owner === null ? (lease ?? 0) > time : journal.locks.isAlive(owner);
}

/** In the machine's uptime. */
interface Timing {
  readonly started: number | null;
  readonly due: number | null;
  /** When the question was first found past its deadline. */
  readonly overdue: number | null;
}

/** A timeout lets the asker use its default, so it must mean that the person really said nothing. */
function outcomeAtDeadline(
  journal: Journal,
  { id, request }: Question,
  { started, due, overdue }: Timing,
  isWatched: boolean,
): Outcome | undefined {
  const time = formatDuration(request.timeoutSeconds);
  if (started! > journal.clock.uptime()) {
    return { status: "failed", reason: "the machine was restarted while it waited." };
  }
  const doubts = doubtsAbout(journal, id, due!, request.transports.includes("local"));
  if (doubts.length === 0) {
    // Only the process that has watched the question knows whether the machine was awake for it.
    if (!isWatched && isOnlyLocal(journal, id)) return undefined;
    return { status: "timeout", reason: `no answer within ${time}` };
  }
  if (
    doubts.some(({ mayPass }) => mayPass) && journal.clock.uptime() - (overdue ?? Infinity) < PROOF_SECONDS
  ) {
    if (overdue === null) {
      journal.run("UPDATE questions SET overdue = ? WHERE id = ?", journal.clock.uptime(), id);
    }
    return undefined;
  }
  return {
    status: "failed",
    reason: `its ${time} ran out, but an answer may have gone unheard: ${doubts[0]!.reason}`,
  };
}

/**
 * Closes the open questions, or just the one, whose thread is stopped, time is up or asker has gone. `awakeAt` is for
 * the process that waits for that one: the uptime up to which it has discounted the machine's sleep.
 */
export function closeStaleQuestions(journal: Journal, only?: string, awakeAt?: number): void {
  const [open, ids] = only ? ["ended IS NULL AND id = ?", [only]] : ["ended IS NULL", []];
  if (!journal.get(`SELECT 1 FROM questions WHERE ${open}`, ...ids)) return;
  const time = followClock(journal);
  const rows = journal.all<
    Pick<Row, "id" | "thread" | "delivered" | "owner" | "lease"> & Pick<QuestionRequest, "kind"> & Timing
  >(
    `SELECT id, thread, delivered, owner, lease, request ->> 'kind' AS kind, overdue, ${STARTED} AS started, ${DUE} AS due
     FROM questions WHERE ${open}`,
    ...ids,
  );
  for (const row of rows) {
    if (pendingAnswer(journal, row.id)) {
      journal.unlessBusy(BRIEF_WAIT_MS, () => recordPendingAnswer(journal, row.id));
      continue;
    }
    // A daemon of an earlier release starts the clock without the uptime.
    if (row.delivered !== null && row.started === null) {
      journal.run("UPDATE questions SET booted = ? WHERE id = ?", time - journal.clock.uptime(), row.id);
    }
    const isUp = row.due !== null &&
      (row.due <= (awakeAt ?? journal.clock.uptime()) || row.started! > journal.clock.uptime());
    const outcome: Outcome | undefined = isCutOff(journal, row.thread, row.kind)
      ? { status: "canceled", reason: "its thread was stopped" }
      : isUp
      ? outcomeAtDeadline(journal, readQuestion(journal, row.id)!, row, awakeAt !== undefined)
      : undefined;
    if (outcome) closeQuestion(journal, row.id, outcome);
    else if (!hasAsker(journal, row, time)) {
      closeQuestion(journal, row.id, { status: "canceled", reason: "its asker has gone" });
    }
  }
}

/** Removes the exact text of the questions that nobody waits for, and no messenger still has to show. */
export function sweepQuestionFiles(journal: Journal): void {
  sweepFiles(journal, (id) => {
    const row = journal.get<Pick<Row, "owner" | "lease" | "ended"> & { isOwed: number }>(
      `SELECT owner, lease, ended, EXISTS (SELECT 1 FROM posts WHERE question = id AND has_controls)
         OR EXISTS (SELECT 1 FROM deliveries WHERE question = id AND state = 'queued') AS isOwed
       FROM questions WHERE id = ?`,
      id,
    );
    if (!row || row.ended === null || hasAsker(journal, row)) return row && true;
    dropAnswer(journal, id);
    return row.isOwed === 1;
  });
}

/** The asker is done with it: an open question is withdrawn, and an exact answer is no longer kept. */
export function releaseQuestion(journal: Journal, id: string, reason: string): void {
  const release = (): void =>
    journal.transaction(() => {
      closeQuestion(journal, id, { status: "canceled", reason });
      journal.run("UPDATE questions SET owner = NULL, lease = NULL WHERE id = ?", id);
    });
  if (!journal.unlessBusy(SHORT_WAIT_MS, release)) journal.defer(release);
  sweepQuestionFiles(journal);
}
