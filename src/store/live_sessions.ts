import type { Journal } from "./journal.ts";

/** One conversation of an agent that the person runs in a terminal, as the daemon last knew it. */
export interface LiveSession {
  readonly id: string;
  /** As `project/work` or `folder/program`. No two that are connected share one. */
  readonly name: string;
  /** The name of its preset, such as `claude`. */
  readonly program: string;
  readonly dir: string;
  /** Holds its questions and its Telegram topic. The thread's id is made from the name. */
  readonly thread: string;
  /**
   * `waiting` is "needs you". `failed` is idle, after a turn that failed. `held` is idle, and takes no prompt from
   * outside. An `offline` session may come back.
   */
  readonly state: "idle" | "busy" | "waiting" | "failed" | "held" | "offline" | "ended";
  /** True if it is `waiting` while no turn runs, as for a background subagent. */
  readonly isBetweenTurns?: boolean;
  readonly isShared: boolean;
  /** Masked. Empty while the session is not shared. */
  readonly title: string;
  /** When hail first saw it. */
  readonly started: number;
  /** When it last changed. */
  readonly seen: number;
  /** The running program, which may go on to other conversations. */
  readonly instance: string;
  readonly pid?: number;
  /** Whether the person has last chosen to share it, wherever they did. */
  readonly choice?: "share" | "unshare";
  /** Their last choice inside the program, which repeats it each time that it joins. */
  readonly choiceInside?: "share" | "unshare";
  /** Up to this message of the conversation, the transcript has no gap. */
  readonly cursor: number;
  /** The ids of the questions and approvals that it has put through hail's own tools, and waits on. */
  readonly questions?: readonly string[];
}

const SESSIONS = `SELECT id, name, program, dir, thread, state, is_shared AS isShared, title,
  coalesce(started, seen) AS started, seen, instance, pid, choice, choice_inside AS choiceInside, cursor,
  questions AS questionsJson, is_between_turns AS isBetweenTurns FROM live_sessions`;
const CONNECTED = "state NOT IN ('offline', 'ended')";
const NEVER_USED = `state = 'ended' AND is_shared
  AND NOT EXISTS (SELECT 1 FROM events WHERE session = live_sessions.id AND kind IN ('prompt', 'text', 'ending'))`;

/**
 * Those that are connected by name, and then the others that were seen after `since`, the last seen first. One that has
 * ended unused, as after a last /new, comes at the end, so that its name still means the one with the result.
 */
export function allSessions(journal: Journal, since = 0): LiveSession[] {
  const sql = `${SESSIONS}
    WHERE state IN ('idle', 'busy', 'waiting', 'failed', 'held') OR state IN ('offline', 'ended') AND seen >= ?
    ORDER BY ${CONNECTED} DESC, ${NEVER_USED}, iif(${CONNECTED}, name, -seen), rowid DESC`;
  return journal.all(sql, since);
}

export function readSession(journal: Journal, id: string): LiveSession | undefined {
  return journal.get(`${SESSIONS} WHERE id = ?`, id);
}

export function isSessionWaiting(journal: Journal, name: string): boolean {
  return journal.has("SELECT 1 FROM live_sessions WHERE state = 'waiting' AND name = ?", name);
}

/** The conversations of a running program. The first is the one that it was last in. */
export function sessionsOfInstance(journal: Journal, program: string, instance: string): LiveSession[] {
  const order = "ORDER BY state = 'ended', seen DESC, rowid DESC";
  return journal.all(`${SESSIONS} WHERE program = ? AND instance = ? ${order}`, program, instance);
}

export function offlineSessions(journal: Journal): LiveSession[] {
  return journal.all(`${SESSIONS} WHERE state = 'offline'`);
}

export function saveSession(journal: Journal, session: LiveSession): void {
  // Not a REPLACE, which would delete the session's events with its old row.
  const columns = `name, program, dir, thread, state, is_shared, title, started, seen, instance, pid, choice,
    choice_inside, cursor, questions, is_between_turns`;
  const values = `:name, :program, :dir, :thread, :state, :isShared, :title, :started, :seen, :instance, :pid,
    :choice, :choiceInside, :cursor, :questions, coalesce(:isBetweenTurns, 0)`;
  const sql = `INSERT INTO live_sessions (id, ${columns}) VALUES (:id, ${values})
    ON CONFLICT DO UPDATE SET (${columns}) = (${values})`;
  journal.run(sql, { ...session });
}

/** For a daemon that starts, since the last one may have been killed. */
export function markAllOffline(journal: Journal): void {
  journal.run(`UPDATE live_sessions SET state = 'offline' WHERE ${CONNECTED}`);
}

/** Undefined if no prompt with this ref has been sent, or the session provably did not run it. */
export function sentPrompt(journal: Journal, ref: string): { readonly isTaken: boolean } | undefined {
  return journal.get("SELECT is_taken AS isTaken FROM live_prompts WHERE ref = ?", ref);
}

/** To be called before the prompt is sent. */
export function recordPrompt(journal: Journal, ref: string, session: string): void {
  journal.run("INSERT INTO live_prompts (ref, session, is_taken) VALUES (?, ?, 0)", ref, session);
}

export function confirmPrompt(journal: Journal, ref: string): void {
  journal.run("UPDATE live_prompts SET is_taken = 1 WHERE ref = ?", ref);
}

export function forgetPrompt(journal: Journal, ref: string): void {
  journal.run("DELETE FROM live_prompts WHERE ref = ?", ref);
}

/** A shared session's last event, if it is between turns and the page has not shown that one. */
export function unreadEndOf(journal: Journal, id: string): number | undefined {
  const sql = `SELECT seq FROM live_sessions CROSS JOIN events
    ON seq = (SELECT max(seq) FROM events WHERE session = ?1)
    WHERE id = ?1 AND is_shared AND state != 'busy' AND seq > read_up_to`;
  return journal.value(sql, id);
}

export function markSessionRead(journal: Journal, id: string, seq: number): void {
  journal.run("UPDATE live_sessions SET read_up_to = ?2 WHERE id = ?1 AND read_up_to < ?2", id, seq);
}

/** Whether the transcript of another session in that thread holds the same words. */
export function isInNamesake(
  journal: Journal,
  { id, thread }: Pick<LiveSession, "id" | "thread">,
  text: string,
): boolean {
  const sql = `SELECT 1 FROM events
    WHERE session IN (SELECT id FROM live_sessions WHERE thread = ? AND id != ?) AND text = ?`;
  return journal.has(sql, thread, id, text);
}
