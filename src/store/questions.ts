// A decision as it is put to the person, read through the view `questions`. A question has at most one outcome.

import { followClock } from "./clock.ts";
import type { DecisionKind } from "./decisions.ts";
import type { Journal } from "./journal.ts";
import { masked, type Message } from "./messages.ts";
import { keepPending, readPending } from "./pending.ts";
import type { QuestionOutcome } from "./question_outcome.ts";
import type { QuestionRequest } from "./question_request.ts";

/** Where in the journal a question stands. */
export interface Asker {
  readonly thread: string;
  readonly hop: number;
  readonly sender: string;
}

export interface Question extends Asker {
  /** 12 hex digits. Also the decision's own id, unless that is an approval or an owner gate. */
  readonly id: string;
  readonly kind: DecisionKind;
  /** Masked. */
  readonly request: QuestionRequest;
  readonly created: number;
  readonly delivered?: number;
  /** Set once it has been delivered, unless it waits for ever. */
  readonly deadline?: number;
  readonly holder?: string;
  /** Masked. Absent while it is open. */
  readonly outcome?: QuestionOutcome;
  readonly ended?: number;
}

const QUESTIONS = `SELECT id, kind, thread, hop, sender, request AS requestJson, created, delivered, deadline,
  holder, outcome AS outcomeJson, ended FROM questions`;

/** JSON with every text in it masked. */
export function maskedJson(value: unknown): string {
  return JSON.stringify(value, (_, field: unknown) => typeof field === "string" ? masked(field) : field);
}

export function isQuestionId(id: string): boolean {
  return /^[0-9a-f]{12}$/.test(id);
}

/** The question without a pending answer. */
export function recordedQuestion(journal: Journal, id: string): Question | undefined {
  return journal.get(`${QUESTIONS} WHERE id = ?`, id);
}

export function pendingAnswer(journal: Journal, id: string): QuestionOutcome | undefined {
  return readPending(journal, `${id}.answer`);
}

/** An answer that came under another program's lock counts from that moment, before it is recorded. */
export function readQuestion(journal: Journal, id: string): Question | undefined {
  const question = recordedQuestion(journal, id);
  const outcome = question && !question.outcome && pendingAnswer(journal, id);
  return outcome ? { ...question, outcome, ended: journal.clock.now() } : question;
}

/** Keeps an answer that the journal is too busy to take. False if the question has ended otherwise. */
export function keepPendingAnswer(journal: Journal, id: string, outcome: QuestionOutcome): boolean {
  keepPending(journal, `${id}.answer`, JSON.parse(maskedJson(outcome)));
  return JSON.stringify(readQuestion(journal, id)?.outcome) === maskedJson(outcome);
}

/** The questions that wait for an answer, oldest first. */
export function openQuestions(journal: Journal): Question[] {
  return journal.all(`${QUESTIONS} WHERE ended IS NULL AND kind != 'notice' ORDER BY created`);
}

/** The questions that a message may stand for: of its thread, open at its time, and with their words in it. */
export function questionsBehind(journal: Journal, { thread, ts, text }: Message): Question[] {
  const fits = "thread = :thread AND instr(:text, request ->> 'title') AND instr(:text, request ->> 'body')";
  const first = (when: string): Question[] =>
    journal.all(`${QUESTIONS} WHERE ${fits} AND ${when} LIMIT 1`, { thread, ts, text });
  return [...first("ended >= :ts ORDER BY ended"), ...first("ended IS NULL ORDER BY created DESC")];
}

/** Differs once the question has been delivered, and again once it has ended. */
export function questionProgress(journal: Journal, id: string): string {
  return JSON.stringify(journal.get("SELECT delivered, ended FROM questions WHERE id = ?", id) ?? null);
}

const QUESTION_FIELDS =
  "thread, hop, asker, request, asked, delivered, deadline, booted, overdue, outcome, ended";

/**
 * Makes the ended question of an approval or an owner gate a record of its own. Its messages are then still settled,
 * and a late tap on them is refused and cannot count for a newer question. Only inside a transaction.
 */
function detachQuestion(journal: Journal, decision: string): void {
  const old = journal.value<string>(
    "SELECT question FROM decisions WHERE id = ? AND question != id",
    decision,
  );
  if (old === undefined) return;
  const copy = `INSERT INTO decisions (id, kind, state, sender, created, closed, ${QUESTION_FIELDS})
    SELECT question, 'permission', 'withdrawn', asker, asked, ended, ${QUESTION_FIELDS} FROM decisions WHERE id = ?`;
  journal.run(copy, decision);
  const cleared = QUESTION_FIELDS.replace(/\w+/g, "$& = NULL");
  journal.run(`UPDATE decisions SET question = NULL, ${cleared} WHERE id = ?`, decision);
  journal.run("UPDATE decisions SET question = id WHERE id = ?", old);
}

/** Gives a decision its question, with a delivery for each way but the terminal. An earlier question must have ended. */
export function attachQuestion(
  journal: Journal,
  decision: string,
  { id, thread, hop, sender, request }: Pick<Question, keyof Asker | "id" | "request">,
): void {
  detachQuestion(journal, decision);
  const sql =
    "UPDATE decisions SET question = ?, thread = ?, hop = ?, asker = ?, request = ?, asked = ? WHERE id = ?";
  journal.run(sql, id, thread, hop, sender, maskedJson(request), followClock(journal), decision);
  for (const transport of request.transports.filter((name) => name !== "local")) {
    journal.run("INSERT INTO deliveries (question, transport) VALUES (?, ?)", id, transport);
  }
}

/** For an asker on another machine: keeps the question standing for `seconds` more, unless it was released. */
export function extendQuestion(journal: Journal, id: string, seconds: number): void {
  const sql = "UPDATE decisions SET expires = ? WHERE id = ? AND expires IS NOT NULL";
  journal.run(sql, followClock(journal) + seconds, id);
}

/** Records that nobody will collect the question's exact answer. An approval keeps its holder, who is to run it. */
export function forgetAsker(journal: Journal, id: string): void {
  journal.run("UPDATE decisions SET holder = NULL, expires = NULL WHERE id = ?", id);
}

/** Whether a messenger has yet to send the question. */
export function isStillToSend(journal: Journal, id: string): boolean {
  return journal.has("SELECT 1 FROM deliveries WHERE question = ? AND state = 'queued'", id);
}

/** In a transaction: deletes the approvals and questions that were over by `before`. An owner gate stays with its mission. */
export function pruneDecisions(journal: Journal, before: number): void {
  const outliving = `SELECT id FROM decisions
    WHERE question != id AND ended < ? AND (kind != 'gate' OR closed IS NOT NULL)`;
  for (const id of journal.column(outliving, before)) detachQuestion(journal, id);
  const over = "(question = id AND ended < ?1) OR (kind = 'approval' AND expires < ?1 AND question IS NULL)";
  journal.run(`DELETE FROM decisions WHERE ${over}`, before);
}
