import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import type { Machine } from "../../support/machine.ts";

const STARTED = { env: { HAIL_SELF: "a", HAIL_MODE: "action" } };
const AS_AGENT = { env: { HAIL_SELF: "a" } };

const names = async (machine: Machine, command = "list") =>
  (await machine.json([command])).filter(({ note }) => !note).map(({ name }) => name);

Deno.test("writing the agents file does not end the agents that worked without it", async () => {
  for (const start of [undefined, "[policy]\nmax_hops = 2\n"]) {
    await using machine = new InProcessMachine();
    machine.script("claude", fakeClaude());
    if (start) machine.configure(start);
    await machine.ok(["claude", "x"]);
    const said = await machine.ok(["add", "vps", "--preset", "hermes", "--host", "box"]);
    assert.match(said, /Also added what is on PATH.*: claude\./);
    await machine.ok(["claude", "x"]);

    await machine.ok(["remove", "claude"]);
    await machine.ok(["add", "other", "--command", "cat"]);
    assert.deepEqual(await names(machine), ["vps", "other"]);
    await machine.fails(5, ["claude", "x"], /hail add claude/);
  }
});

Deno.test("add --set changes an agent and keeps the comments, but not for an agent that hail started", async () => {
  await using machine = new InProcessMachine();
  const text = '# Mine\n[agents.a]\ncommand = "cat" # plain\nmax_calls_per_day = 1 # few\n\n' +
    '# Next\n[agents.b]\ncommand = "cat"\n';
  machine.configure(text);
  const raise = ["add", "a", "--set", "max_calls_per_day=9"];
  await machine.fails(7, raise, /an agent that hail started/, STARTED);
  await machine.fails(3, [...raise, "--command", "cat", "--preset", "command"], /already has/, AS_AGENT);
  await machine.fails(3, [...raise, "--set", "cost=dear"], /Nothing was changed/);
  assert.equal(machine.read(machine.configPath), text);

  await machine.ok([...raise, "--set", "skills=x,y"]);
  assert.match(
    machine.read(machine.configPath),
    /^# Mine\n[^]*# plain\nmax_calls_per_day = 9 # few\n[^]*# Next\n/,
  );
  assert.deepEqual((await machine.json(["list"])).map(({ skills }) => skills), [["x", "y"], undefined]);
});

Deno.test("doctor --fix writes the lines that doctor prints, until the agents start", async () => {
  await using machine = new InProcessMachine();
  machine.write(".local/bin/bot", "#!/usr/bin/env botlang\necho Fixed\n", 0o755);
  machine.script(".bun/bin/botlang", 'exec sh "$1"');
  const text = '# Mine\n[agents.a]\ncommand = "bot" # here\n\n[agents.b]\ncommand = "bot"\n';
  machine.configure(text);
  assert.match((await machine.hail(["doctor"])).stdout, /path = \["~\/.local\/bin"]\n.*hail doctor --fix a/);
  await machine.fails(7, ["doctor", "--fix"], /an agent that hail started/, STARTED);
  assert.equal(machine.read(machine.configPath), text);

  assert.match(await machine.ok(["doctor", "--fix", "--probe"]), /^ok +a .*\nok +b .*\nok +probe:a/);
  assert.match(machine.read(machine.configPath), /^# Mine\n.*\ncommand = "bot" # here\npath = .*\.bun/);
  assert.equal(await machine.ok(["b", "x"]), "Fixed");
});

Deno.test("doctor --fix mends an agent on PATH, and keeps the others", async () => {
  await using machine = new InProcessMachine();
  machine.write("tools/codex", "#!/usr/bin/env botlang\n", 0o755);
  machine.script(".bun/bin/botlang", ":");
  machine.script("claude", ":");
  await machine.ok(["doctor", "--fix", "codex"]);
  assert.deepEqual(await names(machine, "doctor"), ["claude", "codex"]);
});
