// The one place where the daemon starts and closes the drivers.

import { messageOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";
import type { Connection } from "../../ipc/connection.ts";
import type { DriverContext, RunningDriver, StartDriver } from "../driver.ts";
import { startClaudeDriver } from "./claude/start.ts";
import { startCodexDriver } from "./codex/start.ts";
import { startOpenCodeDriver } from "./opencode/start.ts";
import { startPiDriver } from "./pi/start.ts";

const DRIVERS: Readonly<Record<string, StartDriver>> = {
  claude: startClaudeDriver,
  codex: startCodexDriver,
  // Before pi's, which takes every other registration.
  opencode: startOpenCodeDriver,
  pi: startPiDriver,
};

/** All drivers as one. A driver that cannot start costs only its own program's sessions. */
export async function startDrivers(context: DriverContext): Promise<Required<RunningDriver>> {
  const started = await Promise.all(
    Object.entries(DRIVERS).map(async ([program, start]) => {
      try {
        return [await start(context)];
      } catch (error) {
        context.warn(`it does not follow sessions of ${program}: ${messageOf(error)}`);
        return [];
      }
    }),
  );
  const drivers = started.flat();
  return {
    take: (frame: JsonObject, connection: Connection) =>
      drivers.some((driver) => driver.take?.(frame, connection)),
    close: async () => void await Promise.allSettled(drivers.map(async (driver) => await driver.close())),
  };
}
