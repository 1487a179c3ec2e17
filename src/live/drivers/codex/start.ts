// Waits for Codex's daemon, and never starts it. While there is none, this costs one look at a file each time.

import { pause } from "../../../base/async.ts";
import { messageOf } from "../../../base/errors.ts";
import { statOrNothing } from "../../../base/files.ts";
import type { DriverContext, StartDriver } from "../../driver.ts";
import { codexHome, codexSocket, findTerminals } from "./terminals.ts";

const LOOK_MS = 500;
/** How often the processes are searched while Codex's files stay as they are. */
const SEARCH_MS = 10_000;

/** Changes when the daemon starts or a thread is loaded. Undefined unless there are both. */
function signsOfUse(home: string, socket: string): string | undefined {
  const [daemon, locks] = [statOrNothing(socket), `${home}/thread-writer-locks`];
  if (!daemon || !statOrNothing(locks)) return undefined;
  const threads = [...Deno.readDirSync(locks)].map(({ name }) => name).filter((name) =>
    !name.startsWith(".")
  );
  return threads.length > 0 ? `${daemon.mtime?.getTime()} ${threads.sort()}` : undefined;
}

async function followDaemons(context: DriverContext, signal: AbortSignal): Promise<void> {
  const [home, socket] = [codexHome(context.environment), codexSocket(context.environment)];
  let last = { signs: "", at: 0 };
  let lastProblem = "";
  const warn = (problem: string): void => {
    if (problem !== lastProblem && !signal.aborted) context.warn(`codex: ${lastProblem = problem}`);
  };
  const onSearched = context.host.awaitReturns("codex");
  for (; !signal.aborted; await pause(LOOK_MS, signal)) {
    try {
      const signs = signsOfUse(home, socket);
      if (signs === undefined || (signs === last.signs && performance.now() - last.at < SEARCH_MS)) continue;
      last = { signs, at: performance.now() };
      // The daemon's first client is recorded as the origin of all its threads, so a terminal must come before hail.
      const hasHadTerminal = context.host.offlineOf("codex").keys().some((id) => signs.includes(id)) ||
        (await findTerminals(context.environment)).some(({ isOffDaemon }) => !isOffDaemon);
      if (!hasHadTerminal) continue;
      const { CodexThreads } = await import("./threads.ts");
      await new CodexThreads(socket, { ...context, warn }).follow(signal, onSearched);
    } catch (error) {
      warn(messageOf(error));
    } finally {
      onSearched();
    }
  }
}

export const startCodexDriver: StartDriver = (context) => {
  const closing = new AbortController();
  const following = followDaemons(context, closing.signal);
  return {
    close() {
      closing.abort();
      return following;
    },
  };
};
