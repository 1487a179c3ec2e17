import { request } from "node:http";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Machine } from "./machine.ts";
import { until } from "./waiting.ts";

const INFO = { name: "test", version: "1" };

export const ERAS = ["2025-11-25", "2026-07-28"];
export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: ERAS[0], capabilities: {}, clientInfo: INFO },
};

/** `hail serve` on a free port. A token that is not generated comes as `SERVE_TOKEN` in `env`. */
export async function startServe(machine: Machine, args: string[] = [], env: Record<string, string> = {}) {
  const tokenArgs = env.SERVE_TOKEN ? ["--token-env", "SERVE_TOKEN"] : [];
  const server = machine.start(["serve", "--port", "0", ...tokenArgs, ...args], { env });
  const url = new URL(await until("hail serves", () => /^(http.*)\n/.exec(server.soFar.stdout)?.[1]));
  const token = env.SERVE_TOKEN ?? machine.read(".hail/serve.token").trim();
  const authorization = `Bearer ${token}`;
  const usualHeaders = {
    authorization,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };

  /** The 1.x client for the older era, and the 2.x client for the newer. */
  async function connect(era = ERAS[0], capabilities = {}) {
    const options = { requestInit: { headers: { authorization } } };
    const [client, transport] = era === ERAS[0]
      ? [new OldClient(INFO, { capabilities }), new OldTransport(url, options)]
      : [
        new Client(INFO, { capabilities, versionNegotiation: { mode: { pin: era } } }),
        new StreamableHTTPClientTransport(url, options),
      ];
    await client.connect(transport);
    machine.defer(() => client.close());
    const call = async (name: string, input = {}) =>
      (await client.callTool({ name, arguments: input })).structuredContent;
    return { client, transport, call };
  }

  /** One request, as `fetch` would refuse to send it. Resolves at the headers. An empty header is left out. */
  function send(body: object | string, { headers = {}, ...options } = {}) {
    const given = Object.entries({ ...usualHeaders, ...headers }).filter(([, value]) => value);
    return new Promise((resolve, reject) => {
      request(
        url,
        { method: "POST", agent: false, headers: Object.fromEntries(given), ...options },
        (response) =>
          resolve({
            status: response.statusCode,
            headers: response.headers,
            body: text(response).catch(() => ""),
          }),
      )
        .on("error", reject).end(typeof body === "string" ? body : JSON.stringify(body));
    });
  }
  return { ...server, url, token, connect, send };
}
