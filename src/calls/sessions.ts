// A call takes its session out of the journal and puts it back when it has ended. So two calls never write to
// one session, and after a crash the thread goes on from the journal's history.

import type { NativeSession } from "../agents/native_session.ts";
import type { Journal } from "../journal/journal.ts";

export interface SessionKey {
  readonly thread: string;
  readonly agent: string;
  readonly mode: string;
  /** All else that must be the same for a program to resume safely: its host, folder and settings. */
  readonly setup: string;
}

export interface KeptSession extends NativeSession {
  /** The last ask that it answered. It has not seen what others said after that. */
  readonly ask: number;
}

interface Row {
  id: string;
  ask: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost: number | null;
}

const MATCHES_KEY = "thread = ? AND agent = ? AND mode = ? AND setup = ?";

function keyValues({ thread, agent, mode, setup }: SessionKey): string[] {
  return [thread, agent, mode, setup];
}

export function findSession(journal: Journal, key: SessionKey): KeptSession | undefined {
  const row = journal.get<Row>(`SELECT * FROM sessions WHERE ${MATCHES_KEY}`, ...keyValues(key));
  return row && {
    id: row.id,
    ask: row.ask,
    spent: {
      inputTokens: row.input_tokens ?? undefined,
      outputTokens: row.output_tokens ?? undefined,
      cost: row.cost ?? undefined,
    },
  };
}

/** False if another call has taken or moved on the session since it was found. */
export function takeSession(journal: Journal, key: SessionKey, { ask }: KeptSession): boolean {
  return journal.run(`DELETE FROM sessions WHERE ${MATCHES_KEY} AND ask = ?`, ...keyValues(key), ask)
    .changes > 0;
}

/** Of two calls that ran side by side, the later ask's session stays. */
export function keepSession(journal: Journal, key: SessionKey, { id, ask, spent }: KeptSession): void {
  journal.run(`DELETE FROM sessions WHERE ${MATCHES_KEY} AND ask < ?`, ...keyValues(key), ask);
  journal.run(
    `INSERT OR IGNORE INTO sessions (thread, agent, mode, setup, id, ask, input_tokens, output_tokens, cost)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[
      ...keyValues(key),
      id,
      ask,
      spent.inputTokens ?? null,
      spent.outputTokens ?? null,
      spent.cost ?? null,
    ],
  );
}
