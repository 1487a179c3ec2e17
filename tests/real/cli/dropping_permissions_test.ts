import assert from "node:assert/strict";
import { COMMANDS } from "../../../src/cli/index.ts";
import { HAIL, Machine, ROOT } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

const AS_BUILT = ["--no-prompt", "--permission-set=hail"];

/** Runs Deno with `args`, and returns what its process was still allowed to do as it ended. */
async function allowedAfter(machine: Machine, args: string[]) {
  const flags = ["--quiet", "--config", `${ROOT}/deno.json`, "--cached-only"];
  // Unlike --preload, a variable also reaches a task's worker.
  const probe = machine.write(
    "try_permissions.js",
    Deno.readFileSync(`${ROOT}/tests/support/try_permissions.js`),
  );
  const env = { DENO_DIR: Deno.env.get("DENO_DIR")!, NODE_OPTIONS: `--require ${probe}` };
  machine.write("allowed", "nothing was tried");
  const result = await machine.spawn(Deno.execPath(), ["run", ...flags, ...args], { env }).done;
  assert.equal(result.code, 0, result.stderr);
  return machine.read("allowed");
}

function kept(machine: Machine, args: string[], grant = AS_BUILT) {
  return allowedAfter(machine, [...grant, `${ROOT}/mod.ts`, ...args]);
}

Deno.test("every command is once in the table of permissions, and nothing else is", async () => {
  await using machine = new Machine();
  const names = ["help", "version"];
  for (const [name, { load }] of COMMANDS) {
    if (name !== "human") names.push(name);
    names.push(...Object.keys((await load()).verbs ?? {}).map((verb) => `${name} ${verb}`));
  }
  const rows = await machine.json(["doctor", "--permissions"]);
  assert.deepEqual(rows.map(({ command }) => command).sort(), names.sort());
  const { run, net } = rows.find(({ command }) => command === "log");
  assert.deepEqual([run, net], ["no", "no"]);
});

Deno.test("doctor prints the table of permissions whatever the config, and checks no agent", async () => {
  await using machine = new Machine();
  machine.configure("not TOML");
  const table = await machine.ok(["doctor", "--permissions"]);
  assert.match(table, /^no +no +help, version,/m);
  await machine.fails(2, ["doctor", "--permissions", "--probe"], /checks no agent/);
});

for (const grant of [AS_BUILT, ["-A"]]) {
  Deno.test(`what a command has dropped is refused, with ${grant.at(-1)}`, async () => {
    await using machine = new Machine();
    machine.fake("echo Hello");
    const expected = {
      "fake hi": "run",
      "log": "",
      "--help": "",
      "daemon --help": "",
      "--version": "",
      "_complete": "",
      "mission inbox": "",
      "human pending": "",
      "human here": "run",
      "jobs": "run",
      "daemon stop": "run net",
    };
    for (const [line, allowed] of Object.entries(expected)) {
      assert.equal(await kept(machine, line.split(" "), grant), allowed, line);
    }
  });
}

Deno.test("a call keeps net only if one of its routes may need the daemon", async () => {
  await using machine = new Machine();
  machine.agents({ one: "echo 1", two: "echo 2" });
  assert.equal(await kept(machine, ["council", "--agents", "one,two", "hi"]), "run");
  assert.equal(await kept(machine, ["council", "--agents", "one,live:none", "hi"]), "run net");

  machine.agents({
    one: ["echo 1", { skills: ["sums"], cost: "low" }],
    careful: ["exit 1", { preset: "claude", permissions: "ask", skills: ["sums"], cost: "high" }],
  });
  assert.equal(await kept(machine, ["one", "hi"]), "run");
  assert.equal(await kept(machine, ["ask", "--skill", "sums", "hi"]), "run net");
  assert.equal(await kept(machine, ["ask", "--skill", "sums", "--mode", "advice", "hi"]), "run");
});

Deno.test("a task's worker drops net too", async () => {
  await using machine = new Machine();
  machine.fake("echo Hello");
  await kept(machine, ["send", "fake", "hi"]);
  const allowed = await until(
    "the worker ends",
    () => machine.has("allowed-to-worker") && machine.read("allowed-to-worker"),
  );
  assert.equal(allowed, "run");
  assert.deepEqual(machine.kinds(), ["ask", "reply"]);
});

Deno.test("an agent that hides a reader's name is still run", async () => {
  await using machine = new Machine();
  machine.agents({ audit: "echo All is well." });
  assert.equal(await machine.ok(["audit", "the books"]), "All is well.");
});

Deno.test("a child is not confined: the agent of an ask that has dropped net starts a hail that listens", async () => {
  await using machine = new Machine();
  machine.fake(`"${HAIL}" daemon start && "${HAIL}" daemon stop`, {}, { policy: { cli_access: "all" } });
  assert.match(await machine.ok(["fake", "go"]), /^running as process \d+\nstopped$/);
});

Deno.test("the imported library drops nothing", async () => {
  await using machine = new Machine();
  machine.fake("echo Hello");
  const program = machine.write(
    "program.js",
    `import { ask } from "${ROOT}/mod.ts"; await ask("fake", "hi");`,
  );
  assert.equal(await allowedAfter(machine, ["-A", program]), "run net ffi");
});
