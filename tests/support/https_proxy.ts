// Stands in for Tailscale Serve in front of the page.

import assert from "node:assert/strict";
import { createHash, X509Certificate } from "node:crypto";
import type { Machine } from "./machine.ts";
import { locate } from "./programs.ts";

/** The name that the phone opens. Only the tests' browsers resolve it, to the proxy. */
export const TAILNET_HOST = "laptop.tail1234.ts.net";
const HOP_BY_HOP = ["connection", "keep-alive", "transfer-encoding", "te", "upgrade"];

function selfSignedCertificate(folder: string) {
  const [key, cert] = [`${folder}/proxy.key`, `${folder}/proxy.crt`];
  const args =
    `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${TAILNET_HOST}`
      .split(" ");
  args.push("-addext", `subjectAltName=DNS:${TAILNET_HOST},IP:127.0.0.1`, "-keyout", key, "-out", cert);
  const { success, stderr } = new Deno.Command(locate("openssl")!, { args }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
  return { key: Deno.readTextFileSync(key), cert: Deno.readTextFileSync(cert) };
}

function startProxy(machine: Machine) {
  const { key, cert } = selfSignedCertificate(machine.root);
  const client = Deno.createHttpClient({ allowHost: true, poolMaxIdlePerHost: 0 });
  const stopping = new AbortController();
  let pagePort: number | undefined;

  async function forward(request: Request): Promise<Response> {
    const { host, pathname, search } = new URL(request.url);
    pagePort ??= machine.query("SELECT value ->> 'port' AS port FROM meta WHERE key = 'page'")[0]
      ?.port as number;
    const headers = new Headers(request.headers);
    for (const name of HOP_BY_HOP) headers.delete(name);
    headers.set("host", host);
    headers.set("x-forwarded-host", host);
    headers.set("x-forwarded-proto", "https");
    headers.set("x-forwarded-for", "100.64.0.2");
    // A body is passed on piece by piece, and cancelled when the browser leaves.
    return await fetch(`http://127.0.0.1:${pagePort}${pathname}${search}`, {
      method: request.method,
      headers,
      body: request.body && await request.bytes(),
      redirect: "manual",
      client,
      signal: stopping.signal,
    });
  }

  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, key, cert, onListen() {} },
    (request) => forward(request).catch(() => new Response(null, { status: 502 })),
  );
  machine.defer(async () => {
    stopping.abort();
    await server.shutdown();
    client.close();
  });
  const publicKey = new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" });
  return { port: server.addr.port, keyHash: createHash("sha256").update(publicKey).digest("base64") };
}

const proxies = new WeakMap<Machine, ReturnType<typeof startProxy>>();

/** The machine's one proxy, started at first use. It keeps `Host`, and answers 502 while the daemon is down. */
export function httpsProxy(machine: Machine) {
  if (!proxies.has(machine)) proxies.set(machine, startProxy(machine));
  return proxies.get(machine)!;
}
