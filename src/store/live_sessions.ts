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

type Row = Omit<LiveSession, "isShared"> & { readonly isShared: number };

const SESSIONS =
  "SELECT id, name, dir, thread, state, is_shared AS isShared, seen, conversation, cursor FROM live_sessions";
const CONNECTED = "state IN ('idle', 'busy')";

const fromRow = (row: Row): LiveSession => ({ ...row, isShared: row.isShared === 1 });

/** Those that are connected by name, and then the others, the last seen first. */
export function allSessions(journal: Journal): LiveSession[] {
  return journal.all<Row>(`${SESSIONS} ORDER BY ${CONNECTED} DESC, iif(${CONNECTED}, name, -seen)`).map(
    fromRow,
  );
}

export function readSession(journal: Journal, id: string): LiveSession | undefined {
  const row = journal.get<Row>(`${SESSIONS} WHERE id = ?`, id);
  return row && fromRow(row);
}

export function saveSession(journal: Journal, session: Omit<LiveSession, "seen">): void {
  const { id, name, dir, thread, state, isShared, conversation, cursor } = session;
  // Not a REPLACE, which would delete the session's events with its old row.
  journal.run(
    `INSERT INTO live_sessions (id, name, dir, thread, state, is_shared, seen, conversation, cursor)
     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
     ON CONFLICT DO UPDATE SET (name, dir, thread, state, is_shared, seen, conversation, cursor) =
       (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)`,
    id,
    name,
    dir,
    thread,
    state,
    Number(isShared),
    journal.clock.now(),
    conversation,
    cursor,
  );
}

/** For a daemon that starts, since the last one may have been killed. */
export function markAllOffline(journal: Journal): void {
  journal.run(`UPDATE live_sessions SET state = 'offline' WHERE ${CONNECTED}`);
}
