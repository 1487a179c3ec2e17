import { DatabaseSync, type StatementSync } from "node:sqlite";
import { messageOf } from "../errors.ts";
import { blockFor } from "../runner/waiting.ts";
import { checkWal, hasWal, journalError, UnfitJournal } from "./faults.ts";
import { Presence } from "./presence.ts";
import { securePrivateFiles } from "./private_files.ts";
import { MIGRATIONS } from "./schema.ts";

type Parameter = string | number | null;

const BUSY_LIMIT_MS = 15_000;

/** Unix seconds with a fraction, as the journal stores them. */
export function now(): number {
  return Date.now() / 1000;
}

/** The SQLite file that holds all state. Any number of processes may have it open. */
export class Journal {
  readonly home: string;
  readonly presence: Presence;
  readonly #path: string;
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #deferred: (() => void)[] = [];
  #isUnfit = false;

  /** Opens the journal in `home`, creating or upgrading it as needed. */
  constructor(home: string) {
    this.home = home;
    this.presence = new Presence(home);
    this.#path = `${home}/hail.db`;
    this.#database = this.#attempt(() => {
      securePrivateFiles(home, this.#path);
      checkWal(this.#path);
      return new DatabaseSync(this.#path, { timeout: BUSY_LIMIT_MS });
    });
    try {
      if (this.#attempt(() => this.#useWal()) !== MIGRATIONS.length) this.transaction(() => this.#migrate());
    } catch (error) {
      this.close();
      throw error;
    }
  }

  #attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const error = journalError(this.#path, cause);
      this.#isUnfit ||= error instanceof UnfitJournal;
      throw error;
    }
  }

  /** Returns the format, which is read first, since even this switch would change a newer hail's file. */
  #useWal(): number {
    // When processes race to make this switch, SQLite fails the losers at once instead of waiting.
    for (const deadline = Date.now() + BUSY_LIMIT_MS;;) {
      try {
        const version = this.#version();
        this.#database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
        return version;
      } catch (error) {
        if (!/locked/.test(messageOf(error)) || Date.now() > deadline) throw error;
        blockFor(5 + 20 * Math.random());
      }
    }
  }

  #version(): number {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    if (version <= MIGRATIONS.length) return version;
    throw new UnfitJournal(`${this.#path} was written by a newer hail (format ${version}). Upgrade hail.`);
  }

  #migrate(): void {
    this.#execute(
      `${MIGRATIONS.slice(this.#version()).join("")}; PRAGMA user_version = ${MIGRATIONS.length}`,
    );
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
    this.#catchUp();
    this.#execute("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#execute("COMMIT");
      return result;
    } finally {
      if (this.#database.isTransaction) this.#execute("ROLLBACK");
    }
  }

  /** Changes whenever another process has written. */
  dataVersion(): number {
    return this.get<{ data_version: number }>("PRAGMA data_version")!.data_version;
  }

  /** For a process that must stay responsive: a write fails after waiting this long for another's lock. */
  limitWaiting(ms: number): void {
    this.#execute(`PRAGMA busy_timeout = ${ms}`);
  }

  /** Keeps a write that has failed, and tries it again before each transaction and at the close. */
  defer(write: () => void): void {
    this.#deferred.push(write);
  }

  #catchUp(): void {
    if (this.#deferred.length === 0) return;
    this.#deferred = this.#deferred.splice(0).filter((write) => {
      try {
        write();
        return false;
      } catch {
        return true;
      }
    });
  }

  /** How many rows this process has written or deleted. */
  changes(): number {
    return this.get<{ changes: number }>("SELECT total_changes() AS changes")!.changes;
  }

  /** Reads every page, which takes seconds in a large journal. Throws if one is damaged. */
  checkPages(): void {
    this.#attempt(() => {
      const { quick_check: verdict } = this.get<{ quick_check: string }>("PRAGMA quick_check(1)")!;
      if (verdict !== "ok") throw new Error("a page of it is malformed");
    });
  }

  /** The last connection to close moves the WAL into the file, unless it is one that only reads. */
  #closeUntouched(): void {
    let reader: DatabaseSync | undefined;
    try {
      reader = new DatabaseSync(this.#path, { readOnly: true });
      reader.exec("PRAGMA user_version");
    } catch {
      // It has its lock, or else SQLite cannot use the file at all.
    }
    this.#database.close();
    reader?.close();
  }

  close(): void {
    if (!this.#isUnfit) this.#catchUp();
    this.presence.close();
    if (this.#isUnfit && hasWal(this.#path)) this.#closeUntouched();
    else this.#database.close();
  }
}
