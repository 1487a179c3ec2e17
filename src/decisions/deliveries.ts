import { plainText } from "../base/text/plain_text.ts";
import type { Transport } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";
import type { OutgoingMessage, Post } from "../messengers/messenger.ts";
import { followClock } from "../store/clock.ts";
import type { Journal } from "../store/journal.ts";
import { masked } from "../store/messages.ts";
import type { Address } from "./addresses.ts";
import { typeOf } from "./attachments.ts";
import { pageLink } from "./page_address.ts";
import { maskedAttachmentPath } from "./question_files.ts";
import { closeQuestion, markDelivered, type Question, readQuestion } from "./questions.ts";
import { originLine } from "./request.ts";

/** A question's way to one messenger, or to the phone page. */
export interface Delivery {
  readonly question: string;
  readonly transport: Exclude<Transport, "local">;
  /** `dropped`: the question ended first. */
  readonly state: "queued" | "sent" | "uncertain" | "failed" | "dropped";
  readonly sendsDone: number;
  readonly failingSince: number | null;
  readonly problem: string | null;
}

type Key = Pick<Delivery, "question" | "transport">;

const COLUMNS = "question, transport, state, sends_done AS sendsDone, failing_since AS failingSince, problem";

/** ntfy can only tell of a question, so that alone does not count as asking it. */
export function takesAnswers(transport: string): boolean {
  return transport !== "ntfy";
}

export function deliveriesOf(journal: Journal, question: string): Delivery[] {
  return journal.all(`SELECT ${COLUMNS} FROM deliveries WHERE question = ?`, question);
}

export interface OpenDelivery extends Delivery {
  readonly kind: "question" | "notice";
  readonly address: Address;
}

/** Those that are still to be sent, or whose answer is awaited, oldest first. */
export function openDeliveries(journal: Journal, transport: Delivery["transport"]): OpenDelivery[] {
  return journal.all<Omit<OpenDelivery, "address"> & { address: string }>(
    `SELECT ${COLUMNS}, request ->> 'kind' AS kind, coalesce(request -> 'addresses' -> transport, '{}') AS address
     FROM deliveries CROSS JOIN questions ON id = question
     WHERE deliveries.rowid IN (
       SELECT rowid FROM deliveries WHERE state = 'queued' AND transport = ?1
       UNION SELECT deliveries.rowid FROM questions CROSS JOIN deliveries ON question = id
       WHERE ended IS NULL AND transport = ?1 AND ?2 AND state IN ('sent', 'uncertain')
     ) ORDER BY deliveries.rowid`,
    transport,
    Number(takesAnswers(transport)),
  ).map((row) => ({ ...row, address: JSON.parse(row.address) }));
}

/** Made from the journal's copy, so masked. */
export function outgoingMessageOf(journal: Journal, { id, request: stored }: Question): OutgoingMessage {
  const { kind, title, body, choices, allowsText, declineLabel, attachments, origin } = stored;
  return {
    id,
    isQuestion: kind === "question",
    title: plainText(title).trim(),
    body: plainText(body).replace(/^\n+/, "").trimEnd(),
    from: originLine(origin),
    link: pageLink(journal, stored),
    isMasked: stored.isMasked,
    choices: choices.map((choice) => ({ ...choice, label: plainText(choice.label) })),
    allowsText,
    declineLabel: declineLabel && plainText(declineLabel),
    attachments: attachments.map(({ filename }, i) => ({
      path: maskedAttachmentPath(journal, id, i),
      filename,
      ...typeOf(filename),
    })),
  };
}

/** Remembers whose message this is, so that a reply to it finds its question, and its controls are taken off. */
export function recordPost(
  journal: Journal,
  { question, transport }: Key,
  { chat, message }: Post,
  hasControls: boolean,
): void {
  journal.run(
    "INSERT OR IGNORE INTO posts (transport, chat, message, question, has_controls, ts) VALUES (?, ?, ?, ?, ?, ?)",
    ...[transport, chat, message, question, Number(hasControls), journal.clock.now()],
  );
}

/** A message that still has controls although its question has ended. */
export function nextPostToSettle(
  journal: Journal,
  transport: MessengerName,
): (Post & { question: string }) | undefined {
  return journal.get(
    `SELECT chat, message, question FROM posts CROSS JOIN questions ON id = question
     WHERE has_controls AND transport = ? AND ended IS NOT NULL ORDER BY ended LIMIT 1`,
    transport,
  );
}

