// The conversations that `hail open` has on a terminal. Each is a file lock, which ends with its holder however that ends.
// A call is recorded before it looks here, and `hail open` takes the lock before it looks for calls, so one sees the other.

import { isLocked, removeIfPresent } from "../base/files.ts";
import { shortHash } from "../base/text/short_ids.ts";
import type { Journal } from "./journal.ts";

function pathOf({ home }: Journal, id: string): string {
  return `${home}/open/${shortHash(id)}`;
}

export function isHeldOpen(journal: Journal, id: string): boolean {
  return isLocked(pathOf(journal, id));
}

/** Holds the conversation until the result is called. Undefined if another process holds it. */
export function holdOpen(journal: Journal, id: string): (() => void) | undefined {
  const path = pathOf(journal, id);
  Deno.mkdirSync(`${journal.home}/open`, { recursive: true, mode: 0o700 });
  const lock = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
  if (!lock.tryLockSync(true)) return void lock.close();
  return () => {
    removeIfPresent(path);
    lock.close();
  };
}
