import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { createECDH } from "node:crypto";
import { deepened, exchange, framesLike, unshrunk } from "../../support/any_frames.ts";
import { png } from "../../support/attachments.ts";
import { assertNoFault, chunkings, damaged, oddText, oddValue, reshaped } from "../../support/fuzzing.ts";
import { ERAS, INITIALIZE, startServe } from "../../support/http_server.ts";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { pairClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const TOO_DEEP = /is nested over 200 levels deep/;

const WORDS = ["fake", "t1", "Hi"];

/** A value that fits the schema, so that a changed one gets past the first check. */
function fitting({ type, properties = {}, required = [], items = {}, anyOf, enum: choices }) {
  if (choices) return fc.constantFrom(...choices);
  if (anyOf) return fc.oneof(...anyOf.map(fitting));
  if (type === "boolean") return fc.boolean();
  if (type === "integer" || type === "number") return fc.constantFrom(0, 1, 1, 2, 2 ** 31, 2 ** 53 - 1);
  if (type === "array") return fc.array(fitting(items), { maxLength: 2 });
  if (type === "string") return fc.oneof(fc.constantFrom(...WORDS), oddText);
  if (type !== "object" || Object.keys(properties).length === 0) return oddValue;
  const known = { agent: "fake", thread: "t1", project_path: "shop", project_id: "shop" };
  const members = Object.entries(properties).map(([name, schema]) => [
    name,
    name in known ? fc.constant(known[name]) : fitting(schema),
  ]);
  return fc.record(Object.fromEntries(members), { requiredKeys: required, noNullPrototype: true });
}

const PING = { jsonrpc: "2.0", id: "odd", method: "ping" };
const LIST = { ...PING, method: "tools/list", params: { cursor: "c", _meta: { progressToken: 1 } } };
const CALL = { ...PING, method: "tools/call", params: { name: "hail_list", arguments: {} } };
const MODERN = {
  "io.modelcontextprotocol/protocolVersion": ERAS[1],
  "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
};
const MCP_FRAMES = [
  ...[PING, LIST, CALL, [PING, LIST], { ...INITIALIZE, id: "odd" }],
  { ...CALL, params: { ...CALL.params, _meta: MODERN } },
  { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: "odd", reason: "No" } },
  { jsonrpc: "2.0", method: "notifications/progress", params: { progressToken: 1, progress: 1 } },
  { jsonrpc: "2.0", id: "odd", result: { action: "accept" } },
  { jsonrpc: "2.0", id: "odd", error: { code: 1, message: "No" } },
];

Deno.test("after any lines and any arguments, hail mcp still answers", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  Deno.mkdirSync(machine.path("shop"));
  const mcp = startMcp(machine, {}, ["--tools", "all"]);
  const { tools } = (await mcp.answerTo(mcp.request("tools/list"))).result;
  const calls = fc.oneof(
    ...tools.map(({ name, inputSchema }) =>
      fitting({ ...inputSchema }).chain((input) => reshaped(input ?? {}, 1))
        .map((input) => JSON.stringify({ ...CALL, params: { name, arguments: input } }))
    ),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.oneof(framesLike(...MCP_FRAMES), calls), { minLength: 10 }),
      chunkings,
      async (lines, cut) => {
        mcp.soFar.stdout = mcp.soFar.stdout.slice(mcp.soFar.stdout.lastIndexOf("\n") + 1);
        const id = crypto.randomUUID();
        for (const piece of cut(Buffer.from(`${[...lines, JSON.stringify({ ...PING, id })].join("\n")}\n`))) {
          await mcp.send(piece);
        }
        await mcp.answerTo(id);
        assertNoFault(mcp.soFar.stdout + mcp.soFar.stderr);
      },
    ),
    unshrunk(30),
  );

  for (const levels of [201, 100_000]) await mcp.send(`${deepened(PING, levels)}\n`);
  await until(
    "both are refused",
    () => mcp.received().filter(({ error }) => TOO_DEEP.test(error?.message)).length === 2,
  );
  // The calls so far may have used up the asks of this minute.
  assert.match((await mcp.call("hail_list")).text, /fake/);
});

