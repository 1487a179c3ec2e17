// Recording an ask, and reading what a new call depends on: the earlier asks, their texts and the notes.

import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import { type CallOutcome, type CallState, hasAgentFailed } from "./calls.ts";
import type { Journal } from "./journal.ts";

/** A text that was kept with an ask. One without a name is the ask's own long message. */
export interface ContextRef {
  readonly name?: string;
  readonly sha256: string;
  readonly bytes: number;
}

/** Where an agent's work is done: in hail's own child, by a command that may pass it on, or in a known gateway. */
export type RunsIn = "child" | "command" | "gateway";

export interface NewCall {
  /** The id of its message. */
  readonly ask: number;
  readonly state: "queued" | "running" | "refused";
  readonly parent?: number;
  readonly isMirrored: boolean;
  readonly audit?: number;
  readonly lease?: string;
  readonly host?: string;
  readonly folder?: string;
  /** The project of its caller, and that of its folder if the folder is on this machine. */
  readonly project: string;
  readonly folderProject?: string;
  readonly choices: object;
  readonly context: readonly ContextRef[];
  readonly runsIn: RunsIn;
}

/** This process is the holder of a call that is not refused. */
export function addCall(journal: Journal, call: NewCall): void {
  const isRefused = call.state === "refused";
  journal.run(
    `INSERT INTO calls (ask, parent, state, has_started, outcome, holder, is_mirrored, audit, lease, host, folder, project,
     folder_project, choices, context, runs_in)
     VALUES (?, (SELECT ask FROM calls WHERE ask = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    call.ask,
    call.parent ?? null,
    isRefused ? "ended" : call.state,
    Number(call.state === "running"),
    isRefused ? "refused" : null,
    isRefused ? null : journal.locks.id,
    Number(call.isMirrored),
    call.audit ?? null,
    call.lease ?? null,
    call.host ?? null,
    call.folder ?? null,
    call.project,
    call.folderProject ?? null,
    JSON.stringify(call.choices),
    JSON.stringify(call.context, ["name", "sha256", "bytes"]),
    call.runsIn,
  );
}

/** An ask, with its call. */
export interface RecordedAsk {
  readonly id: number;
  readonly thread: string;
  readonly hop: number;
  readonly mode: string;
  readonly agent: string;
  readonly state: CallState;
  readonly outcome: CallOutcome | null;
  readonly holder: string | null;
  readonly task: string | null;
  readonly lease: string | null;
  readonly host: string | null;
  readonly folder: string | null;
  /** JSON. */
  readonly choices: string;
  readonly runsIn: RunsIn;
}

const RECORDED_ASK =
  `SELECT id, thread, hop, mode, recipient AS agent, state, outcome, holder, task, lease, host, folder,
  choices, runs_in AS runsIn`;

export function readAsk(journal: Journal, id: number): RecordedAsk | undefined {
  return journal.get(`${RECORDED_ASK} FROM messages CROSS JOIN calls ON ask = id WHERE id = ?`, id);
}

/** The thread's last ask, or its last from `sender`, to `agent` and before the message `before`. */
export function lastAsk(
  journal: Journal,
  thread: string,
  { sender, agent, before = Number.MAX_SAFE_INTEGER }: { sender?: string; agent?: string; before?: number } =
    {},
): RecordedAsk | undefined {
  // Each `+` keeps SQLite on the thread's index, away from one that holds every ask.
  return journal.get(
    `${RECORDED_ASK} FROM messages CROSS JOIN calls ON ask = id WHERE thread = ? AND +kind = 'ask'
     AND sender = coalesce(?, sender) AND recipient = coalesce(?, recipient) AND +id < ? ORDER BY id DESC LIMIT 1`,
    thread,
    sender ?? null,
    agent ?? null,
    before,
  );
}

/** The sender's last ask in any thread: of `agent`, and from or in `project`, as far as those are given. */
export function lastAskAnywhere(
  journal: Journal,
  sender: string,
  { agent, project }: { agent?: string; project?: string },
): RecordedAsk | undefined {
  // Only a plain comparison lets SQLite use the index of an agent's asks.
  return journal.get(
    `${RECORDED_ASK} FROM messages CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND sender = ?1
     AND ${
      agent === undefined ? "?2 IS NULL" : "recipient = ?2"
    } AND (?3 IS NULL OR ?3 IN (project, folder_project))
     ORDER BY ts DESC LIMIT 1`,
    sender,
    agent ?? null,
    project ?? null,
  );
}

/** The asks that `agent` is working on, deepest first. A queued one has not reached it yet. */
export function runningAsksTo(journal: Journal, agent: string): RecordedAsk[] {
  return journal.all(
    `${RECORDED_ASK} FROM calls CROSS JOIN messages ON id = ask WHERE state = 'running' AND recipient = ?
     ORDER BY hop DESC, id DESC`,
    agent,
  );
}

export function hasOpenAskAt(journal: Journal, thread: string, hop: number): boolean {
  const sql =
    "SELECT 1 FROM calls CROSS JOIN messages ON id = ask WHERE state != 'ended' AND thread = ? AND hop = ?";
  return journal.get(sql, thread, hop) !== undefined;
}

/** The agents' asks since the person last asked, answered or left a note. */
export function asksSincePerson(journal: Journal, thread: string): number {
  return journal.get<{ asks: number }>(
    `SELECT count(*) AS asks FROM messages WHERE thread = ?1 AND +kind = 'ask' AND id > coalesce((
       SELECT max(id) FROM messages WHERE thread = ?1 AND sender IN (?2, ?3) AND +kind IN ('ask', 'answer', 'human')
     ), 0)`,
    thread,
    PERSON,
    NOTE_AUTHOR,
  )!.asks;
}

/** An ask that reached its agent and has ended. `ask` and `outcome` are the ids of their messages. */
export interface Exchange {
  readonly ask: number;
  readonly outcome: number;
  readonly agent: string;
  readonly isAnswered: boolean;
  readonly context: readonly ContextRef[];
}

/**
 * What `asker` has asked in the thread, in the order in which it ended. The person's exchanges are those with any
 * agent, and an agent's only those with `agent`. Asks that are open, were cancelled or never started are left out.
 */
export function exchangesOf(journal: Journal, thread: string, asker: string, agent: string): Exchange[] {
  return journal.all<{ ask: number; end: number; agent: string; outcome: CallOutcome; context: string }>(
    `SELECT ask, end_message AS end, recipient AS agent, outcome, context FROM messages CROSS JOIN calls ON ask = id
     WHERE thread = ? AND sender = ? AND recipient = coalesce(?, recipient) AND +end_message IS NOT NULL ORDER BY +end_message`,
    thread,
    asker,
    asker === PERSON ? null : agent,
  ).filter(({ outcome }) => outcome === "answered" || hasAgentFailed(outcome))
    .map(({ ask, end, agent, outcome, context }) => ({
      ask,
      outcome: end,
      agent,
      isAnswered: outcome === "answered",
      context: JSON.parse(context),
    }));
}

/** Records whether the call's agent waits for the person on another machine. */
export function markRemoteWait(journal: Journal, ask: number, isWaiting: boolean): void {
  journal.run("UPDATE calls SET asking_since = ? WHERE ask = ?", isWaiting ? journal.clock.now() : null, ask);
}

/**
 * The waits for the person's answer or approval, oldest first, of the agent at that hop and of those that it has asked
 * in turn: the waits that go on, and those that ended after `since`.
 */
export function waitsForPerson(
  journal: Journal,
  { agent, thread, hop, anyThread }: { agent: string; thread: string; hop: number; anyThread: boolean },
  since: number,
): { created: number; ended: number | null }[] {
  return journal.all<{ waiter: string | null; created: number; ended: number | null }>(
    `SELECT holder AS waiter, created, ended FROM questions
     WHERE (ended IS NULL AND (holder IS NOT NULL OR expires > ?5) OR ended > ?6) AND kind != 'notice'
       AND (sender = ?1 AND (thread = ?2 OR ?4) OR thread = ?2 AND hop > ?3)
     UNION ALL SELECT holder, created, NULL FROM decisions
     WHERE closed IS NULL AND kind = 'approval' AND state = 'awaiting' AND expires > ?5 AND holder IS NOT NULL
       AND sender = ?1 AND (subject ->> 'thread' = ?2 OR ?4)
     UNION ALL SELECT holder, asking_since, NULL FROM calls CROSS JOIN messages ON id = ask
     WHERE state = 'running' AND asking_since IS NOT NULL
       AND (thread = ?2 AND (hop > ?3 OR hop = ?3 AND recipient = ?1) OR sender = ?1 AND ?4)
     ORDER BY created`,
    agent,
    thread,
    hop,
    Number(anyThread),
    journal.clock.now(),
    since,
  ).filter(({ waiter, ended }) => ended !== null || waiter === null || journal.locks.isAlive(waiter));
}

/** Empty once the message has been pruned. */
export function startOfMessage(journal: Journal, id: number, characters: number): string {
  const sql = "SELECT substr(text, 1, ?) AS text FROM messages WHERE id = ?";
  return journal.get<{ text: string }>(sql, characters, id)?.text ?? "";
}

/** The person's last notes on the thread, oldest first. */
export function latestNotes(journal: Journal, thread: string, limit: number): string[] {
  const sql = "SELECT text FROM messages WHERE thread = ? AND kind = 'human' ORDER BY id DESC LIMIT ?";
  return journal.all<{ text: string }>(sql, thread, limit).reverse().map(({ text }) => text);
}
