import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { awaitedApproval } from "../../support/delegating.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { FAKE_CODEX } from "../../support/fake_codex.ts";
import { CLAUDE, KEEPER, settingsOf, twoAgents } from "../../support/follow_ups.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { agePayloads } from "../../support/journal_rows.ts";
import { largeDiff } from "../../support/large_diff.ts";

Deno.test("an agent that joins a thread gets its folder and its read-only mode, and nothing wider", async () => {
  await using machine = new InProcessMachine();
  const inShop = twoAgents(machine);
  await machine.ok(["a", "x", "--thread=read", "--mode=advice", "-m", "opus"], inShop);
  await machine.ok(["a", "x", "--thread=write", "--permissions=full"], inShop);
  const joins = (thread: string) => settingsOf(machine, ["b", "x", "--thread", thread]);
  const own = { ...inShop, model: undefined, needs_approval: undefined };
  assert.deepEqual(await joins("read"), { ...own, mode: "advice", timeout: 1800, permissions: "dontAsk" });
  assert.deepEqual(await joins("write"), { ...own, mode: "action", timeout: 14_400, permissions: undefined });
});

Deno.test("an agent's ask inherits nothing that widens it, and an execute's follow-up waits for its own approval", async () => {
  await using machine = new InProcessMachine();
  const inShop = twoAgents(machine, {
    policy: { act: { b: ["a"] } },
    profiles: { trusted: { require_approval_for: [] } },
  });
  await machine.ok(["a", "x", "--thread=t1", "--permissions=full"], inShop);
  const asB = { env: { HAIL_SELF: "b" } };
  const acting = await settingsOf(machine, ["a", "x", "--thread=t1", "--mode=action"], asB);
  assert.deepEqual([acting.cwd, acting.permissions], [undefined, undefined]);
  await machine.ok(["a", "x", "--thread=t1", "--mode=action"], asB);
  assert.equal((await settingsOf(machine, ["a", "x", "--thread=t1"], asB)).mode, "advice");
  const inOwnClaude = await settingsOf(machine, ["a", "x", "--thread=t1"], { env: { CLAUDECODE: "1" } });
  assert.equal(inOwnClaude.permissions, undefined);

  for (const way of ["--yolo", "--profile=trusted"]) {
    await machine.ok(["a", "x", "--thread=t2", "--mode=execute", way]);
    const { mode, needs_approval } = await settingsOf(machine, ["a", "x", "--thread=t2"]);
    assert.deepEqual([mode, needs_approval], ["execute", true]);
  }
});

Deno.test("a follow-up's approval shows all of the history that the agent would get", async () => {
  await using machine = new InProcessMachine();
  twoAgents(machine);
  const diff = largeDiff(50_000);
  await machine.ok(["a", "Review", "--thread=t1", "--context", machine.write("diff", diff)]);
  await machine.ok(["a", "Fix", "--thread=t1", "--mode=request-approval"]);
  const shown = await machine.ok(["approvals", await awaitedApproval(machine)]);
  assert.ok(shown.replaceAll("\n> ", "\n").includes(diff));
  assert.match(shown, /> \[a\] Reply 1[^]*Request:\n> Fix/);
});

Deno.test("--continue means the last thread with that agent in this project", async () => {
  await using machine = new InProcessMachine();
  const inShop = twoAgents(machine);
  const threadOf = async (args: string[], options?) => (await machine.json(args, options))[0].thread;
  const shop = await threadOf(["a", "x"], inShop);
  await machine.fails(
    5,
    ["a", "-c", "x"],
    new RegExp(`no thread with a to continue in [^]*--thread ${shop}`),
  );
  const home = await threadOf(["a", "x"]);
  await threadOf(["b", "x"], inShop);
  assert.equal(await threadOf(["a", "-c", "x"], { cwd: machine.path("shop/src") }), shop);
  assert.equal(await threadOf(["a", "-c", "x"]), home);
  const sent = await threadOf(["a", "x", "--cwd=shop/src"]);
  assert.deepEqual([await threadOf(["a", "-c", "x"], inShop), await threadOf(["a", "-c", "x"])], [
    sent,
    sent,
  ]);
});

Deno.test("the start of a generated id continues its thread, and a mistyped one starts none", async () => {
  await using machine = new InProcessMachine();
  twoAgents(machine);
  const [{ thread }] = await machine.json(["plain", "x"]);
  for (const given of [thread.slice(0, 6), thread.slice(2)]) {
    assert.equal((await machine.json(["plain", "x", "--thread", given]))[0].thread, thread);
  }
  for (const given of [`${thread}0`, `t-${thread[2] === "0" ? 1 : 0}${thread.slice(3)}`, "t-3f9aO1c2"]) {
    await machine.fails(5, ["plain", "x", "--thread", given], /there is no thread/);
    await machine.fails(5, ["council", "--agents=a,b", "x", "--thread", given], /there is no thread/);
  }
  await machine.ok(["plain", "x", "--thread=release-4"]);
  for (const name of ["release", "t-shirts"]) {
    assert.equal((await machine.json(["plain", "x", "--thread", name]))[0].thread, name);
  }
  // A thread of another machine's journal.
  await machine.ok(["plain", "x", "--thread=t-00000000"], { env: { HAIL_SELF: "far" } });
});

