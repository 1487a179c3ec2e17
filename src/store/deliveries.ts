import type { Transport } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import { followClock } from "./clock.ts";
import type { Journal } from "./journal.ts";
import { masked } from "./messages.ts";
import type { Address, QuestionRequest } from "./question_request.ts";
import { readQuestion, recordedQuestion } from "./questions.ts";
import { closeQuestion } from "./settle.ts";

/** A messenger has only this much room for a link. */
const LONGEST_LINK = 300;
const THIS_MACHINE = /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[::1\])$/;

/** A message that a messenger's service holds. */
export interface Post {
  readonly chat: string;
  readonly message: string;
}

/** A question's way to one messenger, or to the phone page. */
export interface Delivery {
  readonly question: string;
  readonly transport: Exclude<Transport, "local">;
  /** `dropped`: the question ended first. */
  readonly state: "queued" | DeliveryEnd | "dropped";
  readonly sendsDone: number;
  readonly failingSince?: number;
  readonly problem?: string;
}

type DeliveryEnd = "sent" | "uncertain" | "failed";
type Key = Pick<Delivery, "question" | "transport">;

const COLUMNS = "question, transport, state, sends_done AS sendsDone, failing_since AS failingSince, problem";
/** An empty problem leaves the one before it. */
const KEEP_PROBLEM = "problem = coalesce(nullif(?, ''), problem)";
const AT_POST = "transport = ? AND chat = :chat AND message = :message";

/** ntfy can only tell of a question, so that alone does not count as asking it. */
export function takesAnswers(transport: string): boolean {
  return transport !== "ntfy";
}

/** The phone page's address, while it is on and a device is paired. */
export function pageAddress(journal: Journal): string | undefined {
  const sql = "SELECT value ->> 'url' FROM meta WHERE key = 'page' AND EXISTS (SELECT 1 FROM devices)";
  return journal.value(sql);
}

/** Where a phone can answer the question, if anywhere. On a phone, a loopback address would lead to the phone itself. */
export function pageLink(journal: Journal, { kind, approveVia }: QuestionRequest): string | undefined {
  if (kind === "notice" || approveVia?.includes("phone") === false) return undefined;
  const url = URL.parse(pageAddress(journal) ?? "");
  return url && !THIS_MACHINE.test(url.hostname) && url.href.length <= LONGEST_LINK ? url.href : undefined;
}

export function deliveriesOf(journal: Journal, question: string): Delivery[] {
  return journal.all(`SELECT ${COLUMNS} FROM deliveries WHERE question = ?`, question);
}

export interface OpenDelivery extends Delivery {
  readonly kind: "question" | "notice";
  readonly address: Address;
}

/** The deliveries that are still to be sent, or whose answer is awaited, oldest first. */
export function openDeliveries(journal: Journal, transport: Delivery["transport"]): OpenDelivery[] {
  const sql = `SELECT ${COLUMNS}, request ->> 'kind' AS kind,
      coalesce(request -> 'addresses' -> transport, '{}') AS addressJson
    FROM deliveries CROSS JOIN questions ON id = question WHERE deliveries.rowid IN (
      SELECT rowid FROM deliveries WHERE state = 'queued' AND transport = ?1
      UNION SELECT deliveries.rowid FROM questions CROSS JOIN deliveries ON question = id
      WHERE ended IS NULL AND transport = ?1 AND ?2 AND state IN ('sent', 'uncertain')
    ) ORDER BY deliveries.rowid`;
  return journal.all(sql, transport, takesAnswers(transport));
}

/** Undefined if the question was not given to that messenger. */
export function addressOn(journal: Journal, question: string, transport: MessengerName): Address | undefined {
  return recordedQuestion(journal, question)?.request.addresses?.[transport];
}

/** Records a question's message, so that a reply to it finds the question, and its controls are taken off. */
export function recordPost(journal: Journal, key: Key, { chat, message }: Post, hasControls: boolean): void {
  // The question may have ended and been pruned while its message was on the way.
  const sql = `INSERT OR IGNORE INTO posts (transport, question, chat, message, has_controls, ts)
    SELECT :transport, id, ?, ?, ?, ? FROM questions WHERE id = :question`;
  journal.run(sql, key, chat, message, hasControls, journal.clock.now());
}

/** For how long after a question's end the person may be watching its message. */
const NEW_OUTCOME_SECONDS = 60;

