// What no command shows or does. Other tests' SQL is only about a table that is their subject.

import { entryOf } from "../../src/live/transcript.ts";
import type { Machine } from "./machine.ts";
import { until } from "./waiting.ts";

/** Waits until some of a running call's reply is in the journal, where it outlasts a kill. */
export function untilPartialReplySaved(machine: Machine) {
  return until(
    "the partial reply is saved",
    () =>
      machine.query("SELECT 1 FROM events WHERE call IS NOT NULL AND kind = 'text' AND text != ''").length,
  );
}

/** How many calls are known to wait for the person on another machine. */
export function countRemoteWaits(machine: Machine) {
  return machine.query("SELECT 1 FROM calls WHERE asking_since").length;
}

/** The ids of the calls that were recorded as made on behalf of another call: one parent's id for each. */
export function parentCalls(machine: Machine) {
  return machine.query("SELECT parent FROM calls WHERE parent IS NOT NULL").map(({ parent }) => parent);
}

/** Rewrites how long every call took, or where it ran. */
export function rewriteCalls(machine: Machine, fields: { seconds?: number; host?: string; folder?: string }) {
  for (const [column, value] of Object.entries(fields)) {
    machine.query(`UPDATE calls SET ${column} = ?`, value);
  }
}

/** Makes every message, or the one with this id, that much older. */
export function ageMessages(machine: Machine, seconds: number, id = 0) {
  machine.query("UPDATE messages SET ts = ts - ?1 WHERE ?2 IN (0, id)", seconds, id);
}

/** Makes every message and task that much older. */
export function ageHistory(machine: Machine, seconds: number) {
  ageMessages(machine, seconds);
  machine.query("UPDATE tasks SET updated = updated - ?", seconds);
}

/** Each question's times in Unix seconds, oldest first. A time that has not come yet is null. */
export function questionTimes(machine: Machine) {
  if (!machine.query("SELECT 1 FROM sqlite_schema").length) return [];
  return machine.query(
    "SELECT request ->> 'title' AS title, created, delivered, deadline, ended FROM questions ORDER BY created",
  ) as {
    title: string;
    created: number;
    delivered: number | null;
    deadline: number | null;
    ended: number | null;
  }[];
}

/** Waits until hail knows that a question, or the one with this title, has reached the person. */
export function untilDelivered(machine: Machine, title?: string) {
  return until(
    "the question is delivered",
    () => questionTimes(machine).some((times) => times.delivered && (title ?? times.title) === times.title),
  );
}

/** The questions that have ended. `choice` is the index of the one that was taken. */
export function endedQuestions(machine: Machine) {
  return machine.query(
    `SELECT request ->> 'title' AS title, outcome ->> 'status' AS status, outcome ->> 'choice' AS choice
     FROM questions WHERE ended IS NOT NULL`,
  );
}

/** Puts every delivered question's deadline in the past. */
export function expireQuestions(machine: Machine) {
  machine.query("UPDATE decisions SET deadline = delivered - 1");
}

/** Makes every relayed question look as if its asker had long been silent. */
export function expireRelayedQuestions(machine: Machine) {
  machine.query("UPDATE decisions SET expires = 1");
}

/** Records the first choice as taken at a terminal, as a program that writes to the journal could. */
export function forgeAnswer(machine: Machine, id: string) {
  const outcome = JSON.stringify({ status: "answered", choice: 0, by: { transport: "cli" } });
  machine.query(
    "UPDATE decisions SET state = 'approved', outcome = ?, ended = 1 WHERE question = ?",
    outcome,
    id,
  );
}

/** Adds an approval with a chosen id. `subject` is JSON. */
export function insertApproval(machine: Machine, id: string, status: string, subject = "{}") {
  machine.query(
    `INSERT INTO decisions (id, kind, created, expires, sender, subject, state, closed)
     VALUES (?, 'approval', 0, 9e9, 'a', ?, ?, ?)`,
    id,
    subject,
    status,
    ["awaiting", "approved"].includes(status) ? null : 0,
  );
}

/** Each approval's status and expiry as stored, oldest first. `hail approvals` would settle them first. */
export function storedApprovals(machine: Machine) {
  return machine.query(
    "SELECT state AS status, expires FROM decisions WHERE kind = 'approval' ORDER BY created",
  );
}

export function expireApprovals(machine: Machine) {
  machine.query("UPDATE decisions SET expires = 1 WHERE kind = 'approval'");
}

/** The status of each challenge of the owner gate. */
export function challengeStatuses(machine: Machine) {
  return machine.query("SELECT state FROM decisions WHERE kind = 'gate'")
    .map(({ state }) => state === "awaiting" ? "pending" : state);
}

function liveEntries(machine: Machine) {
  return machine.query("SELECT * FROM events WHERE session IS NOT NULL ORDER BY seq")
    .map((row) => entryOf({ ...JSON.parse(String(row.details)), ...row }));
}

/** What is stored of live sessions, shared or not, as `role: text`. */
export function storedTranscript(machine: Machine) {
  return liveEntries(machine).map(({ role, text }) => `${role}: ${text}`);
}

/** Dates the live sessions' entries with this role at the start of 1970. */
export function ageTranscript(machine: Machine, role: string) {
  for (const entry of liveEntries(machine)) {
    if (entry.role === role) machine.query("UPDATE events SET ts = 0 WHERE seq = ?", entry.seq);
  }
}

/** Replaces the id of each agent program's conversation, as if the program had lost it. */
export function loseConversations(machine: Machine, id: string = crypto.randomUUID()) {
  machine.query("UPDATE conversations SET id = ?", id);
}

/** Waits until hail has recorded a post in a chat, or the one with this id, and so knows a reply to it. */
export function untilPostRecorded(machine: Machine, id: string | number = "") {
  return until(
    "the post is recorded",
    () => machine.query("SELECT 1 FROM posts WHERE ? IN ('', message)", String(id)).length,
  );
}

/** Makes the payloads of a task or a thread that much older. */
export function agePayloads(machine: Machine, id: string, seconds: number) {
  machine.query("UPDATE payloads SET kept_since = kept_since - ? WHERE id = ?", seconds, id);
}

/** For how many more seconds a task's exact result is kept. */
export function secondsLeftOfResult(machine: Machine, task: string) {
  const [{ kept_since }] = machine.query(
    "SELECT kept_since FROM payloads WHERE kind = 'result' AND id = ?",
    task,
  );
  return Number(kept_since) + 7 * 86_400 - Date.now() / 1000;
}

/** Whether a question has ended, or has been found past its deadline and waits for proof of the silence. */
export function isQuestionOverdue(machine: Machine, title = "%") {
  const sql =
    "SELECT 1 FROM questions WHERE coalesce(overdue, ended) IS NOT NULL AND request ->> 'title' LIKE ?";
  return machine.query(sql, title).length > 0;
}

/** What the daemon has found wrong with deliveries so far, which an asker is told only later. */
export function deliveryProblems(machine: Machine) {
  return machine.query("SELECT problem FROM deliveries WHERE problem IS NOT NULL")
    .map(({ problem }) => String(problem));
}

/** Makes the first `count` events that much older. */
export function ageEvents(machine: Machine, count: number, seconds: number) {
  const first = "SELECT seq FROM events ORDER BY seq LIMIT ?";
  machine.query(`UPDATE events SET ts = ts - ? WHERE seq IN (${first})`, seconds, count);
}
