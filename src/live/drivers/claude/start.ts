// Claude Code's mods can only speak HTTP, so they get a socket of their own.

import { asHailError, messageOf } from "../../../base/errors.ts";
import { removeIfPresent, replaceFile, shortSocketFolder, statOrNothing } from "../../../base/files.ts";
import { countBytes } from "../../../base/text/characters.ts";
import { randomHex, shortHash } from "../../../base/text/short_ids.ts";
import { hailHome, isWindows } from "../../../config/environment.ts";
import { bindPrivately } from "../../../ipc/private_socket.ts";
import type { DriverContext, RunningDriver } from "../../driver.ts";
import type { ClaudeSessions } from "./sessions.ts";

/** Claude Code's limit, which is under the system's. */
const LONGEST_SOCKET_PATH = 100;
const TICK_MS = 500;

function socketPath(home: string): string {
  const inHome = `${home}/claude.sock`;
  return countBytes(inHome) < LONGEST_SOCKET_PATH
    ? inHome
    : `${shortSocketFolder()}/${shortHash(inHome)}.sock`;
}

export function startClaudeDriver({ host, environment, warn }: DriverContext): RunningDriver {
  if (isWindows(environment)) return { close() {} };
  const home = hailHome(environment);
  const [socket, addressFile] = [socketPath(home), `${home}/claude.address`];
  /** In each reply. It shows the mod that the socket is this user's daemon's. */
  const key = randomHex(32);
  let loading: Promise<ClaudeSessions> | undefined;
  let sessions: ClaudeSessions | undefined;

  async function answer(request: Request): Promise<Response> {
    try {
      loading ??= import("./sessions.ts").then(({ ClaudeSessions }) =>
        sessions = new ClaudeSessions(host, environment.clock)
      );
      return Response.json({ key, ...await (await loading).answer(request) });
    } catch (error) {
      const { kind, message } = asHailError(error);
      if (kind !== "temporary") warnOnce(`Claude Code: ${message}`);
      return Response.json({ error: message }, { status: kind === "usage" ? 400 : 409 });
    }
  }

  let lastProblem: string | undefined;
  /** A mod that is refused tries again each second. */
  function warnOnce(problem: string): void {
    if (problem !== lastProblem) warn(lastProblem = problem);
  }

  function listen(): () => Promise<void> {
    const stop = new AbortController();
    const server = bindPrivately(
      socket,
      (path) => Deno.serve({ path, signal: stop.signal, onListen() {} }, answer),
    );
    replaceFile(addressFile, new TextEncoder().encode(JSON.stringify({ socket, key })));
    // A graceful shutdown would wait for a program that is suspended in the middle of a request.
    return () => (stop.abort(), server.finished);
  }

  let stopListening = listen();
  let restoring: Promise<void> | undefined;
  let isClosed = false;
  const timer = setInterval(() => {
    sessions?.tick();
    // A cleaner of /tmp may have deleted the socket.
    if (statOrNothing(socket) && statOrNothing(addressFile)) return;
    restoring ??= stopListening()
      .then(() => void (isClosed || (stopListening = listen())))
      .catch((error) => warnOnce(`Claude Code cannot reach it at ${socket}: ${messageOf(error)}`))
      .finally(() => restoring = undefined);
  }, TICK_MS);

  return {
    async close() {
      isClosed = true;
      clearInterval(timer);
      removeIfPresent(addressFile);
      await stopListening();
      removeIfPresent(socket);
    },
  };
}