Deno.test("a new session gets the thread's context exactly, and the exchanges that the person saw", async () => {
  await using machine = new InProcessMachine();
  const findings = Array.from({ length: 1500 }, (_, i) => `Finding ${i}: ${"é".repeat(60)}`);
  machine.write("findings", findings.join("\n"));
  machine.agents({ a: 'cat >/dev/null; cat "$HOME/findings"', plain: KEEPER });
  const diff = largeDiff();
  const ways = { context: ["Review", "--context=-"], message: [] };
  for (const [thread, args] of Object.entries(ways)) {
    await machine.ok(["a", ...args, "--thread", thread], { stdin: diff });
    const { stderr } = await machine.hail(["plain", "Check those findings", "--thread", thread]);
    const prompt = machine.read("prompt");
    assert.equal(prompt.split(diff).length, 2, thread);
    assert.ok(prompt.includes(`[a] ${findings.join("\n> ")}\n`));
    assert.doesNotMatch(stderr, /warning/);
  }
  const modes = globSync(".hail/payloads/**", { cwd: machine.home }).map((path) =>
    Deno.statSync(machine.path(path)).mode & 0o77
  );
  assert.deepEqual(modes, [0, 0, 0, 0, 0]);

  await machine.ok(["a", "Again", "--thread=context"]);
  const { stderr } = await machine.hail(["plain", "And now?", "--thread=context"]);
  assert.match(stderr, /plain is told of this thread without all or part of the 1 oldest exchange/);
  assert.match(machine.read("prompt"), /Left out of this thread's history/);
  assert.ok(machine.read("prompt").includes(diff));
});

Deno.test("kept context expires a week after the thread's last call, or with a prune, and hail says so", async () => {
  await using machine = new InProcessMachine();
  machine.fake(KEEPER);
  const age = (thread: string, days: number) => agePayloads(machine, thread, days * 86_400);
  for (const thread of ["old", "used"]) {
    await machine.ok([
      "fake",
      "x",
      "--thread",
      thread,
      "--context",
      machine.write("notes.md", "Mind the gap"),
    ]);
  }
  age("used", 6.9);
  await machine.ok(["fake", "x", "--thread=used"]);
  assert.match(machine.read("prompt"), /Mind the gap/);
  age("old", 7.1);
  await machine.ok(["prune", "--days=2"]);
  assert.deepEqual([machine.has(".hail/payloads/context-old"), machine.has(".hail/payloads/context-used")], [
    false,
    true,
  ]);
  assert.match(
    (await machine.hail(["fake", "x", "--thread=old"])).stderr,
    /without the context \S*notes.md \(expired\)/,
  );
  age("used", 7.1);
  await machine.ok(["fake", "x"]);
  assert.ok(!machine.has(".hail/payloads/context-used"));
});

Deno.test("history fits an agent's way in, and an agent's own ask gets only that pair's exchanges", async () => {
  await using machine = new InProcessMachine();
  machine.agents({
    a: [fakeClaude(), CLAUDE],
    hermes: [`printf %s "$*" >"$HOME/prompt"; echo OK`, { preset: "hermes" }],
  });
  await machine.ok(["a", "Review", "--thread=t1", "--mode=advice", "--context=-"], { stdin: largeDiff() });
  const { code, stderr } = await machine.hail(["hermes", "Check", "--thread=t1"]);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /without the context stdin \(50\d+ bytes, too large\)/);
  assert.match(machine.read("prompt"), /\[a\] Reply 1/);

  const asBot = { env: { HAIL_SELF: "bot" } };
  await machine.ok(["a", "One", "--thread=t1"], asBot);
  assert.doesNotMatch(machine.read("prompt"), /Review|diff --git/);
  await machine.ok(["a", "Two", "--thread=t1", "-m", "other"], asBot);
  assert.deepEqual(historySent(machine), ["[bot] One", "[a] Reply 2"]);
  assert.equal(new Set(machine.lines("sessions")).size, 3);
});

Deno.test("a council's synthesiser gets every answer whole, and the context once", async () => {
  await using machine = new InProcessMachine();
  const points = (name: string) =>
    Array.from({ length: 20 }, (_, i) => `${name} ${i}: ${"word ".repeat(500)}end`);
  const member = (name: string) => `cat >/dev/null; cat '${machine.write(name, points(name).join("\n"))}'`;
  machine.agents({ a: member("a"), b: member("b"), c: [fakeClaude(), CLAUDE] });
  const diff = largeDiff();
  for (const [members, copies] of [["a,b", 1], ["a,b,c", 0]] as const) {
    await machine.ok(["council", "--agents", members, "--synth=c", "Safe?", "--context=-"], { stdin: diff });
    const prompt = machine.read("prompt");
    for (const point of [...points("a"), ...points("b")]) assert.equal(prompt.split(point).length, 2);
    // A member's own session has it already.
    assert.equal(prompt.split(diff).length - 1, copies);
  }
});

Deno.test("all of a thread's diffs reach a new session, as far as its program takes them", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ plain: KEEPER, codex: [FAKE_CODEX, { preset: "codex" }] });
  const diffs = [largeDiff(900_000, "old"), largeDiff(300_000, "new")];
  for (const stdin of diffs) await machine.ok(["plain", "Review", "--thread=t1"], { stdin });
  const holds = (prompt = machine.read("prompt")) => diffs.map((diff) => prompt.includes(diff));
  await machine.ok(["plain", "Fix both", "--thread=t1"]);
  assert.deepEqual(holds(), [true, true]);
  assert.match(
    (await machine.hail(["codex", "Check", "--thread=t1"])).stderr,
    /without the context stdin \(90\d+ bytes/,
  );
  assert.deepEqual(holds(JSON.parse(machine.read("prompt")).params.input[0].text), [false, true]);
  await machine.fails(2, ["codex", "x"], /codex itself takes 1048576/, { stdin: diffs.join("") });
});