Deno.test("after any requests, hail serve still answers clients of both eras", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  const serve = await startServe(machine);
  const opened = await serve.send(INITIALIZE);
  const headers = fc.constantFrom(
    {},
    { "mcp-session-id": opened.headers["mcp-session-id"] },
    { "mcp-session-id": "__proto__", "mcp-protocol-version": "constructor" },
    { "mcp-protocol-version": ERAS[1], "mcp-method": "tools/call", "mcp-name": "hail_list" },
  );
  await fc.assert(
    fc.asyncProperty(framesLike(...MCP_FRAMES), headers, async (frame, headers) => {
      const { status } = await serve.send(frame, { headers });
      assert.ok(status < 500, `${status} ${serve.soFar.stderr}`);
      assertNoFault(serve.soFar.stderr);
    }),
    unshrunk(200),
  );
  await sendBrokenRequests(serve.url, `Authorization: Bearer ${serve.token}`);

  const refused = await serve.send(deepened(INITIALIZE, 201));
  assert.deepEqual([refused.status, TOO_DEEP.test(await refused.body)], [400, true]);
  for (const era of ERAS) {
    const { call } = await serve.connect(era);
    assert.equal((await call("hail_ask", { agent: "fake", message: "Hi" })).reply, "OK");
  }
  assertNoFault(serve.soFar.stderr);
});

/** Requests that are damaged as HTTP: in their first line, their headers or their length. */
function sendBrokenRequests({ host, hostname, port, pathname }: URL, credentials: string) {
  const request =
    `POST ${pathname} HTTP/1.1\r\nHost: ${host}\r\nOrigin: http://${host}\r\n${credentials}\r\n` +
    "Content-Type: application/json\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}";
  return fc.assert(
    fc.asyncProperty(damaged(request), async (text) => {
      assert.doesNotMatch(await exchange({ host: hostname, port }, [Buffer.from(text)]), /^HTTP\S+ 500/);
    }),
    unshrunk(50, [[request.slice(0, -1)]]),
  );
}

