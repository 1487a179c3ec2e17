import type { JsonObject } from "../../../base/text/json.ts";
import type { Connection } from "../../../ipc/connection.ts";
import type { DriverContext, RunningDriver } from "../../driver.ts";
import { SocketSessions } from "../socket_sessions.ts";
import { readRegistration } from "./registration.ts";
import { PiSession } from "./session.ts";
import { listenForSessions } from "./socket.ts";

/** Speaks pi-hail's protocol, on the daemon's own socket and at the path where that extension looks. */
export async function startPiDriver(context: DriverContext): Promise<RunningDriver> {
  const sessions = new SocketSessions(context.warn);

  function take(frame: JsonObject, connection: Connection): boolean {
    if (sessions.take(frame, connection)) return true;
    if (!("cmd" in frame)) return false;
    const registration = readRegistration(frame);
    if (typeof registration === "string") connection.sendLast({ ok: false, error: registration });
    else {sessions.register(connection, () =>
        new PiSession(connection, registration, context), "too_many_sessions");}
    return true;
  }

  return { take, close: await listenForSessions(context.environment, take, context.warn) };
}
