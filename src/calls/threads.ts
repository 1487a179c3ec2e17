import { orAfter, until } from "../base/async.ts";
import { refusal } from "../base/errors.ts";
import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import { type Actor, auditCall } from "../store/audit.ts";
import { ENDING_LIMIT_SECONDS } from "../store/calls.ts";
import { reap } from "../store/reap.ts";
import { unknownId } from "../store/ids.ts";
import type { Journal } from "../store/journal.ts";
import { addMessage, masked, type Message } from "../store/messages.ts";
import { checkMessage } from "./request.ts";
import { orderCallsToEnd } from "../store/stop_orders.ts";

export interface ThreadSummary {
  readonly thread: string;
  readonly started: number;
  readonly last: number;
  readonly messages: number;
  readonly stopped: number;
}

/** Whether the thread is stopped. Throws `not_found` if there is no such thread. */
function isKnownAndStopped(journal: Journal, thread: string): boolean {
  const row = journal.get<{ stopped: number }>("SELECT stopped FROM threads WHERE thread = ?", thread);
  if (!row) throw unknownId(journal, "thread", thread);
  return row.stopped !== 0;
}

/** Oldest first. Throws `not_found` for a thread without messages. */
export function threadMessages(journal: Journal, thread: string): Message[] {
  const messages = journal.all<Message>("SELECT * FROM messages WHERE thread = ? ORDER BY id", thread);
  if (messages.length === 0) throw unknownId(journal, "thread", thread);
  return messages;
}

/** The most recently active first. */
export function latestThreads(journal: Journal, limit: number): ThreadSummary[] {
  return journal.all<ThreadSummary>(
    `SELECT thread, (SELECT ts FROM messages WHERE id = active.last) AS last,
       (SELECT ts FROM messages WHERE thread = active.thread ORDER BY id LIMIT 1) AS started,
       (SELECT count(*) FROM messages WHERE thread = active.thread) AS messages,
       EXISTS (SELECT 1 FROM threads WHERE thread = active.thread AND stopped) AS stopped
     FROM thread_activity AS active ORDER BY active.last DESC LIMIT ?`,
    limit,
  );
}

/** Refuses further calls in the thread, and ends those in flight. Resolves when they have ended, or in a while. */
export async function stopThread(
  journal: Journal,
  thread: string,
  by: Actor,
  signal: AbortSignal,
): Promise<{ inFlight: number; stillRunning: number }> {
  // What the thread's agents have asked or sent in other threads is its work too.
  const inThread = `ask IN (
    WITH RECURSIVE above (open, at) AS (
      SELECT ask, ask FROM calls WHERE state != 'ended' UNION SELECT open, parent FROM above JOIN calls ON ask = at
    )
    SELECT open FROM above CROSS JOIN messages ON id = at WHERE thread = ?
  )`;
  const record = (): void => {
    const wasStopped = isKnownAndStopped(journal, thread);
    if (by.name === PERSON) journal.run("DELETE FROM agent_stops WHERE thread = ?", thread);
    else if (!wasStopped) journal.run("INSERT OR IGNORE INTO agent_stops (thread) VALUES (?)", thread);
    journal.run("UPDATE threads SET stopped = 1 WHERE thread = ?", thread);
    // Marked one by one, so that a quick resume cannot save them.
    const marked = journal.all<{ ask: number }>(
      `UPDATE calls SET stopping = 1 WHERE ${inThread} RETURNING ask`,
      thread,
    );
    for (const { ask } of marked) auditCall(journal, "cancel_requested", by, ask);
  };
  const openCalls = (): number[] =>
    journal.all<{ ask: number }>(`SELECT ask FROM calls WHERE ${inThread}`, thread).map(({ ask }) => ask);
  const inFlight = await orderCallsToEnd(
    journal,
    { openCalls, order: { kind: "stop", thread }, record },
    signal,
  );
  const running = (): number => {
    reap(journal);
    return journal.all(`SELECT 1 FROM calls WHERE stopping AND ${inThread}`, thread).length;
  };
  await until(() => running() === 0 || undefined, orAfter(signal, ENDING_LIMIT_SECONDS));
  return { inFlight, stillRunning: running() };
}

export function resumeThread(journal: Journal, thread: string, caller: string): void {
  journal.transaction(() => {
    const isStopped = isKnownAndStopped(journal, thread);
    const wasAgentsStop = journal.run("DELETE FROM agent_stops WHERE thread = ?", thread).changes > 0;
    if (isStopped && caller !== PERSON && !wasAgentsStop) {
      throw refusal(`the person stopped thread ${thread}, and only the person can resume it.`);
    }
    journal.run("UPDATE threads SET stopped = 0 WHERE thread = ?", thread);
  });
}

/** Leaves a note that agents see on their next call in the thread. */
export function addNote(journal: Journal, thread: string, note: string, caller: string): void {
  if (caller !== PERSON) {
    throw refusal("agents read a note as the person's words, so only the person can leave one.");
  }
  checkMessage(note);
  isKnownAndStopped(journal, thread);
  const text = masked(note.trim());
  addMessage(journal, { thread, hop: 0, sender: NOTE_AUTHOR, recipient: "", kind: "human", mode: "", text });
}

/** The one who has asked in the thread from outside any call, unless there are several. */
export function starterOf(journal: Journal, thread: string): string | undefined {
  const starters = journal.all<{ sender: string }>(
    `SELECT DISTINCT sender FROM messages WHERE thread = ?1 AND +kind = 'ask'
     AND hop = (SELECT min(hop) FROM messages WHERE thread = ?1 AND +kind = 'ask')`,
    thread,
  );
  return starters.length === 1 ? starters[0]!.sender : undefined;
}
