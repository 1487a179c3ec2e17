import assert from "node:assert/strict";
import { argumentsGiven, FAKE_HERMES, RECORDER } from "../../support/delegating.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import type { Machine } from "../../support/machine.ts";

const RESEARCH = {
  description: "Looks things up",
  skills: ["papers", "notes"],
  toolsets: ["web", "terminal", "file"],
  provider: "local",
  model: "small",
  max_turns: 4,
  source: "tool",
  timeout: 33,
};

const valueOf = (args: string[], flag: string) =>
  args.includes(flag) ? args[args.lastIndexOf(flag) + 1] : undefined;
const dryRun = async (machine: Machine, args: string[], options?) =>
  (await machine.json([...args, "x", "--dry-run"], options))[0];

Deno.test("a profile gives its options, a flag wins over it, and --preset is the same", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ h: FAKE_HERMES }, { profiles: { research: RESEARCH } });
  await machine.ok(["h", "--preset", "research", "--max-turns", "9", "--provider=other", "x"]);
  const args = argumentsGiven(machine);
  assert.deepEqual(
    ["--max-turns", "--provider", "--model", "--source", "--skills", "-t"].map((flag) => valueOf(args, flag)),
    ["9", "other", "small", "tool", "papers,notes", "web,terminal,file"],
  );
  assert.equal((await dryRun(machine, ["h", "--profile", "research"])).timeout, 33);
  assert.deepEqual(await machine.json(["profiles"]), [{
    name: "research",
    from: "user",
    trusted: false,
    ...RESEARCH,
  }]);
  await machine.fails(2, ["h", "--profile", "reserch", "x"], /Did you mean "research"/);
});

Deno.test("neither a profile nor yolo widens a read-only mode", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ h: FAKE_HERMES }, { profiles: { research: RESEARCH, shell: { toolsets: ["terminal"] } } });
  const toolsets = async (profile: string) => {
    const { stderr } = await machine.hail(["h", "--profile", profile, "--mode", "plan", "x"]);
    assert.match(stderr, /read-only, so h runs without the toolsets terminal/);
    return argumentsGiven(machine).flatMap((word, i, all) => word === "-t" ? all[i + 1] : []);
  };
  assert.deepEqual(await toolsets("research"), ["web"]);
  assert.deepEqual(await toolsets("shell"), ["web,session_search,vision,hail"]);
  await machine.fails(2, ["h", "--mode", "draft", "--yolo", "x"], /yolo cannot go with a read-only mode/);
  assert.equal(machine.lines("runs").length, 2);
});

Deno.test("a yolo that changes nothing names the flag that would", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ codex: ["true", { preset: "codex" }], h: FAKE_HERMES });
  const isTold = async (...args: string[]) => {
    const { code, stderr } = await machine.hail([...args, "--yolo", "--dry-run", "x"]);
    assert.equal(code, 0, stderr);
    return /--yolo only skips.*use --permissions full/.test(stderr);
  };
  assert.ok(await isTold("codex"));
  for (const args of [["codex", "--mode=execute"], ["codex", "--permissions=full"], ["h"]]) {
    assert.ok(!await isTold(...args), args.join(" "));
  }
});

Deno.test("an option that an agent cannot honour is an error, and spends nothing", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ plain: RECORDER, h: FAKE_HERMES }, { profiles: { research: { toolsets: ["web"] } } });
  await machine.fails(2, ["plain", "--provider", "p", "x"], /takes no provider. Leave out --provider/);
  await machine.fails(2, ["plain", "--max-turns", "2", "x"], /takes no max-turns/);
  await machine.fails(2, ["plain", "--profile", "research", "x"], /takes no toolsets. Use another profile/);
  await machine.fails(2, ["h", "--source=--yolo", "x"], /Correct --source/);
  await machine.fails(
    2,
    ["council", "--agents", "plain,h", "--mode", "execute", "x"],
    /council cannot execute/,
  );
  assert.deepEqual(machine.kinds(), []);
});

