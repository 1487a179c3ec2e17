import { until } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { openFolderLock, parentFolder, replaceFile } from "../base/files.ts";
import { encode, UTF_8 } from "../base/text/encoding.ts";
import { readSettingsFile } from "../config/settings_file.ts";

const LOCK_LIMIT_MS = 15_000;

/**
 * Runs `edit` of the file at `path`, so that parallel edits lose nothing. The file gets replaced, so its folder
 * carries the lock, and is made if it is missing. Throws only a `HailError`.
 */
export async function underEditLock<T>(path: string, edit: () => T | Promise<T>): Promise<T> {
  let folder: Deno.FsFile | undefined;
  try {
    Deno.mkdirSync(parentFolder(path), { recursive: true, mode: 0o700 });
    folder = openFolderLock(parentFolder(path));
    const limit = AbortSignal.timeout(LOCK_LIMIT_MS);
    const isLocked = await until(() => folder?.tryLockSync(true) || undefined, limit);
    if (!isLocked) throw new Error("another edit is holding it");
    return await edit();
  } catch (cause) {
    if (cause instanceof HailError) throw cause;
    throw new HailError("other", `cannot write ${path}: ${messageOf(cause)}. It is unchanged.`, { cause });
  } finally {
    folder?.close();
  }
}

/** Gives a file's new text. */
export type Rewrite<Old> = (old: Old) => string | Promise<string>;

/** Changes the file's text under that lock, and keeps its encoding. `change` gets undefined for no file. */
export function editFile(path: string, change: Rewrite<string | undefined>): Promise<void> {
  return underEditLock(path, async () => {
    const file = readSettingsFile(path);
    const text = await change(file?.text);
    if (text !== file?.text) replaceFile(path, encode(text, file?.encoding ?? UTF_8));
  });
}
