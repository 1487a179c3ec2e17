// What must take effect although the journal cannot be written waits in a file of its own, until somebody records it.

import { entriesOlderThan, removeIfPresent, statOrNothing } from "../base/files.ts";
import type { Journal } from "./journal.ts";

const KEPT_SECONDS = 86_400;

export function pendingPath({ home }: Journal, name: string): string {
  return `${home}/pending/${name}`;
}

/** The first value under a name stays. False if it could not be kept. A home that was deleted is not made again. */
export function keepPending(journal: Journal, name: string, value: unknown): boolean {
  const path = pendingPath(journal, name);
  const draft = `${path}.${Deno.pid}`;
  try {
    if (!statOrNothing(pendingPath(journal, ""))) Deno.mkdirSync(pendingPath(journal, ""), { mode: 0o700 });
    Deno.writeTextFileSync(draft, JSON.stringify(value), { mode: 0o600 });
    Deno.linkSync(draft, path);
    return true;
  } catch {
    return false;
  } finally {
    if (statOrNothing(draft)) removeIfPresent(draft);
  }
}

export function readPending<T>(journal: Journal, name: string): T | undefined {
  const path = pendingPath(journal, name);
  try {
    return statOrNothing(path) ? JSON.parse(Deno.readTextFileSync(path)) : undefined;
  } catch {
    // Somebody else has just recorded it, or a power cut has torn it.
    return undefined;
  }
}

export function dropPending(journal: Journal, name: string): void {
  if (statOrNothing(pendingPath(journal, name))) removeIfPresent(pendingPath(journal, name));
}

/** A file that processes lock to take turns. It is swept with the rest, a day after it was last opened. */
export function openLockFile(journal: Journal, name: string): Deno.FsFile {
  Deno.mkdirSync(pendingPath(journal, ""), { recursive: true, mode: 0o700 });
  return Deno.openSync(pendingPath(journal, name), {
    create: true,
    write: true,
    truncate: true,
    mode: 0o600,
  });
}

/** Removes what has no record left to belong to. */
export function sweepPending(journal: Journal): void {
  for (const { name } of entriesOlderThan(pendingPath(journal, ""), KEPT_SECONDS)) dropPending(journal, name);
}