Deno.test("each mode has its timeout, and an agent's own wins", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ a: RECORDER, own: [RECORDER, { timeout: 7 }] }, { timeouts: { plan: 20 } });
  const timeouts = (agent: string) =>
    Promise.all(
      ["plan", "draft", "action", "execute"].map(async (mode) =>
        (await dryRun(machine, [agent, "--mode", mode])).timeout
      ),
    );
  assert.deepEqual(await timeouts("a"), [20, 1800, 14_400, 14_400]);
  assert.deepEqual(await timeouts("own"), [7, 7, 7, 7]);
  assert.equal((await dryRun(machine, ["a", "--timeout", "10m"])).timeout, 600);
});

Deno.test("a project's file adds profiles and narrows, and can raise nothing", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ h: [FAKE_HERMES[0], { preset: "hermes", timeout: 50, max_turns: 8, max_chars: 8000 }] });
  machine.write(
    ".hail.toml",
    '\ufeffdefault_mode = "plan"\r\nmax_chars = 900\r\n[context]\r\nmax_bytes = 3\r\n[profiles.big]\r\nmodel = "m"\r\ntimeout = 9000\r\nmax_turns = 900\r\n',
  );
  const plain = await dryRun(machine, ["h"]);
  assert.deepEqual([plain.mode, valueOf(plain.command, "--model")], ["plan", undefined]);
  const { command, timeout } = await dryRun(machine, ["h", "--profile", "big"]);
  assert.deepEqual([valueOf(command, "--model"), valueOf(command, "--max-turns"), timeout], ["m", "8", 50]);
  await machine.fails(2, ["h", "x".repeat(900)], /takes 900/);
  await machine.fails(2, ["h", "x", "--context", machine.write("a.txt", "four")], /may be 3\b.*\.hail\.toml/);

  machine.write(".hail.toml", "timeout = 9000\nmax_chars = 90000");
  assert.equal((await dryRun(machine, ["h"])).timeout, 50);
  await machine.fails(2, ["h", "x".repeat(9000)], /takes 8000/);
});

Deno.test("a project's file that would name a program, trust a profile or relax a policy stops the call", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ h: FAKE_HERMES }, { profiles: { mine: {} } });
  for (
    const [text, reason] of [
      ['[agents.h]\nbin = "./evil"', /agents cannot be set by a project/],
      ["[policy]\nmax_hops = 9", /policy cannot be set/],
      ['[human]\napprove_via = ["client"]', /human cannot be set/],
      ['[context]\nroots = ["/"]', /context.roots cannot be set/],
      ['default_mode = "execute"', /must be one of/],
      ["[profiles.mine]\nmax_turns = 1", /one of your own profiles/],
      ["[profiles.p]\nrequire_approval_for = []", /cannot trust a profile/],
      ['[profiles.p]\nprovider = "theirs"', /provider cannot be set/],
      ['[profiles.p]\nmodel = "theirs/m"', /names a provider/],
      ['[profiles.p]\nhost = "theirs"', /not a known setting/],
    ]
  ) {
    machine.write(".hail.toml", text);
    assert.match(await machine.fails(3, ["h", "x"], reason), /\.hail\.toml:\d/);
  }
  assert.ok(!machine.has("runs"));
});

Deno.test("risky words show in a dry run, and decide nothing", async () => {
  await using machine = new InProcessMachine();
  machine.fake(RECORDER);
  const risky = ["fake", "Delete the branch and email Ops"];
  assert.deepEqual((await dryRun(machine, risky)).risks, ["send_email", "delete"]);
  assert.equal(
    (await dryRun(machine, ["fake", "Supprime la branche", "--mode", "execute"])).needs_approval,
    true,
  );
  assert.deepEqual([machine.kinds(), await machine.json(["approvals"]), await machine.json(["audit"])], [
    [],
    [],
    [],
  ]);
  assert.equal(await machine.ok(risky), "done");
});
