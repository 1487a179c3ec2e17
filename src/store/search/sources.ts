// What a search looks through: the messages of threads, and what was said in live sessions. Each is numbered by itself.

import type { Bindings, Journal } from "../journal.ts";

export interface SearchedText {
  readonly id: number;
  readonly ts: number;
  /** The id of its thread, or of its session. */
  readonly place: string;
  readonly kind: string;
  /** In a session, the program is one of these two, and the other is empty. */
  readonly sender: string;
  readonly recipient: string;
  readonly text: string;
  /** False in a session that is no longer shared. */
  readonly isReadable: boolean;
}

export class TextSource {
  /** `prefix` starts the names of its tables in the index. `rows` selects each `SearchedText`. */
  constructor(readonly prefix: string, private readonly rows: string) {}

  #select(columns: string, rest: string): string {
    return `SELECT ${columns} FROM (${this.rows}) ${rest}`;
  }

  #id(journal: Journal, rest: string, ...values: Bindings): number | undefined {
    return journal.value(this.#select("id", `${rest} LIMIT 1`), ...values);
  }

  /** 0 if there is none. */
  lastId(journal: Journal): number {
    return this.#id(journal, "ORDER BY id DESC") ?? 0;
  }

  idAfter(journal: Journal, id: number): number | undefined {
    return this.#id(journal, "WHERE id > ? ORDER BY id", id);
  }

  /** Newest first. */
  idsUpTo(journal: Journal, id: number, limit: number): number[] {
    return journal.column(this.#select("id", "WHERE id <= ? ORDER BY id DESC LIMIT ?"), id, limit);
  }

  has(journal: Journal, { id, ts, place }: Pick<SearchedText, "id" | "ts" | "place">): boolean {
    return this.#id(journal, "WHERE id = ? AND ts = ? AND place = ?", id, ts, place) !== undefined;
  }

  /** Undefined if it has gone, or has more than `largest` bytes. */
  read(journal: Journal, id: number, largest = Infinity): SearchedText | undefined {
    return journal.get(this.#select("*", "WHERE id = ? AND octet_length(text) <= ?"), id, largest);
  }
}

export const MESSAGES = new TextSource(
  "",
  "SELECT id, ts, thread AS place, kind, sender, recipient, text, 1 AS isReadable FROM messages",
);

/** Only a shared session's events are stored, and masked. The journal's index passes over those of calls and tools. */
export const SESSION_TEXTS = new TextSource(
  "session_",
  `SELECT seq AS id, ts, session AS place, iif(kind = 'prompt', kind, 'reply') AS kind,
    iif(kind = 'prompt', '', program) AS sender, iif(kind = 'prompt', program, '') AS recipient, text,
    is_shared AS isReadable
  FROM events INDEXED BY said_in_sessions CROSS JOIN live_sessions ON live_sessions.id = session
  WHERE session IS NOT NULL AND events.kind IN ('prompt', 'text', 'ending')`,
);

export const TEXT_SOURCES = [MESSAGES, SESSION_TEXTS];
