import { orAfter, settlesBefore, settlesWithin, until } from "../base/async.ts";
import { HailError, rethrowIfDropped } from "../base/errors.ts";
import { openLockFile, shortSocketFolder } from "../base/files.ts";
import { countBytes } from "../base/text/characters.ts";
import { shortHash } from "../base/text/short_ids.ts";
import { absolutePath, type Environment, hailHome, isWindows } from "../config/environment.ts";
import type { Runner } from "../runner/runner.ts";
import { daemonLockPath, daemonStartLockPath, isDaemonRunning } from "../store/process_locks.ts";
import { Connection } from "./connection.ts";
import { addressPath, connectOverLoopback } from "./loopback.ts";
import { type DaemonMessage, type DaemonRequest, type DaemonStatus, readDaemonMessage } from "./protocol.ts";
import { startDaemon } from "./start.ts";

/** macOS allows 104 bytes with the closing NUL. */
const LONGEST_SOCKET_PATH = 103;
const START_LIMIT_SECONDS = 40;
const ANSWER_LIMIT_MS = 10_000;

export type DaemonConnection = Connection<DaemonRequest>;
type OnMessage = (message: DaemonMessage) => void;

/** Where a daemon started now would listen, or the file that would name its port. */
export function newSocketPath(environment: Environment): string {
  const { HITL_SOCKET } = environment.variables;
  if (HITL_SOCKET && !isWindows(environment)) return absolutePath(HITL_SOCKET, environment);
  return socketPathOf(environment, "daemon");
}

/** Where the home's process of that name listens by default, or the file that names its port. */
export function socketPathOf(environment: Environment, name: "daemon" | "queue"): string {
  const home = hailHome(environment);
  if (isWindows(environment)) return addressPath(home, name);
  const inHome = `${home}/${name}.sock`;
  if (countBytes(inHome) <= LONGEST_SOCKET_PATH) return inHome;
  return `${shortSocketFolder()}/${shortHash(name === "daemon" ? home : inHome)}.sock`;
}

/** Undefined if no daemon is listening. */
export async function connectToDaemon(
  environment: Environment,
  onMessage: OnMessage,
): Promise<DaemonConnection | undefined> {
  const home = hailHome(environment);
  if (!isDaemonRunning(home)) return undefined;
  try {
    const socket = isWindows(environment)
      ? await connectOverLoopback(addressPath(home))
      : await Deno.connect({ transport: "unix", path: Deno.readTextFileSync(daemonLockPath(home)) });
    return new Connection(socket, (json) => {
      const message = readDaemonMessage(json);
      if (message) onMessage(message);
    });
  } catch (error) {
    rethrowIfDropped(error);
    // No retry fixes this, and a question can go on without the socket.
    if (error instanceof Deno.errors.PermissionDenied) {
      const problem = "this process may not connect to the daemon's socket, as in an agent's sandbox.";
      throw new HailError("other", problem);
    }
    return undefined;
  }
}

/** Connects, after starting a daemon if none runs. Of callers that race, one starts it while the others wait. */
export async function reachDaemon(
  environment: Environment,
  runner: Runner,
  onMessage: OnMessage,
  signal: AbortSignal,
): Promise<DaemonConnection> {
  const home = hailHome(environment);
  const connectOrStart = async (): Promise<DaemonConnection | undefined> => {
    signal.throwIfAborted();
    const connection = await connectToDaemon(environment, onMessage);
    if (connection) return connection;
    const startLock = openLockFile(daemonStartLockPath(home));
    try {
      if (startLock.tryLockSync(true) && !isDaemonRunning(home)) await startDaemon(runner, true);
    } finally {
      startLock.close();
    }
    return await connectToDaemon(environment, onMessage);
  };
  const connection = await until(connectOrStart, orAfter(signal, START_LIMIT_SECONDS));
  if (connection) return connection;
  signal.throwIfAborted();
  const problem = `the daemon does not answer. See ${home}/daemon.log, and run: hail daemon restart`;
  throw new HailError("other", problem);
}

/** As `reachDaemon`, but throws unless it answers. A frozen one accepts a request, and might act on it hours later. */
export async function reachAnsweringDaemon(
  environment: Environment,
  runner: Runner,
  onMessage: OnMessage,
  signal: AbortSignal,
): Promise<DaemonConnection> {
  const answer = Promise.withResolvers<void>();
  const take: OnMessage = (message) => "status" in message ? answer.resolve() : onMessage(message);
  const connection = await reachDaemon(environment, runner, take, signal);
  connection.send({ op: "status" });
  const heard = Promise.race([answer.promise, connection.closed]);
  if (await settlesBefore(heard, orAfter(signal, ANSWER_LIMIT_MS / 1000))) return connection;
  connection.close();
  signal.throwIfAborted();
  throw new HailError("temporary", `nothing was sent: ${noAnswer(hailHome(environment))}`);
}

function noAnswer(home: string): string {
  return `the daemon is running but does not answer. Its process id is in ${home}/daemon.log.`;
}

/** Undefined if no daemon runs. Throws if one does, but does not answer. With `untilGone`, waits for its end too. */
export async function askDaemon(
  environment: Environment,
  op: "status" | "stop" | "leave",
  { untilGone = false } = {},
): Promise<DaemonStatus | undefined> {
  const answer = Promise.withResolvers<DaemonStatus | undefined>();
  const home = hailHome(environment);
  const onMessage: OnMessage = (message) => "status" in message && answer.resolve(message.status);
  // A daemon that is just starting or ending holds the lock without listening.
  const connection = await until(
    () => isDaemonRunning(home) ? connectToDaemon(environment, onMessage) : null,
    AbortSignal.timeout(ANSWER_LIMIT_MS),
  );
  if (connection === null) return undefined;
  try {
    connection?.send({ op });
    connection?.closed.then(() => answer.resolve(undefined));
    if (!connection || !await settlesWithin(answer.promise, ANSWER_LIMIT_MS)) {
      throw new HailError("other", noAnswer(home));
    }
    // A daemon lets go of its clients just after its lock, which the next daemon may hold a moment later.
    if (untilGone) await settlesWithin(connection.closed, ANSWER_LIMIT_MS);
    return await answer.promise;
  } finally {
    connection?.close();
  }
}

/** Resolves to the daemon's last status, once it has gone. Undefined if none was running. */
export function stopDaemon(
  environment: Environment,
  op: "stop" | "leave" = "stop",
): Promise<DaemonStatus | undefined> {
  return askDaemon(environment, op, { untilGone: true });
}
