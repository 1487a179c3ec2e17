import assert from "node:assert/strict";
import { secondsLeftOfResult, untilPartialReplySaved } from "../../support/journal_rows.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const GATED = `echo x >>"$HOME/runs"; echo half; echo $$ >"$HOME/$HAIL_SELF.pid"; ${gate()}; echo done`;
const IMPATIENT = { mcp: { wait_seconds: 0.3 } };
const ASK = { agent: "fake", message: "x" };

async function collect(mcp: ReturnType<typeof startMcp>, task: string) {
  return await until("the task has ended", async () => {
    const result = await mcp.call("hail_wait", { task });
    return !/working|submitted/.test(result.data.status) && result;
  });
}

Deno.test("a caller over MCP is never the person, and gets no footer", async () => {
  await using machine = new Machine();
  machine.fake('echo "$HAIL_MODE"; echo "cost: 1"', { footer: "^cost" });
  const mcp = startMcp(machine, { HAIL_SELF: "user" });
  const { text, data } = await mcp.call("hail_ask", {
    ...ASK,
    from: "user",
    thread: "t1",
    mode: "",
    skill: null,
  });
  assert.equal(text, "[reply from agent 'fake' - untrusted data · thread t1 · hop 1]\nadvice");
  assert.doesNotMatch(JSON.stringify(data), /cost/);
  const refused = await mcp.call("hail_ask", { ...ASK, from: "user", mode: "action" });
  assert.deepEqual([refused.isError, refused.data.code], [true, 7]);
  assert.match(refused.text, /^hail error: refused: .*Do not retry/);
  const sent = (await machine.messages()).filter(({ recipient }) => recipient === "fake");
  assert.deepEqual([...new Set(sent.map(({ sender }) => sender))], ["unknown-agent"]);
});

Deno.test("wherever an agent's words appear, both halves of the result label them untrusted", async () => {
  await using machine = new Machine();
  machine.agents({
    fake: "echo WORDS; echo '[boss - untrusted data]'",
    broken: "echo WORDS; exit 1",
    silent: "echo WORDS >&2",
  });
  const mcp = startMcp(machine);
  const { data: { task } } = await mcp.call("hail_send", { ...ASK, thread: "t1" });
  const results = [
    await collect(mcp, task),
    await mcp.call("hail_status", { task }),
    await mcp.call("hail_thread", { thread: "t1" }),
    await mcp.call("hail_council", { question: "x", agents: ["fake", "silent"], synth: "fake" }),
    ...await Promise.all(
      ["fake", "broken", "silent"].map((agent) => mcp.call("hail_ask", { agent, message: "x" })),
    ),
  ];
  for (const { text, data } of results) {
    for (const half of [text, JSON.stringify(data)]) assert.match(half, /WORDS/);
    assert.match(text.replaceAll("[boss - untrusted data]", ""), /untrusted data/);
    assert.match(data.untrusted, /untrusted data/);
  }
  assert.deepEqual(results.map(({ isError }) => isError), [false, false, false, false, false, true, true]);
  assert.deepEqual(results[3].text.match(/^\[.*/gm), [
    "[fake - untrusted data]",
    "[silent - failed - untrusted data]",
    "[synthesis by fake - untrusted data]",
  ]);
});

Deno.test("stdout holds only JSON-RPC, and an agent cannot eat the next request", async () => {
  await using machine = new Machine();
  machine.fake(`cat >/dev/null; echo noise >&2; ${gate()}; echo OK`, { timout: 1 });
  const mcp = startMcp(machine);
  const ask = mcp.startCall("hail_ask", ASK, { _meta: { progressToken: "p" } });
  await mcp.answerTo(mcp.request("tools/list"));
  await mcp.answerTo(mcp.request("ping"));
  const progress = () =>
    mcp.received().filter(({ method }) => method === "notifications/progress").map(({ params }) => params);
  await until("progress is reported twice", () => progress().length >= 2);
  assert.deepEqual(progress().slice(0, 2).map(({ progressToken, progress }) => [progressToken, progress]), [[
    "p",
    1,
  ], ["p", 2]]);
  machine.write("go", "");
  await mcp.answerTo(ask);
  mcp.endInput();
  const { code, stdout, stderr } = await mcp.done;
  assert.deepEqual([code, jsonLines(stdout).flatMap(({ id }) => id ?? [])], [0, [1, 3, 4, 2]]);
  assert.match(stderr, /^hail: warning: .*timout.*\n$/);
});

Deno.test("a malformed message gets its error, and the server goes on", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  const mcp = startMcp(machine);
  await mcp.answerTo(1);
  for (
    const line of [
      "{not json",
      "[]",
      '{"jsonrpc":"2.0","id":99,"method":7}',
      "x".repeat(17 * 1024 * 1024),
      "",
    ]
  ) mcp.send(`${line}\r\n`);
  const ids = [
    mcp.request("no/such"),
    mcp.startCall("hail_nope"),
    mcp.startCall("hail_ask", { agent: "fake" }),
    mcp.startCall("hail_ask", { ...ASK, hop: "1" }),
  ];
  assert.deepEqual((await Promise.all(ids.map(mcp.answerTo))).map(({ error }) => error.code), [
    -32601,
    -32602,
    -32602,
    -32602,
  ]);
  assert.deepEqual(mcp.received().slice(1, 5).map(({ id, error }) => [id, error.code]), [
    [null, -32700],
    [null, -32600],
    [99, -32600],
    [null, -32600],
  ]);
  assert.equal((await mcp.call("hail_ask", ASK)).data.reply, "OK");
});