/** A message that still has controls although its question has ended. The newest outcome comes first. */
export function nextPostToSettle(
  journal: Journal,
  transport: MessengerName,
): (Post & Key & { readonly isNew: boolean }) | undefined {
  // Each query follows an index, so that neither sorts a backlog.
  const [columns, unsettled] = ["chat, message, question, transport", "has_controls AND transport = ?"];
  const justEnded =
    `SELECT ${columns}, 1 AS isNew FROM questions CROSS JOIN posts INDEXED BY posts_by_question
    ON question = id WHERE ${unsettled} AND ended > ? ORDER BY ended DESC LIMIT 1`;
  const older = `SELECT ${columns}, 0 AS isNew FROM posts INDEXED BY posts_with_controls CROSS JOIN questions
    ON id = question WHERE ${unsettled} AND ended IS NOT NULL ORDER BY posts.rowid DESC LIMIT 1`;
  return journal.get(justEnded, transport, journal.clock.now() - NEW_OUTCOME_SECONDS) ??
    journal.get(older, transport);
}

export function markSettled(journal: Journal, transport: MessengerName, post: Post): void {
  journal.run(`UPDATE posts SET has_controls = 0 WHERE ${AT_POST}`, post, transport);
}

function update(journal: Journal, key: Key, changes: string, ...values: (string | undefined)[]): void {
  const sql = `UPDATE deliveries SET ${changes} WHERE question = :question AND transport = :transport`;
  journal.run(sql, key, ...values);
}

/** `doubt` is why the send may not have arrived. It is not made again. */
export function recordSend(journal: Journal, delivery: Delivery, doubt?: string): void {
  const sql = `UPDATE deliveries SET failing_since = NULL, problem = NULL
    WHERE state = 'queued' AND transport = ? AND failing_since IS NOT NULL`;
  journal.run(sql, delivery.transport);
  update(journal, delivery, `sends_done = sends_done + 1, ${KEEP_PROBLEM}`, masked(doubt ?? ""));
}

/** Tells the asker why an answer may go unheard. Its silence then no longer counts as a timeout. */
export function recordDoubt(journal: Journal, key: Key, doubt: string): void {
  update(journal, key, "problem = ?", masked(doubt));
}

/** Starts a delivery afresh, for the chat or bot that the settings now name. */
export function readdress(journal: Journal, delivery: OpenDelivery, { chat, answerers, bot }: Address): void {
  const { question, transport, state, address } = delivery;
  journal.transaction(() => {
    const sql =
      "UPDATE decisions SET request = json_set(request, '$.addresses.' || ?, json(?)) WHERE question = ?";
    journal.run(sql, transport, JSON.stringify({ ...address, chat, answerers, bot }), question);
    if (state === "queued") return update(journal, delivery, "sends_done = 0");
    if (readQuestion(journal, question)?.outcome) return;
    // To another bot, the same numbers are other messages.
    if (address.bot !== undefined && address.bot !== bot) {
      journal.run("DELETE FROM posts WHERE question = ? AND transport = ?", question, transport);
    }
    update(journal, delivery, "state = 'queued', sends_done = 0, failing_since = NULL");
    const doubt =
      `the ${transport} chat or bot was changed, so the question was posted again, and its first message takes no answer.`;
    recordDoubt(journal, delivery, doubt);
  });
}

/** An outage holds up all that waits for the messenger, not only the first in line. */
export function recordSetback(journal: Journal, transport: MessengerName, problem: string): void {
  const sql = `UPDATE deliveries SET failing_since = coalesce(failing_since, ?), problem = ?
    WHERE state = 'queued' AND transport = ?`;
  journal.run(sql, followClock(journal), masked(problem), transport);
}

/** Starts a question's clock, and ends a notice. Only the first delivery counts. */
export function markDelivered(journal: Journal, id: string): void {
  journal.transaction(() => {
    const question = readQuestion(journal, id);
    if (!question || question.delivered !== undefined || question.outcome) return;
    const { kind, timeoutSeconds } = question.request;
    const time = followClock(journal);
    const deadline = kind === "question" && timeoutSeconds > 0 ? time + timeoutSeconds : null;
    const sql = "UPDATE decisions SET delivered = ?, deadline = ?, booted = ? WHERE question = ?";
    journal.run(sql, time, deadline, time - journal.clock.uptime(), id);
    if (kind === "notice") closeQuestion(journal, id, { status: "delivered" });
  });
}

