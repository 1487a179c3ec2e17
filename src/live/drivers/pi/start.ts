import { HailError, messageOf } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/text/json.ts";
import type { Connection } from "../../../ipc/connection.ts";
import type { DriverContext, RunningDriver } from "../../driver.ts";
import { readRegistration } from "./registration.ts";
import { PiSession } from "./session.ts";
import { listenForSessions } from "./socket.ts";

/** Speaks pi-hail's protocol, on the daemon's own socket and at the path where that extension looks. */
export async function startPiDriver(context: DriverContext): Promise<RunningDriver> {
  const sessions = new WeakMap<Connection, PiSession>();

  function register(frame: JsonObject, connection: Connection): void {
    const registration = readRegistration(frame);
    if (typeof registration === "string") return connection.sendLast({ ok: false, error: registration });
    try {
      sessions.set(connection, new PiSession(connection, registration, context));
    } catch (error) {
      // A refusal is for good. After any other fault the extension registers again.
      if (error instanceof HailError && error.kind === "refused") {
        return connection.sendLast({ ok: false, error: "too_many_sessions" });
      }
      context.warn(`a live session was dropped: ${messageOf(error)}`);
      connection.close();
    }
  }

  function take(frame: JsonObject, connection: Connection): boolean {
    const session = sessions.get(connection);
    if (session) session.take(frame);
    else if ("cmd" in frame) register(frame, connection);
    else return false;
    return true;
  }

  return { take, close: await listenForSessions(context.environment, take, context.warn) };
}
