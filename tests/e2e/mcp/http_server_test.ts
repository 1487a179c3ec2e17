import assert from "node:assert/strict";
import { chooseAddress } from "../../../src/http/address.ts";
import { rejectionOf } from "../../../src/mcp/http/request_checks.ts";
import { SessionTable } from "../../../src/mcp/http/session_table.ts";
import { Hosting } from "../../../src/mcp/server.ts";
import { ERAS, INITIALIZE, startServe } from "../../support/http_server.ts";
import { gate, Machine } from "../../support/machine.ts";
import { filesHolding, idOf, openTitles } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { isAlive, until, untilGone } from "../../support/waiting.ts";

const TOKEN = "made-up-for-this-test-0123456789";
const GATED = `echo $$ >"$HOME/$HAIL_SELF.pid"; ${gate()}; echo done`;
const IMPATIENT = { mcp: { wait_seconds: 0.3 }, human: { transports: ["local"] } };
const ASK = { agent: "fake", message: "x" };
const PING = { jsonrpc: "2.0", id: 1, method: "ping" };

function collect(call, task: string) {
  return until("the task has ended", async () => {
    const data = await call("hail_wait", { task });
    return !/working|submitted/.test(data.status) && data;
  });
}

async function openSession(server) {
  const { headers, body } = await server.send(INITIALIZE);
  await body;
  return { headers: { "mcp-session-id": headers["mcp-session-id"] } };
}

function toolCall(name: string, input: object) {
  return { jsonrpc: "2.0", id: 7, method: "tools/call", params: { name, arguments: input } };
}

for (const era of ERAS) {
  Deno.test(`on ${era}, a task and a question outlive the request that gave their id`, async () => {
    await using machine = new Machine();
    machine.fake(GATED, {}, IMPATIENT);
    const server = await startServe(machine);
    const { call, transport } = await server.connect(era);
    assert.equal(transport.sessionId !== undefined, era === ERAS[0]);
    const asked = await call("hail_ask", ASK);
    const question = await call("hail_ask_human", { title: "Key?" });
    assert.deepEqual([asked.status, question.status], ["working", "working"]);
    await machine.ok(["human", "answer", question.task, "--text", "token=swordfish99"]);
    assert.equal((await collect(call, question.task)).text, "token=swordfish99");
    machine.write("go", "");
    assert.equal((await collect(call, asked.task)).status, "completed");
  });

  Deno.test(`on ${era}, a call whose connection breaks is cancelled`, async () => {
    await using machine = new Machine();
    machine.fake(GATED);
    const server = await startServe(machine);
    const { call, client } = await server.connect(era);
    const failed = assert.rejects(call("hail_ask", ASK));
    const agent = await machine.pid("fake");
    await client.close();
    await failed;
    await until("the agent has ended", () => !isAlive(agent), 10_000);
    assert.ok(isAlive(server.pid));
  });

  const name = era === ERAS[0] ? "SIGINT" : "SIGTERM";
  Deno.test(`on ${era}, ${name} ends the calls, tells the client and leaves no process`, async () => {
    await using machine = new Machine();
    machine.fake(GATED, {}, { human: IMPATIENT.human });
    const server = await startServe(machine);
    const { call } = await server.connect(era);
    const calls = Promise.all([call("hail_ask", ASK), call("hail_ask_human", { title: "Open" })]);
    const agent = await machine.pid("fake");
    await idOf(machine, "Open");
    server.kill(name);
    assert.deepEqual((await calls).map(({ code }) => code), [130, 130]);
    const { code, stdout, stderr } = await server.done;
    assert.deepEqual([code, stdout], [0, `${server.url}\n`]);
    assert.match(stderr, /^hail: serving MCP[^\n]*\n$/);
    assert.deepEqual([isAlive(agent), await openTitles(machine)], [false, []]);
  });
}

Deno.test("a cancelled call's stream ends, and a deleted session's question is withdrawn", async () => {
  await using machine = new Machine();
  machine.fake(GATED, {}, { human: IMPATIENT.human });
  const server = await startServe(machine);
  const session = await openSession(server);
  const asking = await server.send(toolCall("hail_ask", ASK), session);
  const agent = await machine.pid("fake");
  await server.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } }, session);
  assert.doesNotMatch(await asking.body, /data:/);
  await untilGone(agent);

  machine.configure(IMPATIENT);
  const [leaving, staying] = [await server.connect(), await server.connect()];
  await leaving.call("hail_ask_human", { title: "Leaving" });
  await staying.call("hail_ask_human", { title: "Staying" });
  assert.deepEqual(await openTitles(machine), ["Leaving", "Staying"]);
  await leaving.transport.terminateSession();
  await until("one question is withdrawn", async () => (await openTitles(machine)).length < 2);
  assert.deepEqual(await openTitles(machine), ["Staying"]);
});

