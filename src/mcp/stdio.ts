import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from "@modelcontextprotocol/server";
import { readLines } from "../base/bounded_read.ts";
import { isObject, parseJson, valueAt } from "../base/text/json.ts";
import type { UnreadResults } from "./unread_results.ts";
import { declinedProbe } from "./client_habits.ts";

const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;

/**
 * MCP over stdin and stdout. Unlike the SDK's own transport, it answers a malformed line with an error, and lets
 * the requests that came before the end of input be answered.
 */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #unanswered = new Set<unknown>();
  readonly #gone = Promise.withResolvers<void>();
  /** Resolves when the client has closed either stream. */
  readonly clientGone: Promise<void> = this.#gone.promise;
  #writing: Promise<void> = Promise.resolve();

  constructor(readonly unreadResults: UnreadResults) {}

  get isIdle(): boolean {
    return this.#unanswered.size === 0;
  }

  start(): Promise<void> {
    const receive = (line: string | undefined): void => this.#receive(line);
    const leave = (): void => this.#gone.resolve();
    readLines(Deno.stdin, MAX_FRAME_BYTES, receive).then(receive).then(leave, leave);
    return Promise.resolve();
  }

  #receive(frame: string | undefined): void {
    if (frame === undefined) return this.#reject(null, INVALID_REQUEST, "A message may have at most 16 MiB.");
    if (frame.trim() === "") return;
    const { value, problem } = parseJson(frame);
    if (problem) return this.#reject(null, PARSE_ERROR, `This line ${problem}.`);
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(value);
    } catch {
      const id = valueAt(value, "id");
      const expectsAnswer = !isObject(value) || (id !== undefined && "method" in value);
      const knownId = typeof id === "string" || typeof id === "number" ? id : null;
      if (expectsAnswer) this.#reject(knownId, INVALID_REQUEST, "This is not a JSON-RPC 2.0 request.");
      return;
    }
    if (this.unreadResults.receive(message)) return;
    const declined = declinedProbe(message);
    if (declined) return void this.#write(declined);
    // A subscription is a request that stays open for good.
    if ("method" in message && "id" in message && message.method !== "subscriptions/listen") {
      this.#unanswered.add(message.id);
    }
    if ("method" in message && message.method === "notifications/cancelled") {
      this.#unanswered.delete(message.params?.requestId);
    }
    this.onmessage?.(message);
  }

  #reject(id: string | number | null, code: number, message: string): void {
    this.#write({ jsonrpc: "2.0", id, error: { code, message } });
  }

  #write(...messages: unknown[]): Promise<void> {
    let bytes = new TextEncoder().encode(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
    return this.#writing = this.#writing.then(async () => {
      while (bytes.length > 0) bytes = bytes.subarray(await Deno.stdout.write(bytes));
    }).catch(() => this.#gone.resolve());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.#write(...this.unreadResults.send(message));
    if (!("method" in message)) this.#unanswered.delete(message.id);
  }

  /** Resolves when all that was sent has been written. */
  flushed(): Promise<void> {
    return this.#writing;
  }

  close(): Promise<void> {
    this.onclose?.();
    return Promise.resolve();
  }
}
