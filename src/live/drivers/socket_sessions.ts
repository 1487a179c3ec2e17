import { HailError, messageOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";
import type { Connection } from "../../ipc/connection.ts";

interface SocketSession {
  take(frame: JsonObject): void;
}

/** One driver's sessions, where each has a connection of its own and registers with its first frame. */
export class SocketSessions {
  readonly #sessions = new WeakMap<Connection, SocketSession>();

  constructor(readonly warn: (problem: string) => void) {}

  /** False if no session has registered on the connection. */
  take(frame: JsonObject, connection: Connection): boolean {
    const session = this.#sessions.get(connection);
    session?.take(frame);
    return session !== undefined;
  }

  /** A refusal is for good, and `refusalCode` is sent in place of its words. After any other fault the program registers again. */
  register(connection: Connection, join: () => SocketSession, refusalCode?: string): void {
    try {
      this.#sessions.set(connection, join());
    } catch (error) {
      if (error instanceof HailError && error.kind === "refused") {
        return connection.sendLast({ ok: false, error: refusalCode ?? error.message });
      }
      this.warn(`a live session was dropped: ${messageOf(error)}`);
      connection.close();
    }
  }
}
