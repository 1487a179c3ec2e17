import { CodexRpc, type RequestHandler } from "../../../agents/readers/codex_rpc.ts";
import { orAfter, settlesBefore } from "../../../base/async.ts";
import { type JsonObject, parseObject } from "../../../base/text/json.ts";

const ANSWER_SECONDS = 30;

/** A WebSocket to Codex's daemon. */
export class CodexConnection {
  readonly #closed = new AbortController();
  readonly closed = this.#closed.signal;
  readonly #rpc: CodexRpc;
  readonly #client: Deno.HttpClient;
  readonly #socket: WebSocket;
  readonly #opened = Promise.withResolvers<unknown>();

  constructor(
    path: string,
    onNotification: (method: string, params: unknown) => void,
    answer: RequestHandler,
  ) {
    // The path is a link, since Codex's home may be too long for a socket's address.
    this.#client = Deno.createHttpClient({ proxy: { transport: "unix", path: Deno.realPathSync(path) } });
    this.#socket = new WebSocket("ws://localhost/", { client: this.#client });
    this.#rpc = new CodexRpc(
      (message) => this.closed.aborted || this.#socket.send(JSON.stringify(message)),
      answer,
    );
    this.#socket.onopen = this.#opened.resolve;
    this.#socket.onclose = this.#socket.onerror = () => this.close();
    this.#socket.onmessage = ({ data }) => {
      const message = typeof data === "string" && !this.closed.aborted ? parseObject(data) : undefined;
      if (!message) return;
      this.#rpc.take(message);
      if (typeof message.method === "string" && !("id" in message)) {
        onNotification(message.method, message.params);
      }
    };
  }

  /** A daemon that stays silent counts as gone. */
  async #within<T>(work: Promise<T>): Promise<T> {
    if (await settlesBefore(work, orAfter(this.closed, ANSWER_SECONDS))) return await work;
    this.close();
    throw new Error("Codex's daemon has gone, or does not answer");
  }

  async open(): Promise<void> {
    await this.#within(this.#opened.promise);
  }

  /** Rejects with a `CodexError` if Codex refuses, and with another error if its answer is not known. */
  request(method: string, params: JsonObject): Promise<unknown> {
    return this.#within(this.#rpc.request(method, params));
  }

  notify(method: string): void {
    this.#rpc.notify(method);
  }

  close(): void {
    if (this.closed.aborted) return;
    this.#closed.abort();
    this.#rpc.withdrawAll();
    this.#socket.close();
    this.#client.close();
  }
}
