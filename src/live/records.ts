import { isDaemonRunning } from "../ipc/lock.ts";
import type { Journal } from "../store/journal.ts";
import type { Masked } from "../store/messages.ts";

/** An agent that the person runs in a terminal, as the daemon last knew it. */
export interface LiveSession {
  readonly id: string;
  /** As `project/work`. No two that are connected share one. */
  readonly name: string;
  readonly dir: string;
  /** Holds its questions and its Telegram topic. It goes with the name. */
  readonly thread: string;
  readonly state: "idle" | "busy" | "offline" | "ended";
  readonly isShared: boolean;
  readonly seen: number;
}

/** One piece of a transcript. */
export interface Entry {
  /** Rises, in the order in which things were said. */
  readonly seq: number;
  readonly session: string;
  readonly ts: number;
  readonly role: "user" | "assistant" | "tool" | "notice";
  readonly text: string;
  /** Set on the last of a turn: its answer, or why there is none. */
  readonly ending: "reply" | "problem" | null;
}

type Row = Omit<LiveSession, "isShared"> & { readonly isShared: number };

const SESSIONS = "SELECT id, name, dir, thread, state, is_shared AS isShared, seen FROM live_sessions";
const ENTRIES = "SELECT seq, session, ts, role, text, ending FROM live_entries";
const CONNECTED = "state IN ('idle', 'busy')";

const fromRow = (row: Row): LiveSession => ({ ...row, isShared: row.isShared === 1 });

export function isConnected({ state }: LiveSession): boolean {
  return state === "idle" || state === "busy";
}

export function canBeAsked(session: LiveSession): boolean {
  return session.isShared && isConnected(session);
}

/** For each name, the session that has it or last had it. Those that are connected come first. */
export function listSessions(journal: Journal): LiveSession[] {
  const all = journal.all<Row>(`${SESSIONS} ORDER BY ${CONNECTED} DESC, iif(${CONNECTED}, name, -seen)`).map(
    fromRow,
  );
  const names = new Set<string>();
  // A daemon that was killed has left its sessions marked as connected.
  const isUnserved = all.some(isConnected) && !isDaemonRunning(journal.home);
  return all.filter(({ name }) => !names.has(name) && names.add(name))
    .map((session) => isUnserved && isConnected(session) ? { ...session, state: "offline" } : session);
}

export function readSession(journal: Journal, id: string): LiveSession | undefined {
  const row = journal.get<Row>(`${SESSIONS} WHERE id = ?`, id);
  return row && fromRow(row);
}

export function entriesAfter(journal: Journal, session: string, seq: number, limit: number): Entry[] {
  return journal.all(`${ENTRIES} WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?`, session, seq, limit);
}

/** Oldest first. */
export function latestEntries(journal: Journal, session: string, limit: number): Entry[] {
  return journal.all<Entry>(`${ENTRIES} WHERE session = ? ORDER BY seq DESC LIMIT ?`, session, limit)
    .reverse();
}

export function entrySeqs(journal: Journal, session: string): number[] {
  return journal.all<Pick<Entry, "seq">>(
    "SELECT seq FROM live_entries WHERE session = ? ORDER BY seq",
    session,
  )
    .map(({ seq }) => seq);
}

export function lastSeq(journal: Journal, session: string): number {
  return journal.get<{ seq: number | null }>(
    "SELECT max(seq) AS seq FROM live_entries WHERE session = ?",
    session,
  )!.seq ?? 0;
}

/** How far the transcript of a session's conversation has been stored, and what the person chose for it. */
export interface Slot {
  readonly conversation: string;
  readonly cursor: number;
  readonly isShared: number;
}

export function readSlot(journal: Journal, id: string): Slot | undefined {
  return journal.get(
    "SELECT conversation, cursor, is_shared AS isShared FROM live_sessions WHERE id = ?",
    id,
  );
}

export function saveSession(
  journal: Journal,
  session: Omit<LiveSession, "seen">,
  slot: Omit<Slot, "isShared">,
): void {
  const { id, name, dir, thread, state, isShared } = session;
  journal.run(
    `INSERT OR REPLACE INTO live_sessions (id, name, dir, thread, state, is_shared, seen, conversation, cursor)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[id, name, dir, thread, state, Number(isShared), journal.clock.now(), slot.conversation, slot.cursor],
  );
}

/** For a daemon that starts, since the last one may have been killed. */
export function markAllOffline(journal: Journal): void {
  journal.run(`UPDATE live_sessions SET state = 'offline' WHERE ${CONNECTED}`);
}

/** Returns its `seq`, or undefined if one with this `key` is stored already. */
export function addEntry(
  journal: Journal,
  { session, role, ending }: Pick<Entry, "session" | "role" | "ending">,
  text: Masked,
  key: string | null,
): number | undefined {
  const { changes, id } = journal.run(
    "INSERT OR IGNORE INTO live_entries (session, key, ts, role, text, ending) VALUES (?, ?, ?, ?, ?, ?)",
    ...[session, key, journal.clock.now(), role, text, ending],
  );
  return changes > 0 ? id : undefined;
}
