import { isInitializeRequest } from "@modelcontextprotocol/server";
import type { Hosting } from "../host.ts";
import type { Tool } from "../tool.ts";
import { ClientSession } from "./client_session.ts";
import { rejection } from "./rejection.ts";

const MOST_SESSIONS = 64;
const IDLE_LIMIT_MS = 30 * 60_000;
const SESSION_NOT_FOUND = -32001;

/** The sessions of 2025-era clients. Most leave without a DELETE, so an idle one gives way to a newcomer. */
export class SessionTable {
  readonly #sessions = new Map<string, ClientSession>();

  constructor(readonly tools: readonly Tool[], readonly hosting: Hosting) {}

  get isAnswering(): boolean {
    return this.#sessions.values().some(({ openCalls }) => openCalls > 0);
  }

  async answer(request: Request, body: unknown): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id !== null) {
      return await this.#sessions.get(id)?.answer(request, body) ??
        rejection(404, "Session not found. Send initialize again.", { code: SESSION_NOT_FOUND });
    }
    if (!isInitializeRequest(body)) {
      return rejection(400, "Send initialize first, and then its Mcp-Session-Id.");
    }
    if (!this.#makeRoom()) {
      return rejection(503, `All ${MOST_SESSIONS} sessions have a call running. Try again when one ends.`, {
        headers: { "Retry-After": "5" },
      });
    }
    const session: ClientSession = new ClientSession(
      this.tools,
      this.hosting,
      () => this.#sessions.delete(session.id),
    );
    this.#sessions.set(session.id, session);
    const response = await session.answer(request, body);
    if (!response.ok) await session.end();
    return response;
  }

  /** A client that still listens is surely there, so it is the last to give way. */
  #makeRoom(): boolean {
    if (this.#sessions.size < MOST_SESSIONS) return true;
    const [idlest] = [...this.#sessions.values()].filter(({ openCalls }) => openCalls === 0)
      .sort((a, b) => a.openListeners - b.openListeners || a.lastSeenAt - b.lastSeenAt);
    idlest?.end();
    return idlest !== undefined;
  }

  /** Ends the sessions that, at the time `now` of `performance.now()`, have long had no connection. */
  endAbandoned(now: number): void {
    for (const session of this.#sessions.values()) {
      const isConnected = session.openCalls + session.openListeners > 0;
      if (!isConnected && now - session.lastSeenAt > IDLE_LIMIT_MS) session.end();
    }
  }

  disconnectAll(reason: unknown): void {
    for (const session of this.#sessions.values()) session.disconnect(reason);
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => session.end()));
  }
}
