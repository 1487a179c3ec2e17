import {
  createMcpHandler,
  isLegacyRequest,
  ProtocolErrorCode,
  readRequestBody,
} from "@modelcontextprotocol/server";
import { pause, settlesWithin, until } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { parseJson } from "../../base/text/json.ts";
import { cannotListen, type ListenAddress, urlHostname } from "../../http/address.ts";
import { declinedProbe } from "../client_habits.ts";
import { FLUSH_SECONDS } from "../serve.ts";
import { createServer, type Hosting } from "../server.ts";
import type { Tool } from "../tool.ts";
import { MCP_PATH, rejection, rejectionOf } from "./request_checks.ts";
import { SessionTable } from "./session_table.ts";

const MAX_BODY_MIB = 16;
const SWEEP_MS = 60_000;

export interface HttpOptions {
  readonly address: ListenAddress;
  readonly token: string;
  readonly onListen: (url: string) => void;
  readonly warn: (message: string) => void;
}

/** The parsed body of a POST, or the answer to one that has none. */
async function readJson(request: Request): Promise<{ body: unknown } | Response> {
  if (request.method !== "POST") return { body: undefined };
  const unreadable = (problem: string): Response =>
    rejection(400, `The body ${problem}.`, { code: ProtocolErrorCode.ParseError });
  const read = await readRequestBody(request, MAX_BODY_MIB * 1024 * 1024).catch(() => undefined);
  if (!read) return unreadable("broke off");
  if (read.tooLarge) return rejection(413, `A request may have at most ${MAX_BODY_MIB} MiB.`);
  const { value, problem } = parseJson(read.text);
  return problem ? unreadable(problem) : { body: value };
}

function listen(
  { address, token, warn }: HttpOptions,
  answer: (request: Request) => Promise<Response>,
): Deno.HttpServer<Deno.NetAddr> {
  try {
    const onError = (error: unknown): Response => {
      warn(`a request failed: ${messageOf(error)}`);
      return rejection(500, "hail could not answer. Its own output says why.");
    };
    const handler: Deno.ServeHandler<Deno.NetAddr> = (request, { remoteAddr }) =>
      rejectionOf(request, remoteAddr.hostname, address, token) ?? answer(request);
    return Deno.serve({ ...address, onListen() {}, onError }, handler);
  } catch (error) {
    throw cannotListen(address, error);
  }
}

/** Serves Streamable HTTP until the hosting's `shutdown` aborts, and resolves once the calls' ends are recorded. */
export async function serveHttp(
  tools: readonly Tool[],
  hosting: Hosting,
  options: HttpOptions,
): Promise<void> {
  const { shutdown } = hosting;
  const sessions = new SessionTable(tools, hosting);
  // A client without a session is never known to have gone. Each result is streamed, so that a broken
  // connection shows as a cancelled stream: Deno's `request.signal` also aborts on success, with a warning.
  const stateless = createMcpHandler(() => createServer(tools, hosting.hostUntil(shutdown)), {
    legacy: "reject",
    responseMode: "sse",
  });

  const server = listen(options, async (received) => {
    const head = new Request(received.url, { method: received.method, headers: received.headers });
    const read = await readJson(received);
    if (read instanceof Response) return read;
    const isLegacy = await isLegacyRequest(head, read.body);
    if (shutdown.aborted) return rejection(503, "The server is stopping.");
    if (isLegacy) return await sessions.answer(head, read.body);
    const declined = declinedProbe(read.body);
    if (declined) return Response.json(declined);
    return await stateless.fetch(head, { parsedBody: read.body });
  });
  options.onListen(`http://${urlHostname(options.address)}:${server.addr.port}${MCP_PATH}`);

  for (; !shutdown.aborted; await pause(SWEEP_MS, shutdown)) sessions.endAbandoned(performance.now());

  sessions.disconnectAll(shutdown.reason);
  await hosting.finishWork();
  await until(() => !sessions.isAnswering || undefined, AbortSignal.timeout(FLUSH_SECONDS * 1000));
  await sessions.endAll();
  await settlesWithin(server.shutdown(), FLUSH_SECONDS * 1000);
  await stateless.close();
}
