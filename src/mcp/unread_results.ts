// A cancel can cross the result that has the id of new work. The client then drops that result, and the SDK ignores
// the cancel, so the work would go on unknown. But clients built on SDK 1.x also cancel calls whose result they have,
// and their work must go on. So a ping is written with the result, and its answer shows that the result was read.

import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import { pause } from "../base/async.ts";
import { stringAt, valueAt } from "../base/text/json.ts";

const STARTING_TOOLS = ["hail_ask", "hail_send", "hail_council", "hail_ask_human"];
const UNFINISHED = ["submitted", "working", "awaiting", "approved"];
const PING_ID_START = "hail-read-";

/** After this long a result counts as read. The protocol of 2026 has no ping, and a client may ignore one. */
const READ_WITHIN_MS = 30_000;
/** For a client that cancels as soon as it has a result, which is a moment before it answers the ping. */
const PING_LAG_MS = 1000;

interface UnreadResult {
  /** The id of the task, question or approval. */
  readonly work: string;
  /** By `performance.now`. */
  readonly sentAt: number;
  readonly earlierResults: number;
  readonly read: AbortController;
}

/** Follows the messages of one ordered connection, to find the work whose id a cancel has kept from the client. */
export class UnreadResults {
  /** By request: the tool of each call that has neither a result nor a cancel. */
  readonly #calls = new Map<unknown, string | undefined>();
  /** By request. */
  readonly #unread = new Map<unknown, UnreadResult>();
  #takesPings = false;
  #results = 0;
  #lateCancels = 0;

  /** `onAbandoned` gets the id of such work, or else undefined once the cancel has turned out to be only late. */
  constructor(readonly onAbandoned: (work: Promise<string | undefined>) => void) {}

  /** Takes a message from the client. True if it answers one of the pings, and so is not for the SDK. */
  receive(message: JSONRPCMessage): boolean {
    if (!("method" in message)) {
      if (typeof message.id !== "string" || !message.id.startsWith(PING_ID_START)) return false;
      this.#markRead(message.id.slice(PING_ID_START.length));
      return true;
    }
    const { method, params } = message;
    if (method === "initialize") this.#takesPings = true;
    if (method === "notifications/cancelled") this.#takeCancel(params?.requestId);
    if (method === "tools/call" && "id" in message) {
      this.#calls.set(message.id, stringAt(params, "name"));
      this.#markRead(stringAt(params, "arguments", "task"));
    }
    return false;
  }

  /** Takes a message for the client, and returns what to send for it, in one write. */
  send(message: JSONRPCMessage): JSONRPCMessage[] {
    if ("method" in message) return [message];
    const tool = this.#calls.get(message.id);
    if (!this.#calls.delete(message.id)) return [message];
    const earlierResults = this.#results++;
    const data = valueAt(message, "result", "structuredContent");
    const work = stringAt(data, "task");
    const isNew = STARTING_TOOLS.includes(tool ?? "") && valueAt(data, "reused") !== true;
    if (!work || !isNew || !UNFINISHED.includes(stringAt(data, "status") ?? "")) return [message];
    this.#forgetOld();
    const read = new AbortController();
    this.#unread.set(message.id, { work, sentAt: performance.now(), earlierResults, read });
    if (!this.#takesPings) return [message];
    return [{ jsonrpc: "2.0", id: PING_ID_START + work, method: "ping" }, message];
  }

  #forgetOld(): void {
    for (const [request, { sentAt }] of this.#unread) {
      if (performance.now() - sentAt > READ_WITHIN_MS) this.#unread.delete(request);
    }
  }

  #markRead(id: string | undefined): void {
    for (const { work, read } of this.#unread.values()) if (work === id) read.abort();
  }

  #takeCancel(request: unknown): void {
    if (this.#calls.delete(request)) return;
    const earlierCancels = this.#lateCancels++;
    this.#forgetOld();
    const result = this.#unread.get(request);
    if (!result || result.read.signal.aborted) return;
    const { work, earlierResults, read: { signal: read } } = result;
    // A client that has let a result pass without a cancel does not cancel each one.
    const isMeant = !this.#takesPings || earlierResults > earlierCancels;
    this.onAbandoned(
      isMeant ? Promise.resolve(work) : pause(PING_LAG_MS, read).then(() => read.aborted ? undefined : work),
    );
  }
}
