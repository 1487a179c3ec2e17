import { type Environment, hailHome } from "../config/environment.ts";
import { parentFolder, removeIfPresent, statOrNothing } from "../config/files.ts";
import { HailError, messageOf } from "../errors.ts";
import { newSocketPath } from "../runner/daemon/client.ts";
import { Connection } from "../runner/daemon/connection.ts";
import { lockPath } from "../runner/daemon/lock.ts";
import { isPrivateFolder, shortSocketFolder } from "../runner/sockets.ts";
import { pause } from "../runner/waiting.ts";
import type { JsonObject } from "../text/json.ts";

/** A client that looks whether a daemon runs holds the lock for a moment too. */
const LOCK_TRIES = 25;

function listenPrivately(path: string): Deno.Listener {
  const folder = parentFolder(path);
  if (folder === shortSocketFolder() && !isPrivateFolder(folder)) {
    throw new Error("its folder is open to other users");
  }
  if (statOrNothing(path)?.isSocket) removeIfPresent(path);
  const usual = Deno.umask(0o177);
  try {
    return Deno.listen({ transport: "unix", path });
  } finally {
    Deno.umask(usual);
  }
}

/** The lock that makes a process this home's one daemon, and the socket that only its owner can reach. */
export class Endpoint {
  readonly clients = new Set<Connection>();

  private constructor(
    readonly path: string,
    private readonly lock: Deno.FsFile,
    private readonly listener: Deno.Listener,
  ) {}

  /** Undefined if another daemon has it. */
  static async claim(environment: Environment, signal: AbortSignal): Promise<Endpoint | undefined> {
    const lock = Deno.openSync(lockPath(hailHome(environment)), { write: true, create: true, mode: 0o600 });
    for (let tries = 1; !lock.tryLockSync(true); tries++) {
      if (tries === LOCK_TRIES || signal.aborted) return void lock.close();
      await pause(8, signal);
    }
    const path = newSocketPath(environment);
    try {
      lock.truncateSync(0);
      const listener = listenPrivately(path);
      lock.writeSync(new TextEncoder().encode(path));
      return new Endpoint(path, lock, listener);
    } catch (cause) {
      lock.close();
      throw new HailError(
        "other",
        `the daemon cannot listen at ${path}: ${messageOf(cause)}. Set HITL_SOCKET to another path.`,
        { cause },
      );
    }
  }

  /** Resolves once the endpoint is closed. */
  async serve(
    onRequest: (request: JsonObject, client: Connection) => void,
    onGone: (client: Connection) => void,
  ): Promise<void> {
    for await (const socket of this.listener) {
      const client = new Connection(socket, onRequest);
      this.clients.add(client);
      client.closed.then(() => {
        this.clients.delete(client);
        onGone(client);
      });
    }
  }

  close(): void {
    this.listener.close();
    removeIfPresent(this.path);
    this.lock.close();
    for (const client of this.clients) client.close();
  }
}
