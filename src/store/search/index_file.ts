// The search index is a file of its own, so writing it never takes the journal's lock. It holds nothing that the journal
// does not. Each index gets a new name, since SQLite's rollback file goes by the name: a process that still writes an
// erased index would otherwise share that file with the next one.

import { until } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { removeIfPresent, statOrNothing } from "../../base/files.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import type { Journal } from "../journal.ts";
import { readMeta, writeMeta } from "../meta.ts";

const NAME_KEY = "search_index";
const ERASE_LIMIT_MS = 15_000;

const folderOf = ({ home }: Journal): string => `${home}/search-index`;

export function indexPath(journal: Journal): string {
  return `${folderOf(journal)}/${readMeta(journal, NAME_KEY) ?? "first"}.db`;
}

/** There is none until the first search. */
export function hasIndex(journal: Journal): boolean {
  return statOrNothing(folderOf(journal)) !== undefined;
}

function removeEarlierIndexes(journal: Journal): void {
  // Listed before the name is read, so that none of them is newer than that name.
  const paths = [...Deno.readDirSync(folderOf(journal))].map(({ name }) => `${folderOf(journal)}/${name}`);
  const current = indexPath(journal);
  for (const path of paths) if (!path.startsWith(current)) removeIfPresent(path);
}

/** SQLite would create it readable by all. */
export function ensureIndexFile(journal: Journal, path: string): void {
  if (statOrNothing(path)) return;
  Deno.mkdirSync(folderOf(journal), { recursive: true, mode: 0o700 });
  Deno.openSync(path, { write: true, create: true, mode: 0o600 }).close();
  removeEarlierIndexes(journal);
}

/** Has every process go on with a new, empty index. */
export function abandonIndex(journal: Journal): void {
  writeMeta(journal, NAME_KEY, randomHex(8));
}

/**
 * For after messages were deleted. A process opens the index before it reads messages for it, so what it has read of
 * those can only go into a file that is removed here.
 */
export async function eraseIndex(journal: Journal): Promise<void> {
  if (!hasIndex(journal)) return;
  abandonIndex(journal);
  let failure: unknown;
  // Windows deletes no file that is open, as this one is for each step of a search.
  const isErased = await until(() => {
    try {
      removeEarlierIndexes(journal);
      return true;
    } catch (error) {
      failure = error;
    }
  }, AbortSignal.timeout(ERASE_LIMIT_MS));
  if (isErased) return;
  const what = `deleted words are still in ${folderOf(journal)}: ${messageOf(failure)}`;
  throw new HailError("temporary", `${what}. Delete that folder, or prune again.`, { cause: failure });
}
