// The search index is a file of its own, so writing it never takes the journal's lock. It holds nothing that the journal
// does not, and may be deleted at any time.

import { until } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { removeIfPresent, statOrNothing } from "../../base/files.ts";

const ERASE_LIMIT_MS = 15_000;

export function indexPath(home: string): string {
  return `${home}/search.db`;
}

/** There is none until the first search. */
export function hasIndex(home: string): boolean {
  return statOrNothing(indexPath(home)) !== undefined;
}

/** SQLite would create it readable by all. */
export function ensureIndexFile(home: string): void {
  try {
    // An existing one is not opened, since closing it would release the locks that SQLite has on it.
    Deno.openSync(indexPath(home), { write: true, createNew: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
}

export function removeIndex(home: string): void {
  for (const suffix of ["", "-journal"]) removeIfPresent(indexPath(home) + suffix);
}

/**
 * For after messages were deleted. A process opens the index before it reads messages for it, so what it has read of
 * those can only go into the deleted file. An empty index takes its place, for the daemon to fill.
 */
export async function eraseIndex(home: string): Promise<void> {
  const hadIndex = hasIndex(home);
  let failure: unknown;
  // Windows deletes no file that is open, as this one is for each step of a search.
  const isErased = await until(() => {
    try {
      removeIndex(home);
      return true;
    } catch (error) {
      failure = error;
    }
  }, AbortSignal.timeout(ERASE_LIMIT_MS));
  if (!isErased) {
    const what = `deleted words are still in ${indexPath(home)}: ${messageOf(failure)}`;
    throw new HailError("temporary", `${what}. Delete that file, or prune again.`, { cause: failure });
  }
  if (hadIndex) ensureIndexFile(home);
}