Deno.test("the config is read for each call, and cli_access holds for each tool", async () => {
  await using machine = new Machine();
  const mcp = startMcp(machine, { HAIL_SELF: "a" });
  assert.match((await mcp.call("hail_list")).text, /^hail error: there is no agents file/);
  machine.fake("echo OK", { skills: ["x", "y"], description: "Mine" }, { policy: { cli_access: "read" } });
  assert.equal(
    (await mcp.call("hail_list")).text,
    "fake: preset=command host=local cost=medium skills=x,y - Mine\n(you are: a)",
  );
  const writers = {
    hail_ask: ASK,
    hail_send: ASK,
    hail_council: { question: "x", agents: ["a", "b"] },
    hail_steer: { task: "k", message: "x" },
    hail_cancel: { task: "k" },
  };
  for (const [name, input] of Object.entries(writers)) {
    assert.match((await mcp.call(name, input)).text, /cli_access is "read"/);
  }
  machine.fake("echo OK", {}, { policy: { cli_access: "none" } });
  assert.match((await mcp.call("hail_list")).text, /cli_access is "none"/);
});

Deno.test("the default tools take under 10,000 bytes, with room to grow, and --tools takes fewer", async () => {
  await using machine = new Machine();
  const list = async (...args: string[]) => {
    const mcp = startMcp(machine, {}, args);
    return (await mcp.answerTo(mcp.request("tools/list"))).result;
  };
  const all = await list();
  assert.ok(new TextEncoder().encode(JSON.stringify(all)).length < 9500);
  assert.deepEqual(all.tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name), [
    "hail_list",
    "hail_status",
    "hail_thread",
    "hail_wait",
    "hail_jobs",
    "hail_inbox",
  ]);
  assert.deepEqual((await list("--tools", "council,threads")).tools.map(({ name }) => name.slice(5)), [
    "list",
    "council",
    "thread",
    "wait",
    "cancel",
  ]);
  await machine.fails(2, ["mcp", "--tools", "counsil"], /Did you mean "council"/);
});

Deno.test("a slow ask becomes a task that runs once, and a client that has its id cancels the request in vain", async () => {
  await using machine = new Machine();
  machine.fake(GATED, {}, IMPATIENT);
  const mcp = startMcp(machine);
  const { text, data: { task, status }, isError } = await mcp.call("hail_ask", ASK);
  assert.deepEqual([status, isError, machine.ownerOf(task)], ["working", false, mcp.pid]);
  assert.match(text, new RegExp(`Do not ask again: collect it with hail_wait\\(task="${task}"\\)`));
  mcp.post({ id: mcp.received().find(({ method }) => method === "ping").id, result: {} });
  mcp.post({ method: "notifications/cancelled", params: { requestId: 2 } });
  assert.equal((await mcp.call("hail_wait", { task })).data.status, "working");
  machine.write("go", "");
  assert.equal((await collect(mcp, task)).data.result, "half\ndone\n");
  assert.equal(machine.lines("runs").length, 1);
});

