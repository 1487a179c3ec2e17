// The socket at which pi-hail's extension looks for its daemon. hail's own extension uses the main socket.

import { messageOf } from "../../../base/errors.ts";
import { isPrivateFolder, parentFolder, statOrNothing } from "../../../base/files.ts";
import type { JsonObject } from "../../../base/text/json.ts";
import { type Environment, hailHome, isWindows, userHome } from "../../../config/environment.ts";
import { Connection } from "../../../ipc/connection.ts";
import { listenPrivately } from "../../../ipc/private_socket.ts";

function isAnswering(path: string): Promise<boolean> {
  return Deno.connect({ transport: "unix", path }).then((socket) => (socket.close(), true), () => false);
}

function secure(folder: string): void {
  const existing = statOrNothing(folder) && Deno.lstatSync(folder);
  if (existing?.isDirectory && existing.uid === Deno.uid()) Deno.chmodSync(folder, 0o700);
  if (!isPrivateFolder(folder)) throw new Error("its folder is not yours alone");
}

/** Takes sessions at their usual path, if this is the default home. Returns the function that ends it. */
export async function listenForSessions(
  environment: Environment,
  take: (frame: JsonObject, connection: Connection) => boolean,
  warn: (problem: string) => void,
): Promise<() => Promise<void>> {
  if (isWindows(environment)) return () => Promise.resolve();
  const { XDG_RUNTIME_DIR, TMPDIR } = environment.variables;
  const path = `${XDG_RUNTIME_DIR || TMPDIR || "/tmp"}/hail/daemon.sock`;
  const connections = new Set<Connection>();
  let listener: Deno.Listener | undefined;
  try {
    if (hailHome(environment).replace(/\/+$/, "") === `${userHome(environment).replace(/\/+$/, "")}/.hail`) {
      secure(parentFolder(path));
      if (await isAnswering(path)) throw new Error("another daemon listens there");
      listener = listenPrivately(path);
    }
  } catch (error) {
    warn(`it does not take sessions at ${path}: ${messageOf(error)}`);
  }
  const accepting = (async () => {
    for await (const socket of listener ?? []) {
      const connection = new Connection(socket, (frame, from) => take(frame, from) || from.close());
      connections.add(connection);
      connection.closed.then(() => connections.delete(connection));
    }
  })().catch((error) => warn(`it no longer takes sessions at ${path}: ${messageOf(error)}`));
  return async () => {
    listener?.close();
    await accepting;
    for (const connection of connections) connection.close();
  };
}