Deno.test("even on loopback, a request needs the token, and a Host and Origin of the server's own", async () => {
  await using machine = new Machine();
  const { send, url, token } = await startServe(machine);
  const cases = [
    [200, {}],
    [200, { host: `localhost:${url.port}`, origin: `http://localhost:${url.port}` }],
    [200, { host: "box.tail1234.ts.net" }],
    [401, { host: "box.tail1234.ts.net", authorization: "" }],
    [401, { authorization: "" }],
    [401, { authorization: token }],
    [401, { authorization: `Bearer ${token.slice(0, -1)}` }],
    [421, { host: "example.com" }],
    [421, { host: "box.ts.net.example.com" }],
    [403, { origin: "https://example.com" }],
    [403, { origin: "http://127.0.0.1:1" }],
    [403, { origin: "null" }],
    [403, { host: "box.tail1234.ts.net", origin: "https://other.tail9.ts.net" }],
    [404, { "mcp-session-id": "unknown" }],
  ];
  for (const [status, headers] of cases) {
    assert.equal((await send(INITIALIZE, { headers })).status, status, JSON.stringify(headers));
  }
  assert.equal((await send(INITIALIZE, { path: "/mcp/x" })).status, 404);
  assert.equal((await send(INITIALIZE, { method: "PUT" })).status, 405);
  assert.equal((await send("", { method: "GET" })).status, 400);
  for (const body of ["{", "", "null", "[]", "[".repeat(1e5) + "]".repeat(1e5), PING]) {
    assert.equal((await send(body)).status, 400);
  }
});

Deno.test("a body may have 16 MiB and no more, whether or not it declares its length", async () => {
  await using machine = new Machine();
  const { url, token, send } = await startServe(machine);
  const largest = JSON.stringify(INITIALIZE).padEnd(16 * 1024 * 1024);
  assert.equal((await send(largest)).status, 200);
  assert.equal((await send("", { headers: { "content-length": String(largest.length + 1) } })).status, 413);
  const streamed = await fetch(url, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: new Blob([largest, " "]).stream().pipeThrough(new TransformStream()),
  });
  assert.match(`${streamed.status} ${await streamed.text()}`, /^413 .*16 MiB/);
});

Deno.test("clients that close without DELETE lock nobody out, and push out no client that is there", async () => {
  await using machine = new Machine();
  const server = await startServe(machine);
  const staying = await server.connect();
  const forgotten = await openSession(server);
  for (let count = 0; count < 80; count++) await (await server.connect()).client.close();
  assert.deepEqual(await (await server.connect()).client.ping(), {});
  assert.deepEqual(await staying.client.ping(), {});
  assert.equal((await server.send(PING, forgotten)).status, 404);
});

Deno.test("a newcomer is refused only while all 64 sessions have a call running", async () => {
  await using machine = new Machine();
  machine.fake(GATED);
  const server = await startServe(machine);
  const { task } = await (await server.connect(ERAS[1])).call("hail_send", ASK);
  const waits = [];
  while (waits.length < 64) {
    waits.push(await server.send(toolCall("hail_wait", { task }), await openSession(server)));
  }
  assert.equal((await server.send(INITIALIZE)).status, 503);
  machine.write("go", "");
  for (const { body } of waits) assert.match(await body, /completed/);
  assert.equal((await server.send(INITIALIZE)).status, 200);
});

Deno.test("a session ends after half an hour without a connection", async () => {
  const table = new SessionTable([], new Hosting(assert.fail, new AbortController().signal));
  async function post(body: object, more = {}) {
    const headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...more,
    };
    const response = await table.answer(
      new Request("http://localhost/mcp", { method: "POST", headers }),
      body,
    );
    await response.text();
    return response;
  }
  const session = { "mcp-session-id": (await post(INITIALIZE)).headers.get("mcp-session-id") };
  for (const [minutes, status] of [[29, 200], [31, 404]]) {
    table.endAbandoned(performance.now() + minutes * 60_000);
    assert.equal((await post(PING, session)).status, status);
  }
});

Deno.test("the token reaches no agent, worker, daemon, file or output", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const program = machine.script("dump", 'env >"$HOME/$HAIL_THREAD.env"; echo ok');
  machine.configure(`${machine.read(machine.configPath)}\n[agents.fake]\ncommand = "${program}"\n`);
  const server = await startServe(machine, [], {
    SERVE_TOKEN: TOKEN,
    COPY: `Bearer ${TOKEN}`,
    OTHER: "kept",
  });
  const { call } = await server.connect();
  await call("hail_ask", { ...ASK, thread: "asked" });
  await collect(call, (await call("hail_send", { ...ASK, thread: "sent" })).task);
  const answered = call("hail_ask_human", { title: "Go?", choices: ["Yes"] });
  const post = await telegram.post(/Go\?/);
  const environments = [machine.read("asked.env"), machine.read("sent.env")];
  if (Deno.build.os === "linux") environments.push(machine.read(`/proc/${machine.daemons().at(-1)}/environ`));
  telegram.tap(post, "Yes");
  await answered;
  for (const environment of environments) assert.match(environment, /HOME=/);
  assert.match(environments[0], /OTHER=kept/);
  for (const text of [...environments, JSON.stringify(server.soFar)]) assert.ok(!text.includes(TOKEN));
  assert.deepEqual(filesHolding(machine, TOKEN), []);
});