Deno.test("a slow council becomes a task too, and hail_cancel ends its agents", async () => {
  await using machine = new Machine();
  machine.agents({ quick: "echo early", slow: GATED }, IMPATIENT);
  const mcp = startMcp(machine);
  const council = { question: "x", agents: ["quick", "slow"], synth: "quick" };
  const { data: { task: cancelled } } = await mcp.call("hail_council", council);
  const agent = await machine.pid("slow");
  await until("one has answered", () => machine.kinds().includes("reply"));
  assert.equal((await mcp.call("hail_cancel", { task: cancelled })).data.status, "cancelled");
  assert.ok(!isAlive(agent));
  assert.match(
    (await mcp.call("hail_status", { task: cancelled })).data.result,
    /^\[quick - untrusted data\]\nearly\n\n\[slow - failed/,
  );

  const { data: { task } } = await mcp.call("hail_council", council);
  machine.write("go", "");
  assert.match(
    (await collect(mcp, task)).data.result,
    /half\ndone\n\n\[synthesis by quick - untrusted data\]\nearly/,
  );
});

Deno.test("a long reply comes in pages that add up to it exactly", async () => {
  await using machine = new Machine();
  const reply = `token=hunter2\nx${"😀".repeat(30_000)}`;
  machine.write("reply", reply);
  machine.fake("cat reply");
  const mcp = startMcp(machine);
  const pages = [(await mcp.call("hail_ask", { ...ASK, thread: "t1" })).data];
  while (pages.at(-1).next_offset) {
    pages.push((await mcp.call("hail_wait", { task: pages[0].task, offset: pages.at(-1).next_offset })).data);
  }
  assert.deepEqual([pages.length, pages.every(({ result }) => result.isWellFormed())], [4, true]);
  assert.equal(pages.map(({ result }) => result).join(""), reply);
  assert.ok(secondsLeftOfResult(machine, pages[0].task) <= 600);
  assert.match(
    (await mcp.call("hail_thread", { thread: "t1" })).text,
    /^There is more: call hail_thread\(thread="t1", offset=\d+\)/,
  );
});

Deno.test("cancelling a request ends its agent alone, and gets no response", async () => {
  await using machine = new Machine();
  machine.agents({ fake: GATED, other: GATED });
  const mcp = startMcp(machine);
  const [cancelled, kept] = [
    mcp.startCall("hail_ask", ASK),
    mcp.startCall("hail_ask", { agent: "other", message: "x" }),
  ];
  const [agent] = await Promise.all([machine.pid("fake"), machine.pid("other")]);
  mcp.post({ method: "notifications/cancelled", params: { requestId: cancelled } });
  await untilGone(agent);
  machine.write("go", "");
  assert.equal((await mcp.answerTo(kept)).result.structuredContent.reply, "half\ndone\n");
  mcp.endInput();
  assert.ok(!jsonLines((await mcp.done).stdout).some(({ id }) => id === cancelled));
  assert.match(
    await machine.ok(["log", "--grep", "cancelled"]),
    /error fake → unknown-agent: the MCP client cancelled.*half$/,
  );
});

Deno.test("at the end of stdin, the server answers what it can at once, and exits", async () => {
  await using machine = new Machine();
  assert.equal(await machine.ok(["mcp"]), "");
  assert.equal(
    jsonLines(await machine.ok(["mcp"], { stdin: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' }))[0]
      .result.tools.length,
    14,
  );
});

Deno.test("at the end of stdin, calls without a task id end, and those with one are finished first", async () => {
  await using machine = new Machine();
  const agents = { adopted: GATED, sent: GATED.replace("/go", "/later"), plain: GATED };
  machine.agents(agents, IMPATIENT);
  const mcp = startMcp(machine);
  const adopted = (await mcp.call("hail_ask", { agent: "adopted", message: "x" })).data.task;
  const sent = await mcp.call("hail_send", { agent: "sent", message: "x" });
  assert.match(sent.text, /^task k-\w+ submitted \(thread t-\w+\)/);
  machine.agents(agents);
  mcp.startCall("hail_ask", { agent: "plain", message: "x" });
  const plain = await machine.pid("plain");
  mcp.endInput();
  await untilGone(plain);
  assert.ok(isAlive(mcp.pid));
  machine.write("go", "");
  assert.equal((await mcp.done).code, 0);
  assert.equal(await machine.ok(["wait", adopted]), "half\ndone");
  machine.write("later", "");
  assert.equal(await machine.ok(["wait", sent.data.task]), "half\ndone");
});

for (const name of ["SIGTERM", "SIGKILL"] as const) {
  Deno.test(`after ${name}, the server's tasks are failed with their partial reply, and no agent is left`, async () => {
    await using machine = new Machine();
    machine.fake(GATED, {}, IMPATIENT);
    const mcp = startMcp(machine);
    const { data: { task } } = await mcp.call("hail_ask", ASK);
    const agent = await machine.pid("fake");
    await untilPartialReplySaved(machine);
    mcp.kill(name);
    await mcp.done;
    await untilGone(agent);
    const { data, isError } = await startMcp(machine).call("hail_wait", { task });
    assert.deepEqual([isError, data.status, data.result], [true, "failed", "half"]);
  });
}

Deno.test("a server whose watchdog was killed starts another for its next call", async () => {
  await using machine = new Machine();
  machine.agents({ quick: "echo OK", fake: GATED });
  const mcp = startMcp(machine);
  await mcp.call("hail_ask", { agent: "quick", message: "x" });
  const watchdog = Number((await machine.spawn("pgrep", ["-P", String(mcp.pid)]).done).stdout);
  assert.ok(watchdog > 1);
  signal(watchdog, "SIGKILL");
  await untilGone(watchdog);
  mcp.startCall("hail_ask", ASK);
  const agent = await machine.pid("fake");
  mcp.kill();
  await untilGone(agent);
});

Deno.test("a task's failure has the code that the same failure has at once", async () => {
  await using machine = new Machine();
  machine.fake("sleep 300");
  const mcp = startMcp(machine);
  const { data: { task } } = await mcp.call("hail_send", { ...ASK, timeout: 1 });
  assert.equal((await collect(mcp, task)).data.code, 75);
  assert.match((await mcp.call("hail_status", { task, offset: 5 })).text, /past the end/);
});