export function markSettled(journal: Journal, transport: MessengerName, { chat, message }: Post): void {
  journal.run(
    "UPDATE posts SET has_controls = 0 WHERE transport = ? AND chat = ? AND message = ?",
    transport,
    chat,
    message,
  );
}

function update(
  journal: Journal,
  { question, transport }: Key,
  changes: string,
  ...values: (string | number | null)[]
): void {
  journal.run(
    `UPDATE deliveries SET ${changes} WHERE question = ? AND transport = ?`,
    ...values,
    question,
    transport,
  );
}

/** `doubt` is why the send may not have arrived. It is not made again. */
export function noteSend(journal: Journal, delivery: Delivery, doubt?: string): void {
  journal.run(
    "UPDATE deliveries SET failing_since = NULL, problem = NULL WHERE state = 'queued' AND transport = ? AND failing_since IS NOT NULL",
    delivery.transport,
  );
  update(
    journal,
    delivery,
    "sends_done = sends_done + 1, problem = coalesce(?, problem)",
    doubt ? masked(doubt) : null,
  );
}

/** Tells the asker why an answer may go unheard. Its silence then no longer counts as a timeout. */
export function noteDoubt(journal: Journal, key: Key, doubt: string): void {
  update(journal, key, "problem = ?", masked(doubt));
}

/** Starts a delivery afresh, for the chat or bot that the settings now name. */
export function readdress(journal: Journal, delivery: OpenDelivery, { chat, answerers, bot }: Address): void {
  const { question, transport, state, address } = delivery;
  journal.transaction(() => {
    journal.run(
      "UPDATE questions SET request = json_set(request, '$.addresses.' || ?, json(?)) WHERE id = ?",
      ...[transport, JSON.stringify({ ...address, chat, answerers, bot }), question],
    );
    if (state === "queued") return update(journal, delivery, "sends_done = 0");
    if (readQuestion(journal, question)?.outcome) return;
    // To another bot, the same numbers are other messages.
    if (address.bot !== undefined && address.bot !== bot) {
      journal.run("DELETE FROM posts WHERE question = ? AND transport = ?", question, transport);
    }
    update(journal, delivery, "state = 'queued', sends_done = 0, failing_since = NULL");
    noteDoubt(
      journal,
      delivery,
      `the ${transport} chat or bot was changed, so the question was posted again, and its first message takes no answer.`,
    );
  });
}

/** An outage holds up all that waits for the messenger, not only the first in line. */
export function noteSetback(journal: Journal, transport: MessengerName, problem: string): void {
  journal.run(
    "UPDATE deliveries SET failing_since = coalesce(failing_since, ?), problem = ? WHERE state = 'queued' AND transport = ?",
    ...[followClock(journal), masked(problem), transport],
  );
}

/** Starts the question's clock, or ends it if no way to the person is left. */
export function endDelivery(
  journal: Journal,
  key: Key,
  state: "sent" | "uncertain" | "failed",
  problem?: string,
): void {
  journal.transaction(() => {
    update(
      journal,
      key,
      "state = ?, problem = coalesce(?, problem)",
      state,
      problem ? masked(problem) : null,
    );
    const question = readQuestion(journal, key.question);
    if (!question) return;
    // An alert that opens the page has brought the question to the person, as a messenger does.
    if (key.transport === "ntfy" && state === "sent" && pageLink(journal, question.request)) {
      journal.run(
        "UPDATE deliveries SET state = 'sent' WHERE question = ? AND transport = 'page' AND state = 'queued'",
        key.question,
      );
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
    closeQuestion(journal, key.question, {
      status: "failed",
      reason: ways.map(({ problem }) => problem).join(" "),
    });
  });
}

/** Whether an answer was typed on this messenger within the last `seconds`, so that a correction may still come. */
export function wasJustTyped(journal: Journal, transport: MessengerName, seconds: number): boolean {
  return journal.get(
    "SELECT 1 FROM questions WHERE ended > ? AND outcome ->> '$.by.transport' = ? AND outcome ->> 'text' IS NOT NULL",
    journal.clock.now() - seconds,
    transport,
  ) !== undefined;
}

/** Whether a question on this messenger ended within the last `seconds`, so that a late tap may still come. */
export function hasJustEnded(journal: Journal, transport: MessengerName, seconds: number): boolean {
  return journal.get(
    `SELECT 1 FROM questions CROSS JOIN deliveries ON question = id
     WHERE ended BETWEEN ? AND ? AND transport = ? AND state IN ('queued', 'sent', 'uncertain')
       AND request ->> 'kind' = 'question'`,
    journal.clock.now() - seconds,
    journal.clock.now(),
    transport,
  ) !== undefined;
}