/** Starts the question's clock, or ends the question if no way to the person is left. */
export function endDelivery(journal: Journal, key: Key, state: DeliveryEnd, problem = ""): void {
  journal.transaction(() => {
    update(journal, key, `state = ?, ${KEEP_PROBLEM}`, state, masked(problem));
    const question = readQuestion(journal, key.question);
    if (!question) return;
    // An alert that opens the page has brought the question to the person, as a messenger does.
    if (key.transport === "ntfy" && state === "sent" && pageLink(journal, question.request)) {
      update(journal, { ...key, transport: "page" }, "state = iif(state = 'queued', 'sent', state)");
    }
    if (question.delivered !== undefined) return;
    const isQuestion = question.request.kind === "question";
    const ways = deliveriesOf(journal, key.question).filter(({ transport }) =>
      !isQuestion || takesAnswers(transport)
    );
    // A question that may have arrived can still be answered. Of a notice, nothing more will be heard.
    if (ways.some(({ state }) => state === "sent" || (isQuestion && state === "uncertain"))) {
      return markDelivered(journal, key.question);
    }
    if (ways.some(({ state }) => state === "queued")) return;
    const reason = ways.map(({ problem }) => problem).join(" ");
    closeQuestion(journal, key.question, { status: "failed", reason });
  });
}

/** Whether an answer was typed on this messenger within the last `seconds`, so that a correction may still come. */
export function wasJustTyped(journal: Journal, transport: MessengerName, seconds: number): boolean {
  const sql = `SELECT 1 FROM questions
    WHERE ended > ? AND outcome ->> '$.by.transport' = ? AND outcome ->> 'text' IS NOT NULL`;
  return journal.has(sql, journal.clock.now() - seconds, transport);
}

/** Whether a question on this messenger ended within the last `seconds`, so that a late tap may still come. */
export function hasJustEnded(journal: Journal, transport: MessengerName, seconds: number): boolean {
  const sql = `SELECT 1 FROM questions CROSS JOIN deliveries ON question = id
    WHERE ended BETWEEN ? AND ? AND transport = ? AND state IN ('queued', 'sent', 'uncertain') AND kind != 'notice'`;
  return journal.has(sql, journal.clock.now() - seconds, journal.clock.now(), transport);
}

/** Whether a question that is still open was posted on this messenger before `time`. */
export function hasOpenPostBefore(journal: Journal, transport: MessengerName, time: number): boolean {
  const sql = `SELECT 1 FROM questions CROSS JOIN posts ON question = id
    WHERE ended IS NULL AND transport = ? AND ts < ?`;
  return journal.has(sql, transport, time);
}

/** The id of the question or notice that a message belongs to. */
export function questionAt(journal: Journal, transport: MessengerName, post: Post): string | undefined {
  return journal.value(`SELECT question FROM posts WHERE ${AT_POST}`, post, transport);
}

/** A question, with its latest message in one chat. */
export interface PostedQuestion extends Post {
  readonly id: string;
  readonly transport: MessengerName;
  readonly posted: number;
  readonly ended?: number;
  readonly status?: string;
}

/** The questions in a chat that are open, or ended after `since`. */
export function postedQuestions(
  journal: Journal,
  transport: MessengerName,
  chat: string,
  since: number,
): PostedQuestion[] {
  const sql = `SELECT id, transport, chat, message, max(ts) AS posted, ended, outcome ->> 'status' AS status
    FROM questions CROSS JOIN posts ON question = id
    WHERE (ended IS NULL OR ended > ?) AND transport = ? AND chat = ? AND kind != 'notice' GROUP BY id`;
  return journal.all(sql, since, transport, chat);
}

/** Whether a notice came between a question and a later message. A notice whose delivery is uncertain has no post. */
export function hasNoticeBetween(journal: Journal, question: PostedQuestion, later: string): boolean {
  const sql =
    `SELECT 1 FROM questions CROSS JOIN deliveries ON question = id LEFT JOIN posts USING (question, transport)
    WHERE (ended IS NULL OR ended > :posted) AND kind = 'notice' AND transport = :transport AND (state = 'uncertain' OR
      chat = :chat AND CAST(message AS INTEGER) BETWEEN CAST(:message AS INTEGER) AND CAST(:later AS INTEGER))`;
  return journal.has(sql, { ...question, later });
}
