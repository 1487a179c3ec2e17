// Which processes still live. Each holds a lock in hail's home. Running work also holds one outside the home, which
// stays when the home is deleted or put back from a copy.

import {
  entriesOlderThan,
  isLocked,
  isPrivateFolder,
  realPathOf,
  removeIfPresent,
  shortSocketFolder,
  statOrNothing,
} from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";
import { randomHex } from "../base/text/short_ids.ts";

const SUFFIX = ".work";

export interface Work {
  /** The process's name in the journal. */
  readonly holder: string;
  /** The id of a task, or the name of a call. */
  readonly id: string;
}

/** Undefined where marks cannot be kept. Windows needs none, since it lets nobody delete an open journal. */
function folder(): string | undefined {
  return PLATFORM === "posix" && isPrivateFolder(shortSocketFolder()) ? shortSocketFolder() : undefined;
}

function numberOf(home: string): string {
  return String(
    [...statOrNothing(home) ? realPathOf(home) : home].reduce(
      (sum, letter) => (sum * 131 + letter.codePointAt(0)!) % (2 ** 45 - 55),
      0,
    ),
  );
}

/** Marks the work until the result is called, or the process ends. */
export function markWork(home: string, { holder, id }: Work): () => void {
  try {
    const place = folder();
    if (!place) return () => {};
    const path = `${place}/${numberOf(home)}.${holder}.${id}${SUFFIX}`;
    const lock = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
    lock.lockSync(true);
    return () => {
      removeIfPresent(path);
      lock[Symbol.dispose]();
    };
  } catch {
    // A full /tmp is no reason to refuse the work.
    return () => {};
  }
}

/** The work of this home that is running now. Also clears away the marks of processes that were killed. */
export function markedWork(home: string): Work[] {
  const place = folder();
  if (!place) return [];
  for (const { name } of entriesOlderThan(place, 60)) {
    if (name.endsWith(SUFFIX) && !isLocked(`${place}/${name}`)) removeIfPresent(`${place}/${name}`);
  }
  const prefix = `${numberOf(home)}.`;
  return [...Deno.readDirSync(place)].flatMap(({ name }) => {
    const [, holder = "", id = ""] = name.split(".");
    return name.startsWith(prefix) && isLocked(`${place}/${name}`) ? [{ holder, id }] : [];
  });
}

/**
 * Tells which of the processes named in the journal still live. Each holds a lock on a file of its own,
 * which the system releases however the process ends. Unlike a process id, it is never reused.
 */
export class ProcessLocks {
  readonly #folder: string;
  #own?: { readonly id: string; readonly lock: Deno.FsFile };

  constructor(private readonly home: string) {
    this.#folder = `${home}/running`;
  }

  /** This process's name in the journal. */
  get id(): string {
    if (!this.#own) {
      const id = `${Deno.pid}-${randomHex(8)}`;
      Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      const lock = Deno.openSync(`${this.#folder}/${id}`, { write: true, createNew: true, mode: 0o600 });
      lock.lockSync(true);
      this.#own = { id, lock };
    }
    return this.#own.id;
  }

  /** Also clears away the file of a process that has died. */
  isAlive(id: string): boolean {
    if (id === this.#own?.id) return true;
    const path = `${this.#folder}/${id}`;
    // In a home that was put back from a copy, the file is a copy too, and nobody holds it.
    if (isLocked(path) || markedWork(this.home).some(({ holder }) => holder === id)) return true;
    removeIfPresent(path);
    return false;
  }

  /**
   * Resolves the moment that the process ends. Until then it takes a thread, and cannot be called off, so it is only for
   * a process that exits without waiting for its pending work.
   */
  async untilEnded(id: string): Promise<void> {
    const file = Deno.openSync(`${this.#folder}/${id}`);
    await file.lock(false).finally(() => file.close());
  }

  /** Clears away the files of processes that were killed while they had no work. */
  sweep(): void {
    for (const { name } of entriesOlderThan(this.#folder, 60)) this.isAlive(name);
  }

  close(): void {
    if (!this.#own) return;
    removeIfPresent(`${this.#folder}/${this.#own.id}`);
    this.#own.lock.close();
    this.#own = undefined;
  }
}

/** A home's one daemon is the process that holds this file's lock. The file also says where its socket is. */
export function daemonLockPath(home: string): string {
  return `${home}/daemon.lock`;
}

export function isDaemonRunning(home: string): boolean {
  return isLocked(daemonLockPath(home));
}

/** Held by whoever is starting a daemon. */
export function daemonStartLockPath(home: string): string {
  return `${home}/daemon.start`;
}
