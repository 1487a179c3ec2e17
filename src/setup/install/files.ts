// Reads other programs' files, and changes them so that each change can be taken back.

import { basename, dirname, resolve } from "node:path";
import { orAfter, until } from "../../base/async.ts";
import { asHailError, configError, HailError, messageOf } from "../../base/errors.ts";
import { openFolderLock, realPathOf, removeIfPresent, replaceFile, statOrNothing } from "../../base/files.ts";
import { ownSpelling } from "../../base/platform.ts";
import { decode, encode, encodingOf, iconvLine } from "../../base/text/encoding.ts";
import { type Environment, userHome } from "../../config/environment.ts";
import { isSame } from "./formats/format.ts";

/** Claude Code's own file grows to many megabytes. */
const MAX_BYTES = 256 * 1024 * 1024;

/** Another program's file, as it was when it was read. */
export interface TextFile {
  /** Undefined where there is no file. */
  readonly bytes?: Uint8Array;
  /** With LF line ends and no byte order mark. Empty where there is no file. */
  readonly text: string;
  /** Whether it is UTF-8 with LF line ends and no byte order mark, as any program would write it back. */
  readonly isPlain: boolean;
  /** Other text in this file's encoding and line ends. */
  encode(text: string): Uint8Array;
}

export function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Where a write to `path` would land. Two names for one file, such as CLAUDE.md and AGENTS.md, give one result. */
export function realPath(path: string): string {
  try {
    return realPathOf(path);
  } catch (cause) {
    if (!entryAt(path)) return ownSpelling(resolve(realPath(dirname(path)), basename(path)));
    throw configError(`${path} is a link that leads nowhere. Mend or remove it.`, { cause });
  }
}

export function readBytes(path: string): Uint8Array | undefined {
  try {
    const file = Deno.statSync(path);
    if (!file.isFile) throw new Error("it is not a regular file");
    if (file.size > MAX_BYTES) throw new Error("it is larger than 256 MiB");
    return Deno.readFileSync(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw configError(`cannot read ${path}: ${messageOf(cause)}. Check the path and its permissions.`, {
      cause,
    });
  }
}

export function readTextFile(path: string): TextFile {
  const bytes = readBytes(path);
  const content = bytes ?? new Uint8Array();
  const raw = decode(content);
  if (raw === undefined || raw.includes("\0")) {
    throw configError(
      `${path} is not UTF-8 text. Save it as UTF-8, or convert it as in: ${iconvLine(content, path)}`,
    );
  }
  const encoding = encodingOf(content);
  // Mixed line ends are left as they are.
  const [lineEnd = "\n", another] = new Set(raw.match(/\r\n?|\n/g));
  const uniformEnd = another ? "\n" : lineEnd;
  return {
    bytes,
    text: raw.replaceAll(uniformEnd, "\n"),
    isPlain: !encoding.hasBom && !raw.includes("\r"),
    encode: (text) => encode(text.replaceAll("\n", uniformEnd), encoding),
  };
}

const LOCK_LIMIT_SECONDS = 120;

/** Changes to files, each of which can be taken back. */
export class FileTransaction {
  readonly #undo: { readonly path: string; readonly run: () => void }[] = [];

  onRollback(path: string, run: () => void): void {
    this.#undo.push({ path, run });
  }

  /** Makes a folder and those above it. Returns the ones that were missing. */
  makeFolder(path: string, mode?: number): string[] {
    if (statOrNothing(path)) return [];
    const above = this.makeFolder(dirname(path), mode);
    Deno.mkdirSync(path, { mode });
    this.onRollback(path, () => removeIfEmpty(path));
    return [...above, path];
  }

  removeFolderIfEmpty(path: string): void {
    const mode = statOrNothing(path)?.mode;
    if (mode && removeIfEmpty(path)) this.onRollback(path, () => Deno.mkdirSync(path, { mode }));
  }

  /** To be called before anything changes the file. */
  remember(path: string): void {
    const bytes = readBytes(path);
    const mode = statOrNothing(path)?.mode;
    this.onRollback(path, () => {
      if (!bytes) return removeIfPresent(path);
      if (!isSame(readBytes(path), bytes)) replaceFile(path, bytes);
      if (mode && statOrNothing(path)?.mode !== mode) Deno.chmodSync(path, mode);
    });
  }

  /** Replaces the file, or with no bytes removes it. A new file is owner-only unless `isPublic`. */
  write(path: string, bytes: Uint8Array | undefined, isPublic = false): void {
    this.remember(path);
    if (!bytes) return removeIfPresent(path);
    if (isPublic && !statOrNothing(path)) Deno.createSync(path).close();
    replaceFile(path, bytes);
  }

  /** Returns a complaint about each file that could not be put back. */
  rollBack(): string[] {
    return this.#undo.toReversed().flatMap(({ path, run }) => {
      try {
        run();
        return [];
      } catch (error) {
        return [`${path} (${messageOf(error)})`];
      }
    });
  }
}

function removeIfEmpty(folder: string): boolean {
  const isEmpty = statOrNothing(folder)?.isDirectory === true && [...Deno.readDirSync(folder)].length === 0;
  if (isEmpty) Deno.removeSync(folder);
  return isEmpty;
}

/** Waits for other installs. The lock is on the home folder, so that no file is left over. */
async function lock(environment: Environment, signal: AbortSignal): Promise<Deno.FsFile> {
  const home = openFolderLock(userHome(environment));
  const tryLock = (): true | undefined => {
    try {
      return home.tryLockSync(true) || undefined;
    } catch {
      // Some network file systems lock no folders.
      return true;
    }
  };
  if (await until(tryLock, orAfter(signal, LOCK_LIMIT_SECONDS))) return home;
  home.close();
  signal.throwIfAborted();
  throw new HailError("temporary", "another hail install is still running. Try again when it has ended.");
}

/** Runs `work`, and takes back all that it did if it fails or `signal` aborts. */
export async function allOrNothing<T>(
  environment: Environment,
  signal: AbortSignal,
  work: (transaction: FileTransaction) => T | Promise<T>,
): Promise<T> {
  const held = await lock(environment, signal);
  const transaction = new FileTransaction();
  try {
    const result = await work(transaction);
    signal.throwIfAborted();
    return result;
  } catch (cause) {
    const { kind, message } = asHailError(cause);
    const stuck = transaction.rollBack();
    const outcome = stuck.length === 0 ? "Nothing was changed." : `Could not put back: ${stuck.join(", ")}`;
    throw new HailError(kind, `${message}\n${outcome}`, { cause });
  } finally {
    held.close();
  }
}
