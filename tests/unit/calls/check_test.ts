import assert from "node:assert/strict";
import { awaitedApproval } from "../../support/delegating.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { CLAUDE } from "../../support/follow_ups.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { jsonLines } from "../../support/machine.ts";

const DONE = 'cat >/dev/null; echo >>"$HOME/runs"; echo Done';
const TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

Deno.test("a check runs after the agent in its folder, and its failure is the call's, with the end of its output", async () => {
  await using machine = new InProcessMachine();
  machine.fake("cat >/dev/null; echo x >made; echo Done", { cwd: machine.path("tools") });
  const passing = await machine.hail(["fake", "x", "--check", 'test -e made && test "$HAIL_SELF" = fake']);
  assert.deepEqual([passing.code, passing.stdout], [0, "Done\n"]);
  assert.match(passing.stderr, /check passed in .*: test -e made/);

  machine.script("suite", `seq 200000; printf '\\033[31m${TOKEN}\\n' >&2; echo 3 tests failed; exit 2`);
  const failing = await machine.hail(["fake", "x", "--check=suite", "--thread=t1"]);
  assert.deepEqual([failing.code, failing.stdout], [4, "Done\n"]);
  assert.match(
    failing.stderr,
    /the check failed with exit code 2: suite\n…[^]*200000\n\[redacted\]\n3 tests failed/,
  );
  assert.ok(failing.stderr.length < 2500);
  assert.match(await machine.ok(["thread", "t1", "--tree"]), /check failed after/);
  assert.match(await machine.ok(["thread", "t1", "--steps"]), /Check suite/);
  assert.ok(!JSON.stringify(machine.query("SELECT * FROM calls, events")).includes(TOKEN));

  const late = await machine.hail(["fake", "x", "--check=echo begun; sleep 600", "--timeout=1", "--json"]);
  const [{ outcome, reply, check: { passed, timed_out, exit_code, output } }] = jsonLines(late.stdout);
  assert.deepEqual(
    [late.code, outcome, reply, passed, timed_out, exit_code, output],
    [4, "check_failed", "Done", false, true, undefined, "begun"],
  );
});

Deno.test("a check does not run after an agent that failed, and is no pass where it cannot run", async () => {
  await using machine = new InProcessMachine();
  machine.write("gone/file", "");
  machine.agents({ bad: "echo Oops; exit 1", rm: ['rm -r "$PWD"; echo Done', { cwd: "~/gone" }] });
  assert.equal((await machine.hail(["bad", "x", "--check=touch ran"])).code, 4);
  assert.ok(!machine.has("ran"));
  const { code, stderr } = await machine.hail(["rm", "x", "--check=true"]);
  assert.equal(code, 4);
  assert.match(stderr, /the check could not be run to its end: true\nthere is no folder/);
});

Deno.test("a follow-up keeps the check, and the agent is told how it failed", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ a: [fakeClaude(), CLAUDE], other: DONE });
  const check = async (...args: string[]) =>
    jsonLines((await machine.hail([...args, "--thread=t1", "--json"])).stdout)[0].check?.passed;
  assert.equal(await check("a", "x", "--check=test -e fixed || { echo want 2, got 3; false; }"), false);
  machine.write("fixed", "");
  assert.equal(await check("a", "Fix that"), true);
  assert.match(machine.read("prompt"), /After your last answer, the check failed.*\n> want 2, got 3/);
  assert.equal(await check("a", "Why?", "--mode=advice"), undefined);
  assert.equal(await check("a", "Go on", "--mode=action"), true);
  assert.equal(await check("other", "Join in"), true);
  assert.equal(await check("a", "x", "--check=none"), undefined);
  assert.equal(await check("a", "x"), undefined);

  assert.equal(await check("a", "x", `--check=test -n ${TOKEN}`), true);
  assert.ok(!JSON.stringify(machine.query("SELECT * FROM calls, events")).includes(TOKEN));
  await machine.fails(2, ["a", "x", "--thread=t1"], /held a secret.*Give --check again/);
});

Deno.test("a check is refused where it cannot run, and an agent's needs an approval that shows it", async () => {
  await using machine = new InProcessMachine();
  const agents = {
    fake: { command: machine.script("agent", DONE) },
    far: { preset: "claude", host: "box", forced_command: true },
  };
  machine.configure({ agents, policy: { act: { b: ["fake"] } } });
  await machine.fails(2, ["fake", "x", "--check=true", "--mode=advice"], /cannot go with a read-only mode/);
  await machine.fails(2, ["fake", "x", "--check= "], /needs a command/);
  await machine.fails(2, ["far", "x", "--check=true"], /pinned key/);
  await machine.ok(["fake", "x", "--check=echo >>checks", "--thread=t1"]);
  for (const env of [{ HAIL_SELF: "b" }, { CLAUDECODE: "1" }] as Record<string, string>[]) {
    await machine.fails(7, ["fake", "x", "--check=true", "--mode=action"], /only with mode execute/, { env });
    await machine.ok(["fake", "x", "--thread=t1", "--mode=action"], { env });
  }
  assert.deepEqual([machine.lines("runs").length, machine.lines("checks").length], [3, 1]);

  const asB = { env: { HAIL_SELF: "b" } };
  await machine.ok(["fake", "x", "--check=make test\nrm -rf build", "--mode=request-approval"], asB);
  const shown = await machine.ok(["approvals", await awaitedApproval(machine)]);
  assert.match(shown, /Then runs, as its check: make test\\nrm -rf build/);
});
