// What can be wrong with the journal's files, and what the person can do about it.

import { HailError, isOutOfSpace, messageOf, UnwritableError } from "../base/errors.ts";
import { statOrNothing, withOpenFile } from "../base/files.ts";

const DAMAGE = /malformed|not a database|unsupported file format|no such (?:table|column)|duplicate column/i;

const DAMAGE_REMEDY =
  "Move the file away, with any -wal and -shm beside it, while no hail is running. hail then starts a new journal.";

/** The journal is damaged, or is not this version's to change. */
export class UnfitJournal extends HailError {
  constructor(message: string, options?: ErrorOptions) {
    super("other", message, options);
  }
}

/** The file that this process opened is no longer the one at its path. */
export class DisplacedJournal extends HailError {
  constructor(path: string) {
    super(
      "other",
      `the journal ${path} was deleted or replaced while this hail (process ${Deno.pid}) was using it. Start it again.`,
    );
  }
}

/** Whether a write failed only because another program holds the lock. */
export function isBusy(error: unknown): boolean {
  return error instanceof HailError && error.cause instanceof Error &&
    /database is locked/.test(error.cause.message);
}

const UNWRITABLE_REMEDY = "Make its folder writable, or set HAIL_HOME to one that is.";

function otherRemedy(reason: string, cause: unknown): string | undefined {
  if (/locked|busy/i.test(reason)) return "Another program is holding it. Try again when that has ended.";
  if (isOutOfSpace(cause)) return "Free some disk space.";
  // SQLite says no more than this where a full disk keeps it from making its index of the WAL.
  if (/disk I\/O/.test(reason)) return "Free some disk space, or check the disk.";
}

export function journalError(path: string, cause: unknown, name = "the journal"): HailError {
  if (cause instanceof HailError) return cause;
  // Not `messageOf`, which would give a second remedy.
  const reason = cause instanceof Error ? cause.message : messageOf(cause);
  const what = `cannot use ${name} ${path}: ${reason}.`;
  if (DAMAGE.test(reason)) return new UnfitJournal(`${what} ${DAMAGE_REMEDY}`, { cause });
  const remedy = otherRemedy(reason, cause);
  if (!remedy) return new UnwritableError(what, UNWRITABLE_REMEDY, { cause });
  return new HailError(/locked/.test(reason) ? "temporary" : "other", `${what} ${remedy}`, { cause });
}

export function hasWal(path: string): boolean {
  return (statOrNothing(`${path}-wal`)?.size ?? 0) > 0;
}

/** SQLite would take a WAL with a broken start for an empty one, and delete the entries in it without a word. */
export function checkWal(path: string): void {
  if (!hasWal(path)) return;
  const start = new Uint8Array(4);
  try {
    withOpenFile(`${path}-wal`, { read: true }, (file) => file.readSync(start));
  } catch (error) {
    // The last process to close the journal has just removed it.
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
  // Zeros are what a power cut leaves of a WAL in which nothing was committed yet.
  if ([0, 0x377f0682, 0x377f0683].includes(new DataView(start.buffer).getUint32(0))) return;
  throw new UnfitJournal(
    `${path}-wal is damaged, and may hold the journal's newest entries. ` +
      "To go on without them, move it away while no hail is running.",
  );
}