Deno.test("a token is generated once, for its owner alone, and a weak one is refused", async () => {
  await using machine = new Machine();
  const [first, second] = await Promise.all([startServe(machine), startServe(machine)]);
  for (const server of [first, second]) {
    assert.equal((await server.send(INITIALIZE)).status, 200);
    assert.ok(!JSON.stringify(server.soFar).includes(first.token));
  }
  assert.match(first.token, /^[0-9a-f]{64}$/);
  const path = machine.path(".hail/serve.token");
  assert.equal(Deno.statSync(path).mode! & 0o777, 0o600);
  await machine.fails(6, ["serve", "--port", first.url.port], /cannot listen.*Choose another --port/);

  const serve = ["serve", "--port", "0"];
  Deno.chmodSync(path, 0o644);
  await machine.fails(3, serve, /open to other users/);
  machine.write(path, "\n", 0o600);
  await machine.fails(3, serve, /does not hold at least 32/);
  await machine.fails(2, [...serve, "--token-env", "T"], /at least 32/, { env: { T: TOKEN.slice(1) } });
  assert.ok(!(await machine.fails(2, [...serve, "--token-env", TOKEN], /is not set/)).includes(TOKEN));
});

Deno.test("a client is neither the person nor whoever started the server", async () => {
  await using machine = new Machine();
  machine.fake('echo "$HAIL_THREAD $HAIL_HOP ${CLAUDECODE-unmarked}" >"$HOME/seen"; echo ok', {}, {
    policy: { cli_access: "all" },
  });
  const starter = {
    HAIL_SELF: "boss",
    HAIL_THREAD: "old",
    HAIL_HOP: "2",
    HAIL_MODE: "action",
    CLAUDECODE: "1",
  };
  const runs = [["unknown-agent", [], {}], ["unknown-agent", [], starter], ["far", ["--as", "far"], starter]];
  for (const [caller, args, env] of runs) {
    const { call, client } = await (await startServe(machine, [...args, "--tools", "ask"], env)).connect();
    assert.ok(!(await client.listTools()).tools.some(({ name }) => name === "hail_send"));
    assert.equal((await call("hail_list")).you, caller);
    assert.equal((await call("hail_ask", { ...ASK, from: "user", mode: "action" })).code, 7);
    await call("hail_ask", ASK);
    assert.match(machine.read("seen"), /^t-\w+ 1 unmarked\n$/);
  }
  await machine.fails(2, ["serve", "--port", "0", "--as", "user"], /keeps for itself/);
});

Deno.test("only loopback is served, or with --allow-tailnet a Tailscale address", async () => {
  const others = ["0.0.0.0", "::", "", "0", "192.0.2.1", "10.0.0.1", "100.63.255.255", "100.128.0.0"];
  for (const listen of [...others, "example.com", "127.0.0.1.example.com", "0127.0.0.1", "127.0.0.256"]) {
    assert.throws(() => chooseAddress({ listen, allowTailnet: true }), /will not listen/, listen);
  }
  for (const listen of ["100.64.0.0", "100.127.255.255"]) {
    assert.throws(() => chooseAddress({ listen }), /add --allow-tailnet/);
    assert.equal(chooseAddress({ listen, allowTailnet: true }).hostname, listen);
  }
  assert.deepEqual(chooseAddress({}), { hostname: "127.0.0.1", port: 8765 });

  await using machine = new Machine();
  await machine.fails(
    2,
    ["serve", "--port", "0", "--listen", "0.0.0.0", "--allow-tailnet"],
    /will not listen/,
  );
  await machine.fails(2, ["serve", "--port", "65536"], /no port 65536/);
  assert.ok(!machine.has(".hail"));
});

Deno.test("on a Tailscale address, only peers on the tailnet get in", () => {
  const address = { hostname: "100.64.0.10", port: 8765 };
  const headers = { host: "100.64.0.10:8765", authorization: `Bearer ${TOKEN}` };
  const request = new Request("http://100.64.0.10:8765/mcp", { headers });
  const statuses = ["100.101.1.2", "192.168.1.2", "127.0.0.1"].map((peer) =>
    rejectionOf(request, peer, address, TOKEN)?.status
  );
  assert.deepEqual(statuses, [undefined, 403, 403]);
});
