// Recording an ask, and reading what a new call depends on: the earlier asks, their texts and the notes.

import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import { type CallOutcome, type CallState, hasAgentFailed } from "./calls.ts";
import type { Journal } from "./journal.ts";
import type { Waiter } from "./waiters.ts";

/** A text, image or PDF that was kept with an ask. A text without a name is the ask's own long message. */
export interface ContextRef {
  readonly name?: string;
  /** Absent for a text. The payload of any other is in base64. */
  readonly mediaType?: string;
  readonly sha256: string;
  readonly bytes: number;
}

/** Where an agent's work is done: in hail's own child, by a command that may pass it on, or in a known gateway. */
export type RunsIn = "child" | "command" | "gateway";

export interface NewCall {
  /** The id of its message. */
  readonly ask: number;
  readonly state: "queued" | "running" | "refused";
  readonly waitsInThread?: boolean;
  readonly isSteerable: boolean;
  readonly parent?: number;
  readonly isMirrored: boolean;
  readonly audit?: number;
  readonly lease?: string;
  readonly host?: string;
  readonly folder?: string;
  readonly worktree?: string;
  /** The git work tree that it may write in, and where it takes turns. */
  readonly workTree?: string;
  /** The project of its caller, and that of its folder if the folder is on this machine. */
  readonly project: string;
  readonly folderProject?: string;
  readonly choices: object;
  readonly context: readonly ContextRef[];
  readonly hasSchema?: boolean;
  /** The ask of the call whose request it tries again. */
  readonly earlierTry?: number;
  readonly runsIn: RunsIn;
  readonly waiter?: Waiter;
}

/** This process is the holder of a call that is not refused. */
export function addCall(journal: Journal, call: NewCall): void {
  const sql =
    `INSERT INTO calls (ask, parent, state, has_started, outcome, holder, is_mirrored, audit, lease, host,
      folder, worktree, project, folder_project, choices, context, runs_in, is_steerable, waits_in_thread, has_schema,
      work_tree, waiter, earlier_try)
    VALUES (:ask, (SELECT ask FROM calls WHERE ask = :parent), :state, :state = 'running', :outcome, :holder,
      :isMirrored, :audit, :lease, :host, :folder, :worktree, :project, :folderProject, :choices, :context, :runsIn,
      :isSteerable, coalesce(:waitsInThread, 0), coalesce(:hasSchema, 0), :workTree, :waiter,
      (SELECT ask FROM calls WHERE ask = :earlierTry))`;
  const life = call.state === "refused"
    ? { state: "ended", outcome: "refused" }
    : { holder: journal.locks.id };
  journal.run(sql, {
    ...call,
    ...life,
    context: JSON.stringify(call.context, ["name", "mediaType", "sha256", "bytes"]),
  });
}

/** An ask, with its call. */
export interface RecordedAsk {
  readonly id: number;
  readonly thread: string;
  readonly hop: number;
  readonly mode: string;
  readonly sender: string;
  readonly agent: string;
  readonly state: CallState;
  readonly outcome?: CallOutcome;
  readonly holder?: string;
  readonly task?: string;
  readonly lease?: string;
  readonly host?: string;
  readonly folder?: string;
  /** The name of the worktree that stood in for its folder. */
  readonly worktree?: string;
  /** Its caller's. Format 7 recorded none. */
  readonly project?: string;
  /** JSON. */
  readonly choices: string;
  /** Whether its program takes a message while it works. */
  readonly isSteerable: boolean;
  readonly runsIn: RunsIn;
}

const RECORDED_ASK =
  `SELECT id, thread, hop, mode, sender, recipient AS agent, state, outcome, holder, task, lease, host, folder,
  worktree, project, choices, is_steerable AS isSteerable, runs_in AS runsIn`;

export function readAsk(journal: Journal, id: number): RecordedAsk | undefined {
  return journal.get(`${RECORDED_ASK} FROM messages CROSS JOIN calls ON ask = id WHERE id = ?`, id);
}

/** The images and PDFs that went with an ask. */
export function attachmentsOf(journal: Journal, ask: number): Required<ContextRef>[] {
  const refs = journal.value<Required<ContextRef>[]>(
    "SELECT context AS contextJson FROM calls WHERE ask = ?",
    ask,
  );
  return refs?.filter(({ mediaType }) => mediaType) ?? [];
}

/** The thread's last ask, or its last from `sender`, to `agent` and before the message `before`. */
export function lastAsk(
  journal: Journal,
  thread: string,
  only: { sender?: string; agent?: string; before?: number } = {},
): RecordedAsk | undefined {
  // Each `+` keeps SQLite on the thread's index, away from one that holds every ask.
  const sql = `${RECORDED_ASK} FROM messages CROSS JOIN calls ON ask = id WHERE thread = ? AND +kind = 'ask'
    AND sender = coalesce(?, sender) AND recipient = coalesce(?, recipient) AND +id < ? ORDER BY id DESC LIMIT 1`;
  return journal.get(sql, thread, only.sender, only.agent, only.before ?? Number.MAX_SAFE_INTEGER);
}

export function agentsAskedIn(journal: Journal, thread: string): string[] {
  return journal.column(
    "SELECT DISTINCT recipient FROM messages WHERE thread = ? AND +kind = 'ask' ORDER BY 1",
    thread,
  );
}

