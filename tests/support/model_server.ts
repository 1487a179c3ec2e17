import { chatApi } from "./model/chat_api.ts";
import { geminiApi } from "./model/gemini_api.ts";
import { messagesApi } from "./model/messages_api.ts";
import { responsesApi } from "./model/responses_api.ts";
import { answerSideRequest, isProbe, isTitleRequest } from "./model/side_requests.ts";
import type { ModelRequest, Step, TextStep, WireFormat } from "./model/wire_format.ts";

export type { ModelRequest, Step };

/** The only key the server accepts. */
export const MODEL_KEY = "made-up-key-for-tests";

export type Script = (request: ModelRequest) => Step | Promise<Step>;

export interface ModelServer extends AsyncDisposable {
  /** The origin, without `/v1`. */
  readonly url: string;
  /** Every request that reached the script, in order of arrival. */
  readonly requests: readonly ModelRequest[];
}

const FORMATS = [messagesApi, responsesApi, chatApi, geminiApi];

/**
 * Serves a scripted model on loopback. Disposal ends the responses still open, then throws if there was a
 * wrong key, an unknown route, a malformed body or an error in the script.
 */
export function startModelServer(script: Script): ModelServer {
  const requests: ModelRequest[] = [];
  const faults: Error[] = [];
  const { promise: disposed, resolve: dispose } = Promise.withResolvers<undefined>();

  function reject(format: WireFormat, status: number, fault: Error): Response {
    faults.push(fault);
    return Response.json(format.errorBody(status, fault.message), { status });
  }

  async function handle(incoming: Request): Promise<Response> {
    const path = new URL(incoming.url).pathname;
    const route = `${incoming.method} ${path}`;
    // An agent that is killed halfway through sending has done nothing wrong.
    const body = await Promise.race([incoming.text().catch(() => undefined), disposed]);
    if (body === undefined) return unanswered();

    if (isProbe(route)) return new Response("Not found", { status: 404 });

    const format = FORMATS.find((candidate) => incoming.method === "POST" && candidate.path.test(path));
    if (!format) return reject(chatApi, 404, new Error(`Unknown route: ${route}`));
    if (format.keyOf(incoming.headers) !== MODEL_KEY) {
      return reject(format, 401, new Error(`Wrong or missing key: ${route}`));
    }
    try {
      return answerSideRequest(route, body) ?? await play(format, body, path);
    } catch (cause) {
      return reject(format, 400, new Error(`Cannot answer ${route}: ${cause}`, { cause }));
    }
  }

  async function play(format: WireFormat, body: string, path: string): Promise<Response> {
    const exchange = format.parse(JSON.parse(body), path);
    if (isTitleRequest(body)) return eventStream(exchange.streamText(deltasOf({ text: "A title" })));
    const request = { ...exchange.request, body };
    requests.push(request);
    const step = await Promise.race([script(request), disposed]);
    if (!step || "hang" in step) return disposed.then(unanswered);
    if ("status" in step) {
      const { status, message, headers } = step;
      return Response.json(step.body ?? format.errorBody(status, message), { status, headers });
    }
    if (exchange.wholeText) {
      if ("tool" in step) throw new Error("A tool call can only be streamed.");
      return Response.json(exchange.wholeText((await Array.fromAsync(deltasOf(step))).join("")));
    }
    // A tool that is not on offer may be called too: that is how a test shows the agent refuses it.
    if ("tool" in step) return eventStream(exchange.streamToolCall(step));
    return eventStream(exchange.streamText(deltasOf(step), step));
  }

  function eventStream(events: Iterable<string> | AsyncIterable<string>): Response {
    const source = (async function* () {
      yield* events;
    })();
    async function* untilDisposed() {
      try {
        while (true) {
          const next = await Promise.race([source.next(), disposed]);
          if (!next || next.done) return;
          yield new TextEncoder().encode(next.value);
        }
      } catch (cause) {
        faults.push(new Error(`The script failed while streaming: ${cause}`, { cause }));
      }
    }
    return new Response(ReadableStream.from(untilDisposed()), {
      headers: { "content-type": "text/event-stream", "cache-control": "no-cache" },
    });
  }

  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} }, handle);
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    async [Symbol.asyncDispose]() {
      dispose(undefined);
      // A graceful shutdown would wait for a client that has stopped reading or sending.
      stop.abort();
      await server.finished;
      if (faults.length === 0) return;
      const summary = faults.map(({ message }) => `\n- ${message}`).join("");
      throw new AggregateError(faults, `The model server was misused:${summary}`);
    },
  };
}

async function* deltasOf({ text }: TextStep): AsyncIterable<string> {
  yield* typeof text === "string" ? [text] : text;
}

function unanswered(): Response {
  return new Response("The model server has stopped.", { status: 503 });
}
