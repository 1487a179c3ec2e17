import { pause } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { openLockFile, parentFolder, realPathOf, removeIfPresent, statOrNothing } from "../base/files.ts";
import type { JsonObject } from "../base/text/json.ts";
import { type Environment, hailHome, isOpenToOthers, isWindows } from "../config/environment.ts";
import { newSocketPath } from "../ipc/client.ts";
import { Connection } from "../ipc/connection.ts";
import { type Listening, listenOnLoopback } from "../ipc/loopback.ts";
import { listenPrivately } from "../ipc/private_socket.ts";
import type { DaemonMessage } from "../ipc/protocol.ts";
import { daemonLockPath } from "../store/process_locks.ts";

export type DaemonClient = Connection<DaemonMessage>;

/** A client that looks whether a daemon runs holds the lock for a moment too. */
const LOCK_TRIES = 25;

function listen(path: string, environment: Environment): Listening {
  if (!isWindows(environment)) return listenPrivately(path);
  if (isOpenToOthers(realPathOf(parentFolder(path)), null, environment)) {
    throw new Error("its folder is outside your profile, so other users may be able to read its secrets");
  }
  return listenOnLoopback(path);
}

/** The lock that makes a process this home's one daemon or keeper of the queue, and the socket that only its owner can reach. */
export class Endpoint {
  readonly clients = new Set<DaemonClient>();
  /** Accepts the current listener's clients until that listener closes. */
  #accept?: () => Promise<void>;
  #accepting?: Promise<void>;

  private constructor(
    readonly path: string,
    private readonly lockFile: string,
    private readonly lock: Deno.FsFile,
    private listener: Listening | undefined,
    private readonly environment: Environment,
  ) {}

  /** Undefined if another process holds the lock. */
  static async claim(
    environment: Environment,
    signal: AbortSignal,
    { lockFile, path } = {
      lockFile: daemonLockPath(hailHome(environment)),
      path: newSocketPath(environment),
    },
  ): Promise<Endpoint | undefined> {
    const lock = openLockFile(lockFile);
    for (let tries = 1; !lock.tryLockSync(true); tries++) {
      if (tries === LOCK_TRIES || signal.aborted) return void lock.close();
      await pause(8, signal);
    }
    try {
      lock.truncateSync(0);
      const listener = listen(path, environment);
      lock.writeSync(new TextEncoder().encode(path));
      return new Endpoint(path, lockFile, lock, listener, environment);
    } catch (cause) {
      lock.close();
      const fix = isWindows(environment)
        ? "HAIL_HOME to a folder in your profile"
        : "HITL_SOCKET to another path";
      const problem = `the daemon cannot listen at ${path}: ${messageOf(cause)}.`;
      throw new HailError("other", `${problem} Set ${fix}.`, { cause });
    }
  }

  /** Accepts clients until the endpoint is closed. A frame is passed on unchecked, since it may be a live session's. */
  serve(
    onRequest: (request: JsonObject, client: DaemonClient) => void,
    onGone: (client: DaemonClient) => void,
  ): void {
    this.#accept = async () => {
      for await (const socket of this.listener ?? []) {
        const client: DaemonClient = new Connection(socket, onRequest);
        this.clients.add(client);
        client.closed.then(() => {
          this.clients.delete(client);
          onGone(client);
        });
      }
    };
    this.#accepting = this.#accept();
  }

  /** False once the lock's file has been deleted, after which another daemon may start. */
  get isOwn(): boolean {
    return statOrNothing(this.lockFile)?.ino === this.lock.statSync().ino;
  }

  /** Listens again if the socket has been deleted, as a cleaner of /tmp does. True if it had to. */
  async restoreSocket(): Promise<boolean> {
    if (statOrNothing(this.path)) return false;
    await this.#stopListening();
    this.listener = listen(this.path, this.environment);
    this.#accepting = this.#accept?.();
    return true;
  }

  /** Deno removes whatever is at the path, but only once the pending accept has ended. */
  async #stopListening(): Promise<void> {
    this.listener?.close();
    this.listener = undefined;
    await this.#accepting;
  }

  async close(): Promise<void> {
    await this.#stopListening();
    if (this.isOwn) removeIfPresent(this.path);
    this.lock.close();
    for (const client of this.clients) client.close();
  }
}
