import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { InProcessMachine } from "../../support/in_process.ts";
import { jsonLines } from "../../support/machine.ts";

Deno.test("init names the agents that it finds, adds them with --yes, and never overwrites", async () => {
  await using machine = new InProcessMachine();
  machine.script("goose", 'touch "$HOME/ran"');
  assert.match(await machine.ok(["init"]), /hail add goose$/m);
  assert.deepEqual({ ...parse(machine.read(machine.configPath)) }, {});
  assert.equal(Deno.statSync(machine.configPath).mode! & 0o777, 0o600);
  machine.configure("# mine");
  assert.match(await machine.ok(["init", "--yes"]), /already there[^]*hail add goose$/m);
  assert.equal(machine.read(machine.configPath), "# mine");
  await machine.ok(["add", "goose"]);
  assert.deepEqual((await machine.json(["list"])).map(({ preset }) => preset), ["goose"]);
  assert.doesNotMatch(await machine.ok(["init"]), /goose/);
  Deno.removeSync(machine.configPath);
  await machine.ok(["init", "--yes"]);
  assert.ok((await machine.json(["list"])).some(({ name }) => name === "goose"));
  assert.ok(!machine.has("ran"));
});

Deno.test("init succeeds on a file that is there, even if it or a preset is broken", async () => {
  await using machine = new InProcessMachine();
  machine.configure("broken =");
  assert.match(await machine.ok(["init"]), /already there/);
  machine.configure("# mine");
  machine.write(".config/hail/presets/mine.toml", "broken =");
  assert.match(await machine.ok(["init"]), /already there/);
});

Deno.test("add takes every kind of key", async () => {
  await using machine = new InProcessMachine();
  const settings = [
    "timeout=60",
    "forced_command=true",
    "skills=a, b",
    'path=["x,y"]',
    'description=-1 "q"',
    "footer=^\\$",
  ];
  await machine.ok([
    "add",
    "a",
    "--preset=hermes",
    "--host",
    "vps",
    ...settings.flatMap((setting) => ["--set", setting]),
  ]);
  assert.deepEqual(structuredClone(parse(machine.read(machine.configPath)).agents.a), {
    preset: "hermes",
    host: "vps",
    timeout: 60,
    forced_command: true,
    skills: ["a", "b"],
    path: ["x,y"],
    description: '-1 "q"',
    footer: "^\\$",
  });
});

Deno.test("an add or remove that fails leaves the file as it was", async () => {
  await using machine = new InProcessMachine();
  machine.configure('[agents.a]\ncommand = "cat"\n');
  await machine.fails(3, ["add", "a", "--preset", "claude"], /already has an agent "a"/);
  await machine.fails(
    3,
    ["add", "b", "--preset", "claude", "--set", "timeout=soon"],
    /^hail: agents.b.timeout is "soon"/,
  );
  await machine.fails(3, ["add", "list", "--preset", "claude"], /keeps for itself/);
  await machine.fails(2, ["add", "b"], /give a name and a preset/);
  await machine.fails(2, ["add", "b", "--preset", "claude", "--set", "host=x"], /with --host/);
  await machine.fails(2, ["add", "b", "--command", "a\nb"], /control character/);
  await machine.fails(5, ["remove", "aa"], /Did you mean "a"/);
  assert.equal(machine.read(machine.configPath), '[agents.a]\ncommand = "cat"\n');
  assert.equal([...Deno.readDirSync(machine.path(".config/hail"))].length, 1);
});

Deno.test("edits keep comments, line ends, the file's mode and a link to it", async () => {
  await using machine = new InProcessMachine();
  const crlf = (...lines: string[]) => `${lines.join("\r\n")}\r\n`;
  const [top, a, b] = ["# My agents", ["[agents.a]", "command = 'cat'", "path = [", "  'x',", "]"], [
    "# About b",
    "[agents.b] # kept",
    "command  =  'cat'",
  ]];
  const real = machine.write("dotfiles/agents.toml", crlf(top, ...a, ...b), 0o640);
  Deno.mkdirSync(machine.path(".config/hail"), { recursive: true });
  Deno.symlinkSync(real, machine.configPath);
  await machine.ok(["add", "c", "--preset", "pi"]);
  await machine.ok(["remove", "a"]);
  assert.equal(machine.read(real), crlf(top, ...b, "", "[agents.c]", 'preset = "pi"'));
  assert.deepEqual([Deno.lstatSync(machine.configPath).isSymlink, Deno.statSync(real).mode! & 0o777], [
    true,
    0o640,
  ]);
});

Deno.test("doctor and an ask give the same reason why a local program cannot start", async () => {
  await using machine = new InProcessMachine();
  machine.script(".local/bin/goose", "echo OK");
  machine.write("tools/needs-node", "#!/usr/bin/env -S fakenode --flag\n", 0o755);
  machine.write("tools/old-python", "#!/gone/python3\n", 0o755);
  machine.write("tools/windows", "#!/bin/sh\r\necho OK\r\n", 0o755);
  machine.write("plain", "#!/bin/sh\n");
  const cases: Record<string, [object, RegExp]> = {
    goose: [
      { preset: "goose" },
      /program goose is not on the PATH on this machine[^]*path = \["~\/.local\/bin"\]/,
    ],
    node: [{ command: "LEVEL=1 needs-node --stdin" }, /interpreter fakenode/],
    python: [{ preset: "pi", bin: "old-python" }, /interpreter \/gone\/python3.* does not exist/],
    windows: [{ preset: "pi", bin: "windows" }, /Windows line ends/],
    plain: [{ preset: "pi", bin: "~/plain" }, /chmod \+x/],
  };
  machine.configure({
    agents: Object.fromEntries(Object.entries(cases).map(([name, [agent]]) => [name, agent])),
  });
  const checkups = jsonLines((await machine.hail(["doctor", "--json"])).stdout).filter(({ note }) => !note);
  assert.equal(checkups.length, 5);
  for (const { name, ok, detail } of checkups) {
    assert.equal(ok, false);
    assert.match(detail, cases[name][1]);
    await machine.fails(6, [name, "x"], cases[name][1]);
  }
  machine.configure({
    agents: { goose: { preset: "goose", path: ["~/.local/bin"] }, shell: { command: "(cd / && cat)" } },
  });
  assert.match(await machine.ok(["doctor"]), /^ok +goose .*\nok +shell /);
});

Deno.test("add --cwd writes a folder of this machine in full, and another machine's as it is given", async () => {
  await using machine = new InProcessMachine();
  machine.write("shop/src/file", "");
  const inShop = { cwd: machine.path("shop") };
  await machine.ok(["add", "here", "--command", "cat >/dev/null; pwd", "--cwd", "src"], inShop);
  assert.equal(await machine.ok(["here", "x"]), machine.path("shop/src"));
  await machine.ok(["add", "here", "--cwd", "."], inShop);
  assert.equal(await machine.ok(["here", "x"]), machine.path("shop"));
  assert.match((await machine.hail(["add", "here", "--cwd", "~/absent"])).stderr, /no folder .*absent yet/);

  await machine.ok(["add", "far", "--preset", "claude", "--host", "box", "--cwd", "~/code"]);
  await machine.ok(["add", "far", "--cwd", "code/shop"], inShop);
  const file = Deno.readTextFileSync(machine.env.HAIL_CONFIG ?? machine.path(".config/hail/agents.toml"));
  assert.deepEqual(file.match(/^cwd = .*/gm), ['cwd = "~/absent"', 'cwd = "code/shop"']);
});
