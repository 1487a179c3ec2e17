// SQLite leaves deleted text in the file, and Deno allows VACUUM only to a program with every permission. So the rows
// are copied into a new file, which SQLite's backup then writes over the journal in one transaction.

import { backup, DatabaseSync } from "node:sqlite";
import { until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { openLockFile, removeIfPresent } from "../base/files.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Journal } from "./journal.ts";

/** For how long a rebuild waits for another one, and tries again after other programs' writes. */
const LIMIT_MS = 15_000;
const COPY_PREFIX = "hail.db.copy-";

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

function pragma(database: DatabaseSync, name: string): number {
  return Number(database.prepare(`PRAGMA ${name}`).get()![name]);
}

/** Text goes as bytes, so that none is changed by being decoded. */
function copyRows(source: DatabaseSync, copy: DatabaseSync, table: string): void {
  const names = source.prepare("SELECT name FROM pragma_table_info(?)").all(table);
  const columns = names.map(({ name }) => quoted(String(name)));
  const asBytes = (at: string): string => `iif(typeof(${at}) = 'text', CAST(${at} AS BLOB), ${at})`;
  const pairs = columns.map((at) => `typeof(${at}) = 'text', ${asBytes(at)}`);
  const read = source.prepare(`SELECT ${pairs} FROM ${quoted(table)} NOT INDEXED`);
  read.setReturnArrays(true);
  read.setReadBigInts(true);
  const values = columns.map((_, i) =>
    `iif(?${2 * i + 1}, coalesce(CAST(?${2 * i + 2} AS TEXT), ''), ?${2 * i + 2})`
  );
  const write = copy.prepare(`INSERT INTO ${quoted(table)} VALUES (${values})`);
  for (const row of read.iterate()) write.run(...Object.values(row));
}

function copyAll(source: DatabaseSync, copy: DatabaseSync): void {
  const schema = source.prepare(
    "SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%'",
  ).all();
  copy.exec(
    `PRAGMA page_size = ${pragma(source, "page_size")}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    PRAGMA foreign_keys = OFF; PRAGMA user_version = ${pragma(source, "user_version")}; BEGIN`,
  );
  for (const { name, sql } of schema.filter(({ type }) => type === "table")) {
    copy.exec(String(sql));
    copyRows(source, copy, String(name));
  }
  // The counters keep the ids of deleted rows from being given out again.
  copy.exec("DELETE FROM sqlite_sequence");
  copyRows(source, copy, "sqlite_sequence");
  // Last, so that no trigger acts on the copied rows.
  for (const { sql } of schema.filter(({ type }) => type !== "table")) copy.exec(String(sql));
  copy.exec("COMMIT");
}

class WrittenMeanwhile extends Error {}

/** False if another process wrote between the copy and the backup, which then changes nothing. */
async function tryToRebuild(journal: Journal, path: string): Promise<boolean> {
  const copyPath = `${journal.home}/${COPY_PREFIX}${randomHex(8)}`;
  Deno.writeFileSync(copyPath, new Uint8Array(), { createNew: true, mode: 0o600 });
  const [source, copy] = [new DatabaseSync(path, { readOnly: true }), new DatabaseSync(copyPath)];
  try {
    const version = journal.transaction(() => {
      copyAll(source, copy);
      return journal.dataVersion();
    });
    // After its first step, the backup holds the write lock and has committed nothing.
    const progress = (): void => {
      if (journal.dataVersion() !== version) throw new WrittenMeanwhile();
    };
    await backup(copy, path, { rate: pragma(copy, "page_count") >> 1, progress });
    return true;
  } catch (error) {
    if (error instanceof WrittenMeanwhile) return false;
    throw error;
  } finally {
    source.close();
    copy.close();
    removeIfPresent(copyPath);
  }
}

/** Writes the journal anew and empties its log, so that no deleted text can be read there and its space is free. */
export async function rebuild(journal: Journal): Promise<void> {
  const path = `${journal.home}/hail.db`;
  const inUse = new HailError(
    "temporary",
    `other programs are using ${path}, so deleted text is still in the file. Prune again when they have ended.`,
  );
  // One at a time, since each would remove the other's copy and count as a write in between.
  const lock = openLockFile(`${journal.home}/prune.lock`);
  try {
    if (!await until(() => lock.tryLockSync(true) || undefined, AbortSignal.timeout(LIMIT_MS))) throw inUse;
    for (const { name } of Deno.readDirSync(journal.home)) {
      // What a killed prune has left holds text that may have been deleted since.
      if (name.startsWith(COPY_PREFIX)) removeIfPresent(`${journal.home}/${name}`);
    }
    for (const deadline = performance.now() + LIMIT_MS; !await tryToRebuild(journal, path);) {
      if (performance.now() > deadline) throw inUse;
    }
    if (journal.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")!.busy) throw inUse;
  } finally {
    lock.close();
  }
}