/** The sender's last ask in any thread: of `agent`, and from or in `project`, as far as those are given. */
export function lastAskAnywhere(
  journal: Journal,
  sender: string,
  { agent, project }: { agent?: string; project?: string },
): RecordedAsk | undefined {
  // Only a plain comparison lets SQLite use the index of an agent's asks.
  const isToAgent = agent === undefined ? "?2 IS NULL" : "recipient = ?2";
  const sql = `${RECORDED_ASK} FROM messages CROSS JOIN calls ON ask = id WHERE kind = 'ask' AND sender = ?1
    AND ${isToAgent} AND (?3 IS NULL OR ?3 IN (project, folder_project)) ORDER BY ts DESC LIMIT 1`;
  return journal.get(sql, sender, agent, project);
}

/** Where the last thousand calls ran on `host`, or else here, the latest first. A call inside another does not count. */
export function latestFolders(journal: Journal, host: string | undefined): string[] {
  const sql = `SELECT folder FROM (SELECT ask, host, folder, parent FROM calls ORDER BY ask DESC LIMIT 1000)
    WHERE host IS ? AND folder IS NOT NULL AND parent IS NULL GROUP BY folder ORDER BY max(ask) DESC`;
  return journal.column(sql, host ?? null);
}

/** The asks that `agent` is working on, deepest first. A queued one has not reached it yet. */
export function runningAsksTo(journal: Journal, agent: string): RecordedAsk[] {
  const sql = `${RECORDED_ASK} FROM calls CROSS JOIN messages ON id = ask
    WHERE state = 'running' AND recipient = ? ORDER BY hop DESC, id DESC`;
  return journal.all(sql, agent);
}

/** The thread's asks that have not ended, oldest first. */
export function openAsksIn(journal: Journal, thread: string): RecordedAsk[] {
  const sql = `${RECORDED_ASK} FROM calls INDEXED BY open_calls CROSS JOIN messages ON id = ask
    WHERE state != 'ended' AND thread = ? ORDER BY id`;
  return journal.all(sql, thread);
}

export function hasOpenAskAt(journal: Journal, thread: string, hop: number): boolean {
  const sql =
    "SELECT 1 FROM calls CROSS JOIN messages ON id = ask WHERE state != 'ended' AND thread = ? AND hop = ?";
  return journal.has(sql, thread, hop);
}

/** The agents' asks since the person last asked, answered or left a note. */
export function asksSincePerson(journal: Journal, thread: string): number {
  const sql = `SELECT count(*) FROM messages WHERE thread = ?1 AND +kind = 'ask' AND id > coalesce((
    SELECT max(id) FROM messages WHERE thread = ?1 AND sender IN (?2, ?3) AND +kind IN ('ask', 'answer', 'human')
  ), 0)`;
  return journal.value(sql, thread, PERSON, NOTE_AUTHOR)!;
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
  const sql = `SELECT ask, end_message AS outcome, recipient AS agent, outcome = 'answered' AS isAnswered,
      context AS contextJson, outcome AS how
    FROM messages CROSS JOIN calls ON ask = id WHERE thread = ? AND sender = ? AND recipient = coalesce(?, recipient)
      AND +end_message IS NOT NULL ORDER BY +end_message`;
  return journal.all<Exchange & { how: CallOutcome }>(sql, thread, asker, asker === PERSON ? null : agent)
    .filter(({ isAnswered, how }) => isAnswered || hasAgentFailed(how));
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
  call: { agent: string; thread: string; hop: number; anyThread: boolean },
  since: number,
): { created: number; ended?: number }[] {
  return journal.all<{ holder?: string; created: number; ended?: number }>(
    `SELECT holder, created, ended FROM questions
     WHERE (ended IS NULL AND (holder IS NOT NULL OR expires > :now) OR ended > :since) AND kind != 'notice'
       AND (sender = :agent AND (thread = :thread OR :anyThread) OR thread = :thread AND hop > :hop)
     UNION ALL SELECT holder, created, NULL FROM decisions
     WHERE closed IS NULL AND kind = 'approval' AND state = 'awaiting' AND expires > :now AND holder IS NOT NULL
       AND sender = :agent AND (subject ->> 'thread' = :thread OR :anyThread)
     UNION ALL SELECT holder, asking_since, NULL FROM calls CROSS JOIN messages ON id = ask
     WHERE state = 'running' AND asking_since IS NOT NULL
       AND (thread = :thread AND (hop > :hop OR hop = :hop AND recipient = :agent) OR sender = :agent AND :anyThread)
     ORDER BY created`,
    { ...call, now: journal.clock.now(), since },
  ).filter(({ holder, ended }) => ended !== undefined || !holder || journal.locks.isAlive(holder));
}

/** Empty once the message has been pruned. */
export function startOfMessage(journal: Journal, id: number, characters: number): string {
  return journal.value("SELECT substr(text, 1, ?) FROM messages WHERE id = ?", characters, id) ?? "";
}

/** The person's last notes on the thread, oldest first. */
export function latestNotes(journal: Journal, thread: string, limit: number): string[] {
  const sql = "SELECT text FROM messages WHERE thread = ? AND kind = 'human' ORDER BY id DESC LIMIT ?";
  return journal.column(sql, thread, limit).reverse();
}
