import assert from "node:assert/strict";
import { RECORDER } from "../../support/delegating.ts";
import { HAIL, jsonLines, Machine } from "../../support/machine.ts";

const dryRun = async (machine: Machine, args: string[], options?) =>
  (await machine.json([...args, "x", "--dry-run"], options))[0];

Deno.test("plan and draft run with every switch that advice has, and nothing that they call may act", async () => {
  await using machine = new Machine();
  const presets = ["claude", "codex", "gemini", "opencode", "pi", "hermes", "goose"];
  machine.configure({ agents: Object.fromEntries(presets.map((preset) => [preset, { preset }])) });
  const switches = async (agent: string, mode: string) => {
    const { command, script, prompt } = await dryRun(machine, [agent, "--mode", mode]);
    return [script, ...command.map((word) => word.replace(prompt, "").replace(/^hail-\w+$/, ""))];
  };
  for (const agent of presets) {
    const [advice, plan, draft, action] = await Promise.all(
      ["advice", "plan", "draft", "action"].map((mode) => switches(agent, mode)),
    );
    assert.deepEqual([plan, draft], [advice, advice]);
    assert.notDeepEqual(action, advice);
  }

  machine.agents({
    planner: `cat >/dev/null; ${HAIL} doer x --mode action; ${HAIL} doer x --mode execute 2>&1`,
    doer: 'cat >/dev/null; echo "doer: $HAIL_MODE"',
  }, { policy: { act: { planner: ["doer"] } } });
  const { stdout } = await machine.hail(["planner", "x", "--mode", "plan"]);
  assert.match(stdout, /^doer: advice\nhail: refused: planner was asked for advice only/);
});

Deno.test("an agent's default mode holds for the person, and never gives another agent more than advice", async () => {
  await using machine = new Machine();
  machine.agents({
    careful: [RECORDER, { default_mode: "plan" }],
    bold: [RECORDER, { default_mode: "execute" }],
  });
  const asAgent = { env: { HAIL_SELF: "other" } };
  assert.equal((await dryRun(machine, ["careful"])).mode, "plan");
  assert.equal((await dryRun(machine, ["careful", "--mode", "action"])).mode, "action");
  assert.equal((await dryRun(machine, ["bold"])).needs_approval, true);
  assert.equal((await dryRun(machine, ["bold"], asAgent)).mode, "advice");
  const [{ id }] = await machine.json(["send", "careful", "x"]);
  await machine.ok(["wait", id]);
  assert.match(machine.read("prompt"), /mode: plan\n[^]*Give a plan only/);
});

Deno.test("--config reads another file, and a missing one or a misspelt key is never passed over", async () => {
  await using machine = new Machine();
  machine.agents({ a: RECORDER }, { profiles: { p: { require_aproval_for: [] } } });
  await machine.fails(
    3,
    ["a", "x"],
    /agents.toml:\d+: profiles.p.require_aproval_for .* Did you mean "require_approval_for"/,
  );
  machine.write("other.toml", `[agents.b]\ncommand = 'echo "$HAIL_CONFIG"'`);
  assert.equal(await machine.ok(["b", "x", "--config", "other.toml"]), machine.path("other.toml"));
  const [{ id }] = await machine.json(["send", "b", "x", "--config", "other.toml"]);
  assert.equal(await machine.ok(["wait", id]), machine.path("other.toml"));
  await machine.fails(3, ["b", "x", "--config", "none.toml"], /there is no file .*none.toml/);
  await machine.fails(7, ["b", "x", "--config", "other.toml"], /only the person/, {
    env: { HAIL_SELF: "c", HAIL_CONFIG: machine.path("other.toml") },
  });
});

Deno.test("with --json a failure is also one object, on stderr, and a signal is named", async () => {
  await using machine = new Machine();
  machine.fake("kill -KILL $$");
  const stderr = await machine.fails(6, ["fake", "x", "--json"], /^hail: .*SIGKILL/);
  const [{ error, ...rest }] = jsonLines(stderr.slice(stderr.indexOf("\n{")));
  assert.match(error, /SIGKILL/);
  assert.deepEqual(rest, {
    ok: false,
    outcome: "failed",
    kind: "could_not_run",
    code: 6,
    thread: (await machine.messages())[0].thread,
  });
});
