import { valueAt } from "../../../base/text/json.ts";
import type { DriverContext, RunningDriver } from "../../driver.ts";
import { SocketSessions } from "../socket_sessions.ts";
import { OpenCodeSession } from "./session.ts";

/** Takes the connections of hail's plugin, integrations/opencode/, on the daemon's own socket. */
export function startOpenCodeDriver(context: DriverContext): RunningDriver {
  const sessions = new SocketSessions(context.warn);
  return {
    take(frame, connection) {
      if (sessions.take(frame, connection)) return true;
      if (valueAt(frame, "args", "program") !== "opencode") return false;
      sessions.register(connection, () => new OpenCodeSession(connection, frame.args, context));
      return true;
    },
    close() {},
  };
}
