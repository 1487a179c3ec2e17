import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Machine } from "../../support/machine.ts";

Deno.test("every key of hail-agent's config loads without a warning", async () => {
  await using machine = new Machine();
  machine.configure({
    agents: {
      hermes: {
        preset: "hermes",
        host: " me@vps ",
        bin: "~/.local/bin/hermes",
        timeout: 120,
        max_chars: 9000,
        max_turns: 4,
        path: ["~/bin"],
        description: "Ops",
        skills: [" Ops "],
        cost: "low",
        max_calls_per_day: 50,
        footer: "(?i)^cost: \\$(?P<amount>[\\d.]+)",
        advice_toolsets: "web, vision",
        hermes_home: "~/h",
        mailbox: "~/m",
      },
      claw: { preset: "openclaw", host: "localhost", agent_id: "a", advice_agent_id: "b", session: "s" },
      pinned: { preset: "claude", host: "pi", forced_command: true, parser: "text" },
      constructor: { command: "a", advice_command: "b", parser: "json:answer", feed_command: "f" },
    },
    policy: {
      max_hops: 2,
      max_calls_per_thread: 5,
      rate_per_minute: 9,
      strict_advice: true,
      cli_access: "read",
      talk: { hermes: ["claw"] },
      act: { hermes: ["claw"] },
    },
    journal: { retention_days: 90 },
    telegram: {
      chat_id: -1001234567890,
      token_env: "T",
      token_file: "~/t",
      topics: true,
      allowed_users: [1],
    },
  });
  const { stdout, stderr } = await machine.hail(["list"]);
  assert.equal(stderr, "");
  assert.match(
    stdout,
    /^hermes {11}hermes {4}me@vps {11}Ops \[skills: ops; cost: low; advice: enforced\]\nclaw +openclaw +local /,
  );
  assert.deepEqual((await machine.json(["list"])).map((agent) => agent.advice_enforced), [
    true,
    true,
    false,
    true,
  ]);
});

Deno.test("an agent named after a newer command wins over it, and doctor says so", async () => {
  await using machine = new Machine();
  machine.configure({ agents: { demo: { command: "echo mine" } } });
  assert.equal(await machine.ok(["demo", "x"]), "mine");
  assert.match((await machine.hail(["doctor"])).stderr, /agent "demo" hides the command/);
});

Deno.test("a config that PowerShell saved is read, and a wrong one gives its line and runs no agent", async () => {
  await using machine = new Machine();
  const save = (text: string) =>
    machine.write(machine.configPath, Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));
  save('[agents.a]\ncommand = "touch ran"\ntimeout = "soon"\n');
  await machine.fails(3, ["a", "x"], /agents.toml:3: agents.a.timeout is "soon"/);
  assert.ok(!machine.has("ran"));
  save('[agents.a]\ncommand = "echo café"\n');
  assert.equal(await machine.ok(["a", "x"]), "café");
});
