import {
  isJSONRPCRequest,
  type RequestId,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { HailError } from "../../base/errors.ts";
import { valueAt } from "../../base/text/json.ts";
import type { Hosting } from "../host.ts";
import { createServer } from "../server.ts";
import type { Tool } from "../tool.ts";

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

/** One client of the 2025 protocols, from its `initialize` on. */
export class ClientSession {
  readonly id: string = crypto.randomUUID();
  /** Its POSTs that are still being answered. */
  openCalls = 0;
  /** Its GETs, on which it only listens. */
  openListeners = 0;
  lastSeenAt: number = performance.now();
  readonly #disconnect = new AbortController();
  readonly #transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => this.id });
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
