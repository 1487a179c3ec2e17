import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { blockFor } from "../base/async.ts";
import type { Clock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { isObject } from "../base/text/json.ts";
import { checkWal, DisplacedJournal, hasWal, isBusy, journalError, UnfitJournal } from "./faults.ts";
import { securePrivateFiles } from "./private_files.ts";
import { ProcessLocks } from "./process_locks.ts";
import { fromStored, toStored } from "./stored_values.ts";
import { FORMAT, formatOf, upgrade } from "./upgrade.ts";

type Scalar = string | number | boolean | null | undefined;
/** A value for each `?`. An object may come first, whose fields are the values for each `:name`. */
export type Bindings = Scalar[] | [fields: object, ...Scalar[]];

/** How many rows a statement has changed, and the rowid of the last that was inserted. */
type Written = { readonly changes: number; readonly id: number };

const BUSY_LIMIT_MS = 15_000;
/** For a write that has another way to take effect, or comes round again. */
export const SHORT_WAIT_MS = 1000;
/** Long enough for another hail's commit. */
export const BRIEF_WAIT_MS = 50;
/** A lock that was held this lately is taken to be held still. */
const HELD_MS = 3000;
/** A read trusts a look at the file that is this fresh. A write always looks. */
const SAME_FILE_MS = 100;

/** The SQLite file that holds all state. Any number of processes may have it open. */
export class Journal {
  readonly locks: ProcessLocks;
  readonly path: string;
  /** Whether opening it took an upgrade, for which an earlier hail's daemon was ended. */
  readonly hasEndedDaemon: boolean;
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #deferred: (() => void)[] = [];
  #afterCommit: (() => void)[] = [];
  #isUnfit = false;
  /** The file that was opened, and when it was last seen at its path. */
  #file?: { readonly inode?: number | null; seenAt: number };
  #waitMs = BUSY_LIMIT_MS;
  #appliedWaitMs = BUSY_LIMIT_MS;
  #isResponsive = false;
  #busyAt = -Infinity;

  /** Opens the journal in `home`, creating or upgrading it as needed. */
  constructor(readonly home: string, readonly clock: Clock) {
    this.locks = new ProcessLocks(home);
    this.path = `${home}/hail.db`;
    this.#database = this.#attempt(() => {
      securePrivateFiles(home, this.path);
      checkWal(this.path);
      return new DatabaseSync(this.path, { timeout: BUSY_LIMIT_MS });
    });
    this.#file = { inode: statOrNothing(this.path)?.ino, seenAt: performance.now() };
    try {
      const format = this.#attempt(() => this.#useWal());
      this.hasEndedDaemon = format !== FORMAT && upgrade(this, format);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Whether the file has been deleted or replaced. SQLite would go on using the old one, which nobody else sees. */
  get isDisplaced(): boolean {
    return statOrNothing(this.path)?.ino !== this.#file?.inode;
  }

  #checkPlace(trustedMs: number): void {
    if (!this.#file || this.#database.isTransaction || performance.now() - this.#file.seenAt < trustedMs) {
      return;
    }
    this.#file.seenAt = -Infinity;
    if (this.isDisplaced) throw new DisplacedJournal(this.path);
    this.#file.seenAt = performance.now();
  }

  #beforeWrite(): void {
    this.#checkPlace(0);
    const isHeld = this.#isResponsive && performance.now() - this.#busyAt < HELD_MS;
    this.#applyWait(isHeld ? Math.min(this.#waitMs, BRIEF_WAIT_MS) : this.#waitMs);
  }

  #applyWait(ms: number): void {
    if (ms !== this.#appliedWaitMs) this.#database.exec(`PRAGMA busy_timeout = ${this.#appliedWaitMs = ms}`);
  }

  #attempt<T>(work: () => T): T {
    try {
      this.#checkPlace(SAME_FILE_MS);
      return work();
    } catch (cause) {
      const error = journalError(this.path, cause);
      if (isBusy(error) && this.#waitMs > BRIEF_WAIT_MS) this.#busyAt = performance.now();
      this.#isUnfit ||= error instanceof UnfitJournal;
      throw error;
    }
  }

  /** Returns the format, which is read first, since even this switch would change a newer hail's file. */
  #useWal(): number {
    // When processes race to make this switch, SQLite fails the losers at once instead of waiting.
    for (const deadline = performance.now() + BUSY_LIMIT_MS;;) {
      try {
        const version = formatOf(this);
        // A plain fsync on macOS leaves the data in the drive's cache.
        this.#database.exec("PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
        return version;
      } catch (error) {
        if (!/locked/.test(messageOf(error)) || performance.now() > deadline) throw error;
        blockFor(5 + 20 * Math.random());
      }
    }
  }

  /** Runs statements that take no parameters. */
  execute(sql: string): void {
    this.#attempt(() => this.#database.exec(sql));
  }

  #query<T>(
    sql: string,
    bindings: Bindings,
    step: (statement: StatementSync, values: SQLInputValue[]) => T,
  ): T {
    const values: unknown[] = bindings.map((value, i) => {
      if (i > 0 || !isObject(value)) return toStored(value);
      return Object.fromEntries(sql.match(/(?<=:)[a-z]\w*/g)!.map((name) => [name, toStored(value[name])]));
    });
    return this.#attempt(() => {
      const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
      this.#statements.set(sql, statement);
      return step(statement, values as SQLInputValue[]);
    });
  }

  get<Row>(sql: string, ...bindings: Bindings): Row | undefined {
    const row = this.#query(sql, bindings, (statement, values) => statement.get(...values));
    return row && fromStored(row) as Row;
  }

  all<Row>(sql: string, ...bindings: Bindings): Row[] {
    return this.#query(sql, bindings, (statement, values) => statement.all(...values)).map(
      fromStored,
    ) as Row[];
  }

  /** Whether the query finds a row. */
  has(sql: string, ...bindings: Bindings): boolean {
    return this.get(sql, ...bindings) !== undefined;
  }

  /** The first column of the first row. */
  value<T>(sql: string, ...bindings: Bindings): T | undefined {
    return Object.values(this.get<Record<string, T>>(sql, ...bindings) ?? {})[0];
  }

  /** The first column of every row. */
  column<T = string>(sql: string, ...bindings: Bindings): T[] {
    return this.all<Record<string, T>>(sql, ...bindings).map((row) => Object.values(row)[0]!);
  }

  run(sql: string, ...bindings: Bindings): Written {
    this.#beforeWrite();
    const result = this.#query(sql, bindings, (statement, values) => statement.run(...values));
    return { changes: Number(result.changes), id: Number(result.lastInsertRowid) };
  }

  /** Each field of `row` goes to the column of its name. */
  insert(table: string, row: object, onConflict: "ABORT" | "IGNORE" | "REPLACE" = "ABORT"): Written {
    const columns = Object.keys(row);
    return this.run(
      `INSERT OR ${onConflict} INTO ${table} (${columns}) VALUES (:${columns.join(", :")})`,
      row,
    );
  }

  /** Runs `work` under the write lock from its first read on, so that what it counts stays true. */
  transaction<T>(work: () => T): T {
    if (this.#database.isTransaction) return work();
    this.#catchUp();
    this.#beforeWrite();
    this.execute("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.execute("COMMIT");
      for (const step of this.#afterCommit) step();
      return result;
    } finally {
      this.#afterCommit = [];
      if (this.#database.isTransaction) this.execute("ROLLBACK");
    }
  }

  /** Runs `step` once what has been written so far can no longer be rolled back. */
  afterCommit(step: () => void): void {
    if (this.#database.isTransaction) this.#afterCommit.push(step);
    else step();
  }

  /** Changes whenever another process has written. */
  dataVersion(): number {
    return this.value("PRAGMA data_version")!;
  }

  /**
   * For a process that must stay responsive: a write fails after waiting this long for another's lock, and those that
   * follow it hardly wait.
   */
  limitWaiting(ms: number): void {
    this.#isResponsive = true;
    this.#applyWait(this.#waitMs = ms);
  }

  /** Runs `work`, whose writes each wait at most `ms` for another's lock. Waiting stops every timer of the process. */
  waitingAtMost<T>(ms: number, work: () => T): T {
    const usual = this.#waitMs;
    this.#waitMs = Math.min(ms, usual);
    try {
      return work();
    } finally {
      this.#applyWait(this.#waitMs = usual);
    }
  }

  /** The same for work that can be left for later. False if the lock was held. */
  unlessBusy(ms: number, work: () => unknown): boolean {
    try {
      this.waitingAtMost(ms, work);
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  }

  /** Keeps a write that has failed, and tries it again before each transaction and at the close. */
  defer(write: () => void): void {
    this.#deferred.push(write);
  }

  #catchUp(): void {
    if (this.#deferred.length === 0) return;
    this.#deferred = this.#deferred.splice(0).filter((write) => {
      try {
        this.waitingAtMost(BRIEF_WAIT_MS, write);
        return false;
      } catch {
        return true;
      }
    });
  }

  /** How many rows this process has written or deleted. */
  changes(): number {
    return this.value("SELECT total_changes()")!;
  }

  /** Reads every page, which takes seconds in a large journal. Throws if one is damaged. */
  checkPages(): void {
    this.#attempt(() => {
      if (this.value("PRAGMA quick_check(1)") !== "ok") throw new Error("a page of it is malformed");
    });
  }

  /** The last connection to close moves the WAL into the file, unless it is one that only reads. */
  #closeUntouched(): void {
    let reader: DatabaseSync | undefined;
    try {
      reader = new DatabaseSync(this.path, { readOnly: true });
      reader.exec("PRAGMA user_version");
    } catch {
      // It has its lock, or else SQLite cannot use the file at all.
    }
    this.#database.close();
    reader?.close();
  }

  close(): void {
    if (!this.#isUnfit) this.#catchUp();
    this.locks.close();
    if (this.#isUnfit && hasWal(this.path)) this.#closeUntouched();
    else this.#database.close();
  }
}
