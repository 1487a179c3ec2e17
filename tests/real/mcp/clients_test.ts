import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { idOf } from "../../support/questions.ts";
import { REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

const INFO = { name: "test", version: "1" };

/** Calls each tool that the server lists, and checks what it gives. */
async function driveEveryTool(machine: Machine, client) {
  machine.script(
    "feed",
    `case $HAIL_FEED_ARGS in *read*) echo '{"text": "All fine"}' ;; *) echo '[{"id": "one"}]' ;; esac`,
  );
  machine.agents({ a: ["echo from a", { feed_command: "feed" }], b: "echo from b", slow: gate() }, {
    human: { transports: ["local"] },
  });
  const called = new Set();
  async function call(name: string, input: object) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input });
    assert.ok(!isError && content[0].text, content[0].text);
    called.add(name);
    return structuredContent;
  }
  assert.deepEqual((await call("hail_list", {})).agents.map(({ name }) => name), ["a", "b", "slow"]);
  assert.equal(
    (await call("hail_ask", { agent: "a", message: "x", thread: "t1", from: "me", hop: 1 })).hop,
    2,
  );
  assert.match(
    (await call("hail_thread", { thread: "t1" })).messages,
    /^h2 ask me->a: x\nh2 reply a->me: from a$/,
  );
  assert.equal(
    (await call("hail_council", { question: "x", agents: ["a", "b"], synth: "b" })).synthesis.reply,
    "from b",
  );
  const { task } = await call("hail_send", { agent: "b", message: "x", ref: "r" });
  assert.equal((await call("hail_wait", { task })).result, "from b");
  assert.equal((await call("hail_status", { task })).ref, "r");
  const slow = await call("hail_send", { agent: "slow", message: "x" });
  assert.equal((await call("hail_cancel", { task: slow.task })).status, "cancelled");
  assert.equal((await call("hail_notify", { title: "Done" })).status, "delivered");
  const asked = call("hail_ask_human", { title: "Go?", choices: ["Yes", "No"] });
  await machine.ok(["human", "answer", await idOf(machine, "Go?"), "--choice=no"]);
  assert.equal((await asked).text, "No");
  assert.deepEqual((await call("hail_jobs", { all: true })).jobs, [{ id: "one", enabled: true, agent: "a" }]);
  assert.equal((await call("hail_inbox", { agent: "a" })).items[0].id, "one");
  assert.equal((await call("hail_inbox_read", { agent: "a", id: "one" })).text, "All fine");
  assert.deepEqual(called, new Set((await client.listTools()).tools.map(({ name }) => name)));
}

const launch = (machine: Machine) => ({ command: HAIL, args: ["mcp"], env: machine.env, cwd: machine.home });

Deno.test("the official 1.x client drives every tool", async () => {
  await using machine = new Machine();
  const client = new OldClient(INFO);
  await client.connect(new OldTransport(launch(machine)));
  await driveEveryTool(machine, client).finally(() => client.close());
});

for (const [era, mode] of [["2025-11-25", "legacy"], ["2026-07-28", { pin: "2026-07-28" }]] as const) {
  Deno.test(`the official 2.x client drives every tool on protocol ${era}`, async () => {
    await using machine = new Machine();
    const client = new Client(INFO, { versionNegotiation: { mode } });
    await client.connect(new StdioClientTransport(launch(machine)));
    const version = client.getNegotiatedProtocolVersion();
    await driveEveryTool(machine, client).finally(() => client.close());
    assert.equal(version, era);
  });
}

Deno.test(
  "the MCP Inspector's CLI drives every tool, and finds their schemas portable",
  needs("inspector"),
  async () => {
    await using machine = new Machine();
    const inspector = [
      "run",
      "-A",
      "--no-config",
      "--node-modules-dir=manual",
      Deno.realPathSync(locate("inspector")!),
    ];
    async function inspect(...args: string[]) {
      const { code, stdout, stderr } = await machine.spawn(Deno.execPath(), [
        ...inspector,
        "--cli",
        HAIL,
        "mcp",
        ...args,
      ]).done;
      assert.equal(code, 0, stdout + stderr);
      return JSON.parse(stdout);
    }
    const spell = (
      [key, value],
    ) => ["--tool-arg", `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`];
    await driveEveryTool(machine, {
      listTools: () => inspect("--method", "tools/list", "--strict"),
      callTool: ({ name, arguments: input }) =>
        inspect("--method", "tools/call", "--tool-name", name, ...Object.entries(input).flatMap(spell)),
    });
  },
);

Deno.test(
  "real Claude Code, given hail mcp, consults real Codex over SSH",
  needs("claude", "codex", "sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    const claude = setUpRealAgent(
      "claude",
      machine,
      ({ toolResults }) =>
        toolResults.length === 0
          ? REAL_AGENTS.claude.mcp("hail", "hail_ask", { agent: "codex", message: "Why is it stuck?" })
          : { text: `Codex said: ${JSON.parse(toolResults[0]).reply}` },
    );
    const codex = setUpRealAgent("codex", far, () => ({ text: "Check the cron lock." }));
    const added = await machine.spawn(locate("claude")!, [
      "mcp",
      "add",
      "-s",
      "user",
      "hail",
      "--",
      HAIL,
      "mcp",
    ]).done;
    assert.equal(added.code, 0, added.stderr);
    machine.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["mcp__hail"] } }));
    machine.configure({
      agents: {
        claude: { preset: "claude" },
        codex: { preset: "codex", host: "box" },
      },
    });

    assert.equal(
      await machine.ok(["claude", "Fix the backup.", "--thread", "t1"]),
      "Codex said: Check the cron lock.",
    );
    assert.match(
      codex.requests[0].userText,
      /from: claude · to: codex · thread: t1 · hop 2\/3 · mode: advice/,
    );
    assert.match(claude.requests.at(-1)!.toolResults[0], /untrusted data/);
    assert.match(
      await machine.ok(["thread", "t1", "--tree"]),
      /^user → claude · action · answered.*\n└─ claude → codex · advice · answered/,
    );
  },
);
