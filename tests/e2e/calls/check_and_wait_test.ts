import assert from "node:assert/strict";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { send } from "../../support/tasks.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

Deno.test("a task's check shows while it runs, ends with a cancel, and is no pass if hail is killed", async () => {
  await using machine = new Machine();
  machine.fake("cat >/dev/null; echo Done");
  const checking = async (name: string) => {
    const { id } = await send(machine, "fake", "x", `--check=echo $$ >${name}.pid; ${gate()}`);
    return { id, pid: await machine.pid(name) };
  };
  const cancelled = await checking("a");
  assert.match(await machine.ok(["status", cancelled.id]), /now: Check echo/);
  await machine.ok(["cancel", cancelled.id]);
  const killed = await checking("b");
  signal(machine.ownerOf(killed.id), "SIGKILL");
  await untilGone(cancelled.pid, killed.pid);
  const failed = await send(machine, "fake", "x", "--check=echo 1 failed; exit 1");

  const { code, stdout } = await machine.hail(["wait", cancelled.id, killed.id, failed.id, "--json"]);
  assert.equal(code, 4);
  assert.deepEqual(jsonLines(stdout).map(({ outcome, result, check }) => [outcome, result, check?.passed]), [
    ["cancelled", "Done", undefined],
    ["interrupted", "Done", undefined],
    ["check_failed", "Done", false],
  ]);
  const mcp = startMcp(machine, {}, ["--tools=all"]);
  assert.match((await mcp.call("hail_wait", { task: failed.id })).text, /check failed[^]*Done[^]*1 failed/);
  const prepared = await mcp.call("hail_prepare", { agent: "fake", message: "x", check: "make test" });
  assert.match(prepared.text, /Then runs, as its check: make test/);
});

Deno.test("wait takes several tasks, prints each under its heading, and exits 0 only if all succeeded", async () => {
  await using machine = new Machine();
  machine.agents({ good: "echo '== k-1 · fake'", bad: "echo Oops; exit 1", slow: `${gate()}; echo Late` });
  const [good, bad, slow] = await Promise.all(
    ["good", "bad", "slow"].map((name) => send(machine, name, "x")),
  );
  await machine.fails(5, ["wait", slow.id, "k-none"], /no task "k-none"/);
  const both = await machine.hail(["wait", good.id, bad.id]);
  assert.deepEqual(
    [both.code, both.stdout],
    [4, `== ${good.id} · good\n> == k-1 · fake\n\n== ${bad.id} · bad · failed\nOops\n`],
  );
  const early = await machine.hail(["wait", slow.id, bad.id, "--timeout=0.1"]);
  assert.deepEqual([early.code, early.stdout], [75, `== ${bad.id} · bad · failed\nOops\n`]);
  assert.match(early.stderr, new RegExp(`hail wait ${slow.id}\n`));

  const waiting = machine.start(["wait", good.id, slow.id]);
  await until("the first reply is printed", () => waiting.soFar.stdout.includes("k-1"));
  machine.write("go", "");
  assert.deepEqual([(await waiting.done).code, waiting.soFar.stdout.endsWith("· slow\nLate\n")], [0, true]);
});
