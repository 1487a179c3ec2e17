// A question has at most one outcome. Whoever closes it first, under the write lock, decides which.

import { isStopped } from "../calls/guards.ts";
import { PERSON } from "../config/names.ts";
import { type ErrorKind, HailError } from "../errors.ts";
import { type Journal, now } from "../journal/journal.ts";
import { addMessage, masked } from "../journal/messages.ts";
import { formatDuration } from "../text/durations.ts";
import type { Upload } from "./attachments.ts";
import { doubtAbout } from "./hearing.ts";
import { dropAnswer, exactAnswer, keepAnswer, keepRequest, sweepFiles } from "./question_files.ts";
import { type QuestionRequest, threadText } from "./request.ts";

/** Who answered. The names are those of the JSON output. */
export interface Answerer {
  readonly transport?: string;
  readonly user_id?: string;
  readonly username?: string;
}

export interface Outcome {
  /** Only a notice ends as `delivered`. `failed` means that the person was not reached, or could not be heard. */
  readonly status: "answered" | "timeout" | "canceled" | "failed" | "delivered";
  /** An index into the choices. */
  readonly choice?: number;
  /** A typed answer. */
  readonly text?: string;
  readonly by?: Answerer;
  readonly reason?: string;
}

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

export function readQuestion(journal: Journal, id: string): Question | undefined {
  const row = journal.get<Row>("SELECT * FROM questions WHERE id = ?", id);
  return row && fromRow(row);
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
  uploads: readonly Upload[],
  asker: Asker,
  leaseSeconds?: number,
): void {
  if (isCutOff(journal, asker.thread, request.kind)) {
    throw new HailError(
      "refused",
      `thread ${asker.thread} was stopped, so nothing was asked. This is not an approval. Do not retry.`,
    );
  }
  const [stored, text] = [maskedJson(request), masked(threadText(request))];
  keepRequest(journal, id, request, uploads);
  const [owner, lease] = leaseSeconds === undefined
    ? [journal.presence.id, null]
    : [null, now() + leaseSeconds];
  journal.transaction(() => {
    if (readQuestion(journal, id)) return;
    journal.run(
      "INSERT INTO questions (id, thread, hop, sender, request, created, owner, lease) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[id, asker.thread, asker.hop, asker.sender, stored, now(), owner, lease],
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
    const deadline = kind === "question" && timeoutSeconds > 0 ? now() + timeoutSeconds : null;
    journal.run("UPDATE questions SET delivered = ?, deadline = ? WHERE id = ?", now(), deadline, id);
    if (kind === "notice") closeQuestion(journal, id, { status: "delivered" });
  });
}

export function renewLease(journal: Journal, id: string, seconds: number): void {
  journal.run("UPDATE questions SET lease = ? WHERE id = ? AND lease IS NOT NULL", now() + seconds, id);
}

/** The label of the choice, or the typed text. */
export function answerText({ choice, text = "" }: Outcome, { choices }: QuestionRequest): string {
  return choice === undefined ? text : choices[choice]?.label ?? "";
}

/** How it ended, for the person. */
export function outcomeLine(outcome: Outcome, request: QuestionRequest): string {
  const { status, by, reason = "" } = outcome;
  const who = by?.username ?? by?.user_id;
  const byWhom = who ? ` by ${who}` : "";
  if (status === "answered") return `Answered${byWhom}: ${answerText(outcome, request)}`;
  if (status === "timeout") return "Expired without an answer.";
  if (status === "canceled") return by ? `Declined${byWhom}.` : `Withdrawn: ${reason}`;
  return status === "failed" ? `Given up: ${reason}` : "Delivered.";
}

/** How it ended, for an asker that got no answer. */
export function withoutAnswer(outcome: Outcome, request: QuestionRequest): string {
  return `${outcomeLine(outcome, request).replace(/\.?$/, ".")} This is not an approval.`;
}

/** What a caller should make of an outcome that is no answer. */
export function failureKind({ status, by }: Outcome): ErrorKind {
  if (status === "canceled") return by ? "refused" : "interrupted";
  return status === "timeout" ? "temporary" : "other";
}

/** False if it had an outcome already. */
export function closeQuestion(journal: Journal, id: string, outcome: Outcome): boolean {
  return journal.transaction(() => {
    const question = readQuestion(journal, id);
    if (!question || question.outcome) return false;
    const { text, status, by } = outcome;
    if (text !== undefined && masked(text) !== text) keepAnswer(journal, id, text);
    journal.run("UPDATE questions SET outcome = ?, ended = ? WHERE id = ?", maskedJson(outcome), now(), id);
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

function hasAsker(journal: Journal, { owner, lease }: Pick<Row, "owner" | "lease">): boolean {
  return owner === null ? (lease ?? 0) > now() : journal.presence.isAlive(owner);
}

/** A timeout lets the asker use its default, so it must mean that the person really said nothing. */
function outcomeAtDeadline(journal: Journal, { id, request, delivered, deadline }: Question): Outcome {
  const time = formatDuration(deadline! - delivered!);
  const doubt = doubtAbout(journal, id, deadline!, request.transports.includes("local"));
  return doubt === undefined
    ? { status: "timeout", reason: `no answer within ${time}` }
    : { status: "failed", reason: `its ${time} ran out, but an answer may have gone unheard: ${doubt}` };
}

/** Closes the open questions, or just the one, whose thread is stopped, time is up or asker has gone. */
export function closeStaleQuestions(journal: Journal, only?: string): void {
  const rows = journal.all<
    Pick<Row, "id" | "thread" | "deadline" | "owner" | "lease"> & Pick<QuestionRequest, "kind">
  >(
    `SELECT id, thread, deadline, owner, lease, request ->> 'kind' AS kind FROM questions WHERE ended IS NULL ${
      only ? "AND id = ?" : ""
    }`,
    ...(only ? [only] : []),
  );
  for (const row of rows) {
    if (isCutOff(journal, row.thread, row.kind)) {
      closeQuestion(journal, row.id, { status: "canceled", reason: "its thread was stopped" });
    } else if (row.deadline !== null && row.deadline <= now()) {
      closeQuestion(journal, row.id, outcomeAtDeadline(journal, readQuestion(journal, row.id)!));
    } else if (!hasAsker(journal, row)) {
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
  journal.transaction(() => {
    closeQuestion(journal, id, { status: "canceled", reason });
    journal.run("UPDATE questions SET owner = NULL, lease = NULL WHERE id = ?", id);
  });
  sweepQuestionFiles(journal);
}
