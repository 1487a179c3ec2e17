import { statOrNothing } from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";

const OWN_ENTRY =
  /^(?:hail\.db(?:-wal|-shm|-journal)?|search-index|running|pending|ssh|spool|context|questions|approvals|away|serve\.token|push\.key|daemon\..*|\w+\.lock|payloads)$/;

/** Gives the file `mode` if other users can reach it. */
export function tighten(path: string, mode: number): void {
  if (PLATFORM === "posix" && ((statOrNothing(path)?.mode ?? 0) & 0o077) !== 0) Deno.chmodSync(path, mode);
}

/** Makes the journal's folder and file if need be, and keeps other users out of them. */
export function securePrivateFiles(home: string, database: string): void {
  Deno.mkdirSync(home, { recursive: true, mode: 0o700 });
  // HAIL_HOME may name a folder that has other uses, such as /tmp, and that one keeps its mode.
  const isOpen = (Deno.statSync(home).mode! & 0o077) !== 0;
  const isOwn = ({ name }: Deno.DirEntry): boolean => OWN_ENTRY.test(name);
  if (isOpen && (home.endsWith("/.hail") || [...Deno.readDirSync(home)].every(isOwn))) tighten(home, 0o700);
  try {
    // SQLite would create it readable by all, and copies its mode to the WAL files.
    Deno.openSync(database, { write: true, createNew: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    for (const suffix of ["", "-wal", "-shm"]) tighten(database + suffix, 0o600);
  }
}
