import { HailError, messageOf } from "../../../base/errors.ts";
import { valueAt } from "../../../base/text/json.ts";
import type { Connection } from "../../../ipc/connection.ts";
import type { DriverContext, RunningDriver } from "../../driver.ts";
import { OpenCodeSession } from "./session.ts";

/** Takes the connections of hail's plugin, integrations/opencode/, on the daemon's own socket. */
export function startOpenCodeDriver(context: DriverContext): RunningDriver {
  const sessions = new WeakMap<Connection, OpenCodeSession>();

  function register(registration: unknown, connection: Connection): void {
    try {
      sessions.set(connection, new OpenCodeSession(connection, registration, context));
    } catch (error) {
      // A refusal is for good. After any other fault the plugin registers again.
      if (error instanceof HailError && error.kind === "refused") {
        return connection.sendLast({ ok: false, error: error.message });
      }
      context.warn(`a live session was dropped: ${messageOf(error)}`);
      connection.close();
    }
  }

  return {
    take(frame, connection) {
      const session = sessions.get(connection);
      if (session) session.take(frame);
      else if (valueAt(frame, "args", "program") === "opencode") register(frame.args, connection);
      else return false;
      return true;
    },
    close() {},
  };
}
