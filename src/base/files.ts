import { isInside, ownSpelling, pathRoot, PLATFORM } from "./platform.ts";
import { randomHex } from "./text/short_ids.ts";

export function parentFolder(given: string, platform = PLATFORM): string {
  const path = ownSpelling(given, platform);
  const [parent, root] = [path.slice(0, path.lastIndexOf("/")), pathRoot(path, platform) || "/"];
  return parent.length < root.length ? root : parent;
}

/** Not by name, which a link or a disk that ignores case would get round. */
export function isSameFile(one: string, other: string): boolean {
  const [a, b] = [statOrNothing(one), statOrNothing(other)];
  return a !== undefined && b !== undefined && a.dev === b.dev && a.ino === b.ino;
}

/** With links resolved, in hail's spelling. */
export function realPathOf(path: string): string {
  return ownSpelling(Deno.realPathSync(path));
}

/** Whether `path` is `folder` or lies below it, with links resolved. False if either is not there. */
export function liesIn(folder: string, path: string): boolean {
  try {
    return isInside(realPathOf(folder), realPathOf(path));
  } catch {
    return false;
  }
}

/** The file whose lock stands for the folder. Windows cannot open a folder, so there it is a file inside. */
export function openFolderLock(folder: string, platform = PLATFORM): Deno.FsFile {
  if (platform === "posix") return Deno.openSync(folder);
  return Deno.openSync(`${folder}/.hail.lock`, { write: true, create: true });
}

/** What is at `path`, links followed, or undefined if nothing can be seen there. */
export function statOrNothing(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}

export function removeIfPresent(path: string, options?: Deno.RemoveOptions): void {
  try {
    Deno.removeSync(path, options);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

export function withOpenFile<T>(path: string, options: Deno.OpenOptions, use: (file: Deno.FsFile) => T): T {
  const file = Deno.openSync(path, options);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** Whether a process holds the file's exclusive lock. */
export function isLocked(path: string): boolean {
  try {
    return withOpenFile(path, { read: true }, (file) => !file.tryLockSync(false));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

/** The entries of a folder, which need not exist, that have not changed for `seconds`, by the system's own clock. */
export function entriesOlderThan(folder: string, seconds: number): Deno.DirEntry[] {
  const entries = statOrNothing(folder) ? [...Deno.readDirSync(folder)] : [];
  const isOld = (time: Date | null | undefined): boolean =>
    Number(time ?? Infinity) < Date.now() - seconds * 1000;
  return entries.filter(({ name }) => isOld(statOrNothing(`${folder}/${name}`)?.mtime));
}

/**
 * Readers see the old file or the new one, never part of either. A link stays a link, and the mode stays as it is.
 * A new file is owner-only. Throws for a device or a pipe, since root would replace the /dev/null that a link names.
 */
export function replaceFile(path: string, bytes: Uint8Array): void {
  const existing = statOrNothing(path);
  const target = existing ? Deno.realPathSync(path) : path;
  if (existing && !existing.isFile && !existing.isDirectory) {
    throw new Error(`${target} is not a regular file`);
  }
  const draft = `${target}.${randomHex(8)}.tmp`;
  try {
    Deno.writeFileSync(draft, bytes, { createNew: true, mode: (existing?.mode ?? 0o600) & 0o777 });
    withOpenFile(draft, { write: true }, (file) => file.syncSync());
    Deno.renameSync(draft, target);
  } finally {
    removeIfPresent(draft);
  }
}

/** Opens an owner-only file that exists only to be locked, and makes it if it is missing. */
export function openLockFile(path: string): Deno.FsFile {
  return Deno.openSync(path, { create: true, write: true, mode: 0o600 });
}

/** Makes the folder if need be, and says whether nobody else can reach into it. */
export function isPrivateFolder(folder: string): boolean {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { isDirectory, uid, mode } = Deno.lstatSync(folder);
    return isDirectory && uid === Deno.uid() && ((mode ?? 0) & 0o077) === 0;
  } catch {
    return false;
  }
}

/** For a socket whose path in hail's home would be too long. */
export function shortSocketFolder(): string {
  return `/tmp/hail-${Deno.uid()}`;
}
