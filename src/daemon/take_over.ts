import { orAfter, until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { openLockFile } from "../base/files.ts";
import { type Environment, hailHome } from "../config/environment.ts";
import { askDaemon } from "../ipc/client.ts";
import { daemonStartLockPath } from "../store/process_locks.ts";
import { Endpoint } from "./endpoint.ts";

const LIMIT_SECONDS = 30;

/** Has a background daemon leave, and claims its place. Undefined if the daemon that runs is in the foreground. */
export async function takeOver(environment: Environment, signal: AbortSignal): Promise<Endpoint | undefined> {
  const home = hailHome(environment);
  const startLock = openLockFile(daemonStartLockPath(home));
  const claim = async (): Promise<Endpoint | null | undefined> => {
    // While this is held, askers that lose their daemon wait for the next one, and start none.
    startLock.tryLockSync(true);
    if ((await askDaemon(environment, "status"))?.foreground) return null;
    await askDaemon(environment, "leave");
    return await Endpoint.claim(environment, signal);
  };
  const endpoint = await until(claim, orAfter(signal, LIMIT_SECONDS)).finally(() => startLock.close());
  if (endpoint !== undefined || signal.aborted) return endpoint ?? undefined;
  throw new HailError(
    "temporary",
    `the background daemon does not end. Its process id is in ${home}/daemon.log.`,
  );
}
