import {
  isInitializeRequest,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type RequestId,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { HailError } from "../../base/errors.ts";
import { valueAt } from "../../base/text/json.ts";
import { createServer, type Hosting } from "../server.ts";
import type { Tool } from "../tool.ts";
import { rejection } from "./request_checks.ts";

const MOST_SESSIONS = 64;
const IDLE_LIMIT_MS = 30 * 60_000;
const SESSION_NOT_FOUND = -32001;

/** The sessions of 2025-era clients. Most leave without a DELETE, so an idle one is ended to make room for a new one. */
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
    const forget = (): boolean => this.#sessions.delete(session.id);
    const session = new ClientSession(this.tools, this.hosting, forget);
    this.#sessions.set(session.id, session);
    const response = await session.answer(request, body);
    if (!response.ok) await session.end();
    return response;
  }

  /** A client that still listens is surely there, so it is the last to be ended. */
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

const CANCELLED = "notifications/cancelled";
const OPENING_COMMENT = new TextEncoder().encode(": open\n\n");

/** The same event stream, which calls `onEnd` when it has been sent or its connection has broken. */
function watched(response: Response, onEnd: (isBroken: boolean) => void): Response {
  const source = response.body!.getReader();
  let isBroken = false;
  const body = new ReadableStream<Uint8Array>({
    // A proxy may hold the headers back until the body begins.
    start: (controller) => controller.enqueue(OPENING_COMMENT),
    async pull(controller) {
      const { done, value } = await source.read();
      if (!done) return controller.enqueue(value);
      if (isBroken) return;
      controller.close();
      onEnd(false);
    },
    cancel() {
      isBroken = true;
      onEnd(true);
      return source.cancel();
    },
  });
  return new Response(body, response);
}

/** A form may outlast its call. Its withdrawal then goes on the stream on which the client listens. */
class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  override send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    const sending = super.send(message, options);
    return valueAt(message, "method") === CANCELLED ? sending.catch(() => super.send(message)) : sending;
  }
}

/** One client of the 2025 protocols, from its `initialize` on. */
class ClientSession {
  readonly id: string = crypto.randomUUID();
  /** Its POSTs that are still being answered. */
  openCalls = 0;
  /** Its GETs, on which it only listens. */
  openListeners = 0;
  lastSeenAt: number = performance.now();
  readonly #disconnect = new AbortController();
  readonly #transport = new SessionTransport({ sessionIdGenerator: () => this.id });
  readonly #connected: Promise<void>;

  constructor(tools: readonly Tool[], hosting: Hosting, onEnd: () => void) {
    const server = createServer(tools, hosting.hostUntil(this.#disconnect.signal));
    server.onclose = () => {
      this.disconnect(new HailError("interrupted", "the MCP client went away."));
      onEnd();
    };
    this.#connected = server.connect(this.#transport);
  }

  async answer(request: Request, parsedBody: unknown): Promise<Response> {
    const counter = request.method === "GET" ? "openListeners" : "openCalls";
    const release = (): void => {
      this[counter]--;
      this.lastSeenAt = performance.now();
    };
    this[counter]++;
    await this.#connected;
    const response = await this.#transport.handleRequest(request, { parsedBody });
    const messages = [parsedBody].flat();
    if (response.ok) messages.forEach((message) => this.#closeStreamIfCancelled(message));
    if (response.headers.get("content-type") !== "text/event-stream") {
      release();
      return response;
    }
    return watched(response, (isBroken) => {
      release();
      // Streams cannot be resumed, so nobody would get these results.
      if (isBroken) messages.filter(isJSONRPCRequest).forEach(({ id }) => this.#cancel(id));
    });
  }

  #cancel(requestId: RequestId): void {
    this.#transport.onmessage?.({ jsonrpc: "2.0", method: CANCELLED, params: { requestId } });
  }

  /** A cancelled request gets no result, so the SDK would leave its stream open for good. */
  #closeStreamIfCancelled(message: unknown): void {
    if (valueAt(message, "method") !== CANCELLED) return;
    const id = valueAt(message, "params", "requestId");
    if (typeof id === "string" || typeof id === "number") this.#transport.closeSSEStream(id);
  }

  /** Ends the calls and questions that depend on the client. Their results can still be sent. */
  disconnect(reason: unknown): void {
    this.#disconnect.abort(reason);
  }

  end(): Promise<void> {
    return this.#transport.close();
  }
}
