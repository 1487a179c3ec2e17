// Stands in for a browser maker's push service. It shares no code with hail's sender: `http_ece` decrypts, and Node's
// crypto checks the signature. A request that a real service would refuse fails the test at its end.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createECDH, createPublicKey, randomBytes, verify } from "node:crypto";
import ece from "http_ece";
import type { Machine } from "./machine.ts";
import { locate } from "./programs.ts";
import { until } from "./waiting.ts";

const DAY_SECONDS = 86_400;
const decoded = (text: string) => Buffer.from(text, "base64url");

/** A certificate for 127.0.0.1, which the machine's processes trust from now on. */
async function trustedCertificate(machine: Machine) {
  const [key, cert] = [`${machine.root}/push-service.key`, `${machine.root}/push-service.crt`];
  const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=push " +
    "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
  const { code, stderr } = await machine.spawn(locate("openssl")!, [
    ...args.split(" "),
    "-keyout",
    key,
    "-out",
    cert,
  ]).done;
  assert.equal(code, 0, stderr);
  machine.env.DENO_CERT = cert;
  return { key: Deno.readTextFileSync(key), cert: Deno.readTextFileSync(cert) };
}

/** RFC 8292, with Apple's rules for the subject and the lifetime. Returns the key that signed. */
function checkVapid(authorization: string, origin: string): string {
  const [, header, claims, signature, key] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), ?k=([\w-]+)$/.exec(
    authorization,
  )!;
  const [x, y] = [1, 33].map((at) => decoded(key).subarray(at, at + 32).toString("base64url"));
  const publicKey = createPublicKey({ key: { kty: "EC", crv: "P-256", x, y }, format: "jwk" });
  const signed = Buffer.from(`${header}.${claims}`);
  assert.ok(
    verify("sha256", signed, { key: publicKey, dsaEncoding: "ieee-p1363" }, decoded(signature)),
    "signature",
  );
  assert.equal(JSON.parse(decoded(header).toString()).alg, "ES256");
  const { aud, exp, sub } = JSON.parse(decoded(claims).toString());
  assert.equal(aud, origin);
  assert.ok(exp > Date.now() / 1000 && exp <= Date.now() / 1000 + DAY_SECONDS, "lifetime");
  assert.match(sub, /^(https:\/\/|mailto:\S+@)(?!localhost|127\.)\S+\.\w+$/);
  return key;
}

/** It needs openssl, and must start before the daemon. */
export async function startPushService(machine: Machine) {
  const faults: unknown[] = [];
  const inboxes = new Map<string, ReturnType<typeof newInbox>>();

  function newInbox(endpoint: string, vapidKey: string) {
    const [curve, auth] = [createECDH("prime256v1"), randomBytes(16).toString("base64url")];
    const p256dh = curve.generateKeys().toString("base64url");
    let taken = 0;
    const inbox = {
      subscription: { endpoint, expirationTime: null, keys: { p256dh, auth } },
      vapidKey,
      decrypt: (body: Buffer) =>
        ece.decrypt(body, { version: "aes128gcm", privateKey: curve, authSecret: auth }),
      /** Each request, also one that was not accepted. */
      requests: 0,
      /** How the next requests are answered, in place of being accepted. */
      replies: [] as (() => Response | Promise<Response>)[],
      /** The accepted pushes, decrypted. */
      pushes: [],
      /** Waits for the first push that this has not returned yet. */
      async next() {
        await until("a push is accepted", () => faults.length > 0 || inbox.pushes[taken]);
        assert.deepEqual(faults, []);
        return inbox.pushes[taken++];
      },
    };
    return inbox;
  }

  async function take(request: Request): Promise<Response> {
    const { headers, method, url } = request;
    const inbox = inboxes.get(url);
    assert.ok(inbox, `${url} is no subscription`);
    const body = Buffer.from(await request.bytes());
    assert.deepEqual([method, headers.get("content-encoding")], ["POST", "aes128gcm"]);
    assert.match(headers.get("ttl")!, /^\d+$/);
    assert.match(headers.get("urgency") ?? "normal", /^(very-low|low|normal|high)$/);
    assert.ok(body.length <= 4096, `${body.length} bytes`);
    const signer = checkVapid(headers.get("authorization")!, new URL(url).origin);
    const text = inbox.decrypt(body).toString();
    inbox.requests++;
    if (signer !== inbox.vapidKey) return new Response("VapidPkHashMismatch", { status: 403 });
    if (inbox.replies.length > 0) return await inbox.replies.shift()!();
    inbox.pushes.push({ ...JSON.parse(text), text, ttl: Number(headers.get("ttl")) });
    return new Response(null, { status: 201 });
  }

  const options = { hostname: "127.0.0.1", port: 0, ...await trustedCertificate(machine), onListen() {} };
  const stopping = new AbortController();
  const server = Deno.serve(
    { ...options, signal: stopping.signal },
    (request) => take(request).catch((fault) => (faults.push(fault), new Response(null, { status: 400 }))),
  );
  machine.defer(async () => {
    stopping.abort();
    await server.finished;
    assert.deepEqual(faults, []);
  });

  return {
    /** What a browser does for `pushManager.subscribe`. Only `vapidKey` may push to it. */
    subscribe(vapidKey: string) {
      const endpoint = `https://127.0.0.1:${server.addr.port}/push/${randomBytes(100).toString("base64url")}`;
      inboxes.set(endpoint, newInbox(endpoint, vapidKey));
      return inboxes.get(endpoint)!;
    },
  };
}

/** Turns a paired client's alerts on, and returns its inbox at the service. */
export async function turnAlertsOn(phone, service: Awaited<ReturnType<typeof startPushService>>, more = {}) {
  const inbox = service.subscribe(JSON.parse((await phone.post("alerts", {})).text).key);
  assert.equal((await phone.post("alerts-on", { subscription: inbox.subscription, ...more })).status, 200);
  return inbox;
}
