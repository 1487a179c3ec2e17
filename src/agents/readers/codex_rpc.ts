import { type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";

const METHOD_NOT_FOUND = -32601;

/** Codex's refusal of a request. */
export class CodexError extends Error {
  constructor(readonly method: string, message: string) {
    super(message);
  }
}

/**
 * Gives the result for a request of Codex's, undefined if it is of an unknown kind, or null to leave it to Codex's other
 * clients. Never rejects.
 */
export type RequestHandler = (
  method: string,
  params: unknown,
  withdrawn: AbortSignal,
) => Promise<JsonObject | undefined | null>;

/** Both directions of requests on one connection to Codex's app server, whatever carries its messages. */
export class CodexRpc {
  readonly #awaited = new Map<unknown, (response: JsonObject) => void>();
  /** Withdraws each request of Codex's that is still open, by its id. */
  readonly #open = new Map<unknown, AbortController>();
  #lastId = 0;

  constructor(
    private readonly send: (message: JsonObject) => void,
    private readonly answer: RequestHandler,
  ) {}

  /** Rejects with a `CodexError`. Stays pending if Codex never responds. */
  async request(method: string, params: JsonObject): Promise<unknown> {
    const id = ++this.#lastId;
    const { promise, resolve } = Promise.withResolvers<JsonObject>();
    this.#awaited.set(id, resolve);
    this.send({ id, method, params });
    const { result, error } = await promise;
    if (error) throw new CodexError(method, stringAt(error, "message") ?? "it gave no reason");
    return result;
  }

  notify(method: string): void {
    this.send({ method });
  }

  take(message: JsonObject): void {
    const { id, method, params } = message;
    if (typeof method !== "string") {
      this.#awaited.get(id)?.(message);
      this.#awaited.delete(id);
    } else if (id !== undefined) void this.#respond(id, method, params);
    else if (method === "serverRequest/resolved") this.#open.get(valueAt(params, "requestId"))?.abort();
  }

  withdrawAll(): void {
    for (const request of this.#open.values()) request.abort();
  }

  async #respond(id: unknown, method: string, params: unknown): Promise<void> {
    if (this.#open.has(id)) return;
    const request = new AbortController();
    this.#open.set(id, request);
    const result = await this.answer(method, params, request.signal);
    this.#open.delete(id);
    if (request.signal.aborted || result === null) return;
    const error = { code: METHOD_NOT_FOUND, message: "hail does not support this request." };
    this.send(result ? { id, result } : { id, error });
  }
}
