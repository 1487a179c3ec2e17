import { DatabaseSync, type StatementSync } from "node:sqlite";
import { HailError, messageOf } from "../errors.ts";
import { blockFor } from "../runner/waiting.ts";
import { Presence } from "./presence.ts";
import { securePrivateFiles } from "./private_files.ts";
import { MIGRATIONS } from "./schema.ts";

type Parameter = string | number | null;

const BUSY_LIMIT_MS = 15_000;

/** Unix seconds with a fraction, as the journal stores them. */
export function now(): number {
  return Date.now() / 1000;
}

function remedy(reason: string): string {
  if (/locked|busy/i.test(reason)) return "Another program is holding it. Try again when that has ended.";
  if (/full|no space/i.test(reason)) return "Free some disk space.";
  if (/malformed|not a database/i.test(reason)) return "Move the file away, and hail starts a new journal.";
  return "Make its folder writable, or set HAIL_HOME to one that is.";
}

/** The SQLite file that holds all state. Any number of processes may have it open. */
export class Journal {
  readonly home: string;
  readonly presence: Presence;
  readonly #path: string;
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  /** Opens the journal in `home`, creating or upgrading it as needed. */
  constructor(home: string) {
    this.home = home;
    this.presence = new Presence(home);
    this.#path = `${home}/hail.db`;
    this.#database = this.#attempt(() => {
      securePrivateFiles(home, this.#path);
      return new DatabaseSync(this.#path, { timeout: BUSY_LIMIT_MS });
    });
    try {
      this.#attempt(() => this.#useWal());
      if (this.#version() !== MIGRATIONS.length) this.transaction(() => this.#migrate());
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  #attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      if (cause instanceof HailError) throw cause;
      const reason = messageOf(cause);
      const kind = /locked/.test(reason) ? "temporary" : "other";
      throw new HailError(kind, `cannot use the journal ${this.#path}: ${reason}. ${remedy(reason)}`, {
        cause,
      });
    }
  }

  #useWal(): void {
    // When processes race to make this switch, SQLite fails the losers at once instead of waiting.
    for (const deadline = Date.now() + BUSY_LIMIT_MS;;) {
      try {
        return this.#database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
      } catch (error) {
        if (!/locked/.test(messageOf(error)) || Date.now() > deadline) throw error;
        blockFor(5 + 20 * Math.random());
      }
    }
  }

  #version(): number {
    return this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
  }

  #migrate(): void {
    const version = this.#version();
    if (version > MIGRATIONS.length) {
      throw new HailError(
        "other",
        `${this.#path} was written by a newer hail (format ${version}). Upgrade hail.`,
      );
    }
    this.#execute(`${MIGRATIONS.slice(version).join("")}; PRAGMA user_version = ${MIGRATIONS.length}`);
  }

  #execute(sql: string): void {
    this.#attempt(() => this.#database.exec(sql));
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#attempt(() => this.#prepare(sql).get(...parameters) as Row | undefined);
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#attempt(() => this.#prepare(sql).all(...parameters) as Row[]);
  }

  run(sql: string, ...parameters: Parameter[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#attempt(() => this.#prepare(sql).run(...parameters));
    return { changes: Number(changes), id: Number(lastInsertRowid) };
  }

  /** Runs `work` under the write lock from its first read on, so that what it counts stays true. */
  transaction<T>(work: () => T): T {
    if (this.#database.isTransaction) return work();
    this.#execute("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#execute("COMMIT");
      return result;
    } finally {
      if (this.#database.isTransaction) this.#execute("ROLLBACK");
    }
  }

  /** For a process that must stay responsive: a write fails after waiting this long for another's lock. */
  limitWaiting(ms: number): void {
    this.#execute(`PRAGMA busy_timeout = ${ms}`);
  }

  close(): void {
    this.presence.close();
    this.#database.close();
  }
}