Deno.test("after any requests, the page still takes an answer", needs("tmux"), async () => {
  await using machine = new Machine();
  machine.agents({ fake: "echo OK", seeing: ["echo OK", { preset: "pi" }] });
  const phone = await pairClient(machine);
  const id = "0123456789ab";
  const photos = [{ name: "shot", base64: Buffer.from(png(1, 4)).toString("base64") }];
  const BODIES = {
    ask: {
      agent: "seeing",
      message: "Hi",
      mode: "request-approval",
      thread: "t1",
      ref: "r",
      permissions: "inherit",
      worktree: false,
      photos,
    },
    prompt: { session: "odd", text: "Hi", ref: "r" },
    stop: { session: "odd" },
    "follow-up": { thread: "t1", message: "Hi", ifBusy: "steer", ref: "r" },
    "read-thread": { thread: "t1", last: 1 },
    apply: { worktree: "t1", markers: true },
    discard: { worktree: "t1" },
    retry: { task: "k-01234567" },
    "stop-thread": { thread: "t1" },
    "resume-thread": { thread: "t1" },
    answer: { id, choice: 0, text: "Hi", declines: false },
    approve: { id },
    deny: { id },
    seen: { ids: [id], unanswered: [id], page: "p", turn: 1 },
    "mark-read": { marks: [{ notice: id }, { thread: "t1", session: "odd", last: 1 }] },
    "alerts-text": { isShown: true },
    pair: { code: "code", name: "Pixel" },
  };
  // The endpoint is never changed, so that no push can go to any other address.
  const endpoint = `https://127.0.0.1:${new URL(phone.url).port}/push`;
  const keys = { p256dh: createECDH("prime256v1").generateKeys("base64url"), auth: "A".repeat(22) };
  const subscriptions = reshaped({ keys, isRenewal: false }).map(({ keys, isRenewal }) =>
    JSON.stringify({ subscription: { endpoint, keys }, isRenewal })
  );
  const posts = fc.oneof(
    ...Object.entries(BODIES).map(([action, body]) => fc.tuple(fc.constant(action), framesLike(body))),
    { weight: 2, arbitrary: fc.tuple(fc.constant("ask"), framesLike(BODIES.ask)) },
    { weight: 2, arbitrary: fc.tuple(fc.constant("alerts-on"), subscriptions) },
  );
  const READS = {
    threads: { before: 9 },
    search: { text: "Hi", id: "s", from: 0 },
    earlier: { thread: "t1", before: 9 },
    step: { call: 1, seq: 1 },
    work: { call: 1 },
    diff: { worktree: "t1" },
  };
  const reads = fc.oneof(
    ...Object.entries(READS).map(([read, query]) => fc.tuple(fc.constant(read), reshaped(query))),
  );
  await machine.ok(["ask", "fake", "--thread", "t1", "Hi"]);
  const served = new Set<string>();
  const queries = fc.dictionary(fc.constantFrom("session", "thread", "after", "list"), oddText);
  await fc.assert(
    fc.asyncProperty(posts, queries, reads, async ([action, body], query, [read, fields]) => {
      const fresh = body.replace('"ref":"r"', `"ref":"${crypto.randomUUID()}"`);
      const { status, text } = await phone.call(`/api/${action}`, { method: "POST", body: fresh });
      assert.ok(status < 500, text);
      const words = Object.entries(fields).map((
        [key, at],
      ) => [key, typeof at === "string" ? at : JSON.stringify(at)]);
      const got = await phone.call(`/api/${read}?${new URLSearchParams(words)}`);
      assert.ok(got.status < 500, got.text + machine.read(".hail/daemon.log"));
      if (status === 200) served.add(action);
      if (got.status === 200) served.add(read);
      await phone.listen(new URLSearchParams(query).toString());
      assertNoFault(text + machine.read(".hail/daemon.log"));
    }),
    unshrunk(100, [
      [["seen", '{"ids":[{"toString":1}]}'], {}, ["threads", {}]],
      [["ask", JSON.stringify(BODIES.ask)], {}, ["search", READS.search]],
      [["alerts-on", JSON.stringify({ subscription: { endpoint, keys } })], {}, ["earlier", READS.earlier]],
    ]),
  );
  for (const name of ["ask", "alerts-on", "threads", "search", "earlier"]) {
    assert.ok(served.has(name), `${name} got past its checks`);
  }
  await phone.post("alerts-off", {});
  await sendBrokenRequests(new URL("/api/seen", phone.url), `Cookie: ${phone.cookie}\r\nX-Hail-Page: 1`);

  assert.match(
    (await phone.call("/api/seen", { method: "POST", body: deepened(BODIES.seen, 201) })).text,
    TOO_DEEP,
  );
  const asker = startAsking(machine, "Still there?");
  const question = await idOf(machine, "Still there?");
  for (const choice of [-1, 0.5, 2, 1e308]) {
    assert.equal((await phone.post("answer", { id: question, choice })).status, 409);
  }
  assert.equal((await phone.post("answer", { id: question, choice: 0 })).status, 200);
  assert.deepEqual([(await asker.done).stdout, machine.daemons().length], ["Yes\n", 1]);
});

Deno.test("the relay gives one marked response to any request", async () => {
  await using machine = new Machine();
  machine.configure({ human: { transports: ["local"] } });
  const relay = async (stdin: string) => {
    const [, response] = /^\nhail-relay (.*)$/.exec(await machine.ok(["human", "relay"], { stdin }))!;
    assertNoFault(response);
    return JSON.parse(response);
  };
  const ticket = "0".repeat(32);
  const ask = {
    ...{ op: "ask", ticket, thread: "t1", title: "Go?", body: "Now", allowsText: true, timeoutSeconds: 60 },
    ...{ choices: [{ id: "y", label: "Yes", style: "primary" }], declineLabel: "No", transports: ["local"] },
    ...{ origin: { host: "box", agent: "pi", cwd: "dir" }, files: [{ path: "a.txt", base64: "aGk=" }] },
  };
  const renewed = (request: string) => request.replace(ticket, crypto.randomUUID().replaceAll("-", ""));
  await fc.assert(
    fc.asyncProperty(
      framesLike(ask, ask, { ...ask, op: "notify" }, { op: "wait", ticket })
        // Every command refuses a binary stdin before it looks at it.
        .filter((request) => !request.includes("\0")),
      async (request) => {
        const { error, warnings } = await relay(renewed(request));
        assert.ok(error || warnings);
      },
    ),
    unshrunk(12),
  );
  assert.match((await relay(deepened(ask, 201))).error, TOO_DEEP);
  assert.equal((await relay(JSON.stringify(ask))).isDelivered, true);
});
