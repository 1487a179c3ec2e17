import type { Journal } from "./journal.ts";

/** An agent that the person runs in a terminal, as the daemon last knew it. */
export interface LiveSession {
  readonly id: string;
  /** As `project/work`. No two that are connected share one. */
  readonly name: string;
  readonly dir: string;
  /** Holds its questions and its Telegram topic. The thread's id is made from the name. */
  readonly thread: string;
  readonly state: "idle" | "busy" | "offline" | "ended";
  readonly isShared: boolean;
  readonly seen: number;
  /** The conversation that its transcript follows. */
  readonly conversation: string;
  /** Up to this message of the conversation, the transcript has no gap. */
  readonly cursor: number;
}

const SESSIONS =
  "SELECT id, name, dir, thread, state, is_shared AS isShared, seen, conversation, cursor FROM live_sessions";
const CONNECTED = "state IN ('idle', 'busy')";

/** Those that are connected by name, and then the others, the last seen first. */
export function allSessions(journal: Journal): LiveSession[] {
  return journal.all(`${SESSIONS} ORDER BY ${CONNECTED} DESC, iif(${CONNECTED}, name, -seen)`);
}

export function readSession(journal: Journal, id: string): LiveSession | undefined {
  return journal.get(`${SESSIONS} WHERE id = ?`, id);
}

export function saveSession(journal: Journal, session: Omit<LiveSession, "seen">): void {
  // Not a REPLACE, which would delete the session's events with its old row.
  const columns = "name, dir, thread, state, is_shared, seen, conversation, cursor";
  const values = ":name, :dir, :thread, :state, :isShared, :seen, :conversation, :cursor";
  const sql = `INSERT INTO live_sessions (id, ${columns}) VALUES (:id, ${values})
    ON CONFLICT DO UPDATE SET (${columns}) = (${values})`;
  journal.run(sql, { ...session, seen: journal.clock.now() });
}

/** For a daemon that starts, since the last one may have been killed. */
export function markAllOffline(journal: Journal): void {
  journal.run(`UPDATE live_sessions SET state = 'offline' WHERE ${CONNECTED}`);
}
