import { entriesOlderThan, isLocked, removeIfPresent } from "../base/files.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { markedWork } from "./work_marks.ts";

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
