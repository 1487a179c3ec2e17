import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { awaitedApproval, connectClient } from "../../support/delegating.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { agePayloads } from "../../support/journal_rows.ts";
import { largeDiff } from "../../support/large_diff.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

const CLAUDE = { preset: "claude" };
const KEEPER = 'cat >"$HOME/prompt"; echo Seen';

/** Where and how a call would run. */
async function settingsOf(machine: Machine, args: string[], options = {}) {
  const [{ mode, cwd, timeout, command, needs_approval }] = await machine.json(
    [...args, "--dry-run"],
    options,
  );
  const after = (flag: string) => command.includes(flag) ? command[command.indexOf(flag) + 1] : undefined;
  return {
    mode,
    cwd,
    timeout,
    model: after("--model"),
    permissions: after("--permission-mode"),
    needs_approval,
  };
}

function twoAgents(machine: Machine, tables = {}) {
  machine.agents({ a: [fakeClaude(), CLAUDE], b: [fakeClaude(), CLAUDE], plain: KEEPER }, tables);
  machine.write("shop/.git/HEAD", "");
  machine.write("shop/src/file", "");
  return { cwd: machine.path("shop") };
}

Deno.test("a follow-up keeps the folder, mode, model, time limit and permissions, unless a flag says otherwise", async () => {
  await using machine = new Machine();
  const inShop = twoAgents(machine);
  await machine.ok(["a", "x", "--thread=t1", "--mode=plan", "-m", "opus", "--timeout=1h"], inShop);
  const kept = { ...inShop, timeout: 3600, model: "opus", needs_approval: undefined };
  const followUp = (...flags: string[]) => settingsOf(machine, ["a", "x", "--thread=t1", ...flags]);
  assert.deepEqual(await followUp(), { ...kept, mode: "plan", permissions: "dontAsk" });
  assert.deepEqual(await followUp("--mode=action", "--cwd=/", "-m", "haiku", "--timeout=5"), {
    mode: "action",
    cwd: "/",
    model: "haiku",
    timeout: 5,
    permissions: undefined,
    needs_approval: undefined,
  });
  for (const command of ["ask", "send"]) {
    const { stdout, stderr } = await machine.hail([command, "a", "x", "--thread=t1"]);
    assert.match(stderr, /a runs in \S+\/shop, in plan mode, with the model opus, for up to 1h/);
    if (command === "send") await machine.ok(["wait", stdout.split(" ")[0]]);
  }
  assert.equal(new Set(machine.lines("sessions")).size, 1);

  await machine.ok(["a", "x", "--thread=t1", "--permissions=edit"]);
  assert.deepEqual(await followUp(), { ...kept, mode: "action", permissions: "acceptEdits" });
  assert.equal((await followUp("--permissions=inherit")).permissions, undefined);
  Deno.removeSync(inShop.cwd, { recursive: true });
  await machine.fails(2, ["a", "x", "--thread=t1"], /no folder \S+shop to run in. The thread ran there/);
});

Deno.test("an agent that joins a thread gets its folder and its read-only mode, and nothing wider", async () => {
  await using machine = new Machine();
  const inShop = twoAgents(machine);
  await machine.ok(["a", "x", "--thread=read", "--mode=advice", "-m", "opus"], inShop);
  await machine.ok(["a", "x", "--thread=write", "--permissions=full"], inShop);
  const joins = (thread: string) => settingsOf(machine, ["b", "x", "--thread", thread]);
  const own = { ...inShop, model: undefined, needs_approval: undefined };
  assert.deepEqual(await joins("read"), { ...own, mode: "advice", timeout: 1800, permissions: "dontAsk" });
  assert.deepEqual(await joins("write"), { ...own, mode: "action", timeout: 14_400, permissions: undefined });
});

Deno.test("an agent's ask inherits nothing that widens it, and an execute's follow-up waits for its own approval", async () => {
  await using machine = new Machine();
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
  await using machine = new Machine();
  twoAgents(machine);
  const diff = largeDiff(50_000);
  await machine.ok(["a", "Review", "--thread=t1", "--context", machine.write("diff", diff)]);
  await machine.ok(["a", "Fix", "--thread=t1", "--mode=request-approval"]);
  const shown = await machine.ok(["approvals", await awaitedApproval(machine)]);
  assert.ok(shown.replaceAll("\n> ", "\n").includes(diff));
  assert.match(shown, /> \[a\] Reply 1[^]*Request:\n> Fix/);
});

Deno.test("--continue means the last thread with that agent in this project", async () => {
  await using machine = new Machine();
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
  await using machine = new Machine();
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
  await using machine = new Machine();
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
  await using machine = new Machine();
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
  await using machine = new Machine();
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

Deno.test("history holds only what happened, each reply after its ask", async () => {
  await using machine = new Machine();
  const body = `prompt=$(cat); word=\${prompt##*[!A-Za-z]}; printf %s "$prompt" >"$HOME/$word"
case $word in Slow) ${gate()} ;; Doomed | Late) echo Half; sleep 300 ;; esac; echo "$word done"`;
  machine.agents({ a: body, gone: ["", { command: "no-such-program" }] }, { tasks: { max_running: 1 } });
  const send = async (word: string) => (await machine.json(["send", "a", word, "--thread=t1"]))[0].id;
  const doomed = await send("Doomed");
  const [slow, withdrawn, queued] = [await send("Slow"), await send("Withdrawn"), await send("Queued")];
  await machine.ok(["cancel", withdrawn]);
  await until("the first runs", () => machine.has("Doomed"));
  await machine.ok(["cancel", doomed]);
  await until("the slow one runs", () => machine.has("Slow"));
  await machine.fails(6, ["gone", "Unheard", "--thread=t1"], /could not start/);
  await machine.ok(["a", "Quick", "--thread=t1"]);
  machine.write("go", "");
  await Promise.all([slow, queued].map((id) => machine.ok(["wait", id])));
  const history = (word: string) => machine.read(word).split("\n").filter((line) => /^\[(?!hail)/.test(line));
  assert.deepEqual([history("Slow"), history("Quick")], [[], []]);
  assert.deepEqual(history("Queued"), ["[user] Quick", "[a] Quick done", "[user] Slow", "[a] Slow done"]);

  await machine.fails(75, ["a", "Late", "--thread=t2", "--timeout=1"], /timed out/);
  await machine.ok(["a", "Onward", "--thread=t2", "--timeout=1m"]);
  assert.match(machine.read("Onward"), /\[user\] Late\n\[a, unfinished\] a timed out[^]*> Half/);
});

Deno.test("a session is kept once it is named, though its first call is killed or cancelled", async () => {
  for (const signal of ["SIGKILL", "SIGINT"] as const) {
    await using machine = new Machine();
    machine.fake(
      fakeClaude({ before: `case $prompt in *Slow) echo >"$HOME/$id.turns"; sleep 300 ;; esac` }),
      CLAUDE,
    );
    const slow = machine.start(["fake", "Slow"]);
    await until(
      "it is named",
      () => machine.has("sessions") && machine.query("SELECT 1 FROM conversations").length,
    );
    slow.kill(signal);
    await slow.done;
    await machine.ok(["fake", "-c", "Next"]);
    assert.deepEqual([new Set(machine.lines("sessions")).size, historySent(machine)], [1, []]);
    assert.equal(/The last request .* was cancelled/.test(machine.read("prompt")), signal === "SIGINT");
  }
});

Deno.test("a council's synthesiser gets every answer whole, and the context once", async () => {
  await using machine = new Machine();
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

Deno.test("the person's own session keeps its thread and mode while a task to that agent runs", async () => {
  await using machine = new Machine();
  const busy = fakeClaude({ before: `case $prompt in *Private) ${gate()} ;; esac` });
  machine.agents({ a: [busy, CLAUDE], plain: KEEPER }, { policy: { act: { a: ["plain"] } } });
  await machine.ok(["plain", "Secret plans", "--thread=task"]);
  await machine.ok(["send", "a", "Private", "--thread=task", "--mode=advice"]);
  await until("the task runs", () => machine.has("sessions"));
  const { call } = await connectClient(machine, undefined, { HAIL_SELF: "a" });
  const { thread, hop } = await call("hail_ask", { agent: "plain", message: "Mine", mode: "action" });
  assert.deepEqual([thread === "task", hop], [false, 1]);
  assert.match(machine.read("prompt"), /mode: action/);
  assert.doesNotMatch(machine.read("prompt"), /Secret|Private/);
});

Deno.test("the person's own session of a gateway agent keeps its mode, and the turn that hail started cannot widen", async () => {
  await using machine = new Machine();
  const consult = `env -i HOME="$HOME" PATH="$PATH" HAIL_SELF=a ${HAIL} plain x --mode=action </dev/null`;
  machine.agents({
    a: [`[ "$HAIL_THREAD" = old ] || { ${consult} >child.part; mv child.part child; ${gate()}; }; echo OK`, {
      preset: "hermes",
    }],
    plain: "echo $HAIL_MODE",
  }, { policy: { act: { a: ["plain"] } } });
  await machine.ok(["a", "x", "--thread=old"]);
  await machine.ok(["send", "a", "x", "--thread=task", "--mode=advice"]);
  await until("the task runs", () => machine.has("child"));
  assert.equal(machine.read("child"), "advice\n");
  const ask = async (env: object, ...flags: string[]) => {
    const [{ reply, thread }] = await machine.json(["plain", "x", "--mode=action", ...flags], {
      env: { HAIL_SELF: "a", ...env },
    });
    return [reply, thread === "task"];
  };
  assert.deepEqual(await ask({}), ["action", false]);
  assert.deepEqual(await ask({ HAIL_THREAD: "old", HAIL_HOP: "1", HAIL_MODE: "action" }), ["action", false]);
  assert.deepEqual(await ask({ HAIL_THREAD: "task", HAIL_HOP: "1" }), ["advice", true]);
  assert.deepEqual(await ask({ HAIL_THREAD: "old", HAIL_HOP: "1", HAIL_MODE: "advice" }), ["advice", false]);
  assert.deepEqual(await ask({}, "--thread=task"), ["advice", true]);
  assert.deepEqual(await ask({}, "--hop=1"), ["advice", false]);
});

for (const [passesOn, mode] of [["", "action"], ['--thread="$(cat "$job.taken")"', "advice"]]) {
  Deno.test(`a ring through gateways ends, ${passesOn ? "and stays advice where it names its thread" : "though no call in it has a thread"}`, async () => {
    await using machine = new Machine();
    // Each gateway is a server that was there before the call, and so has none of its variables.
    const gateway = (name: string, peer: string) => {
      const serve =
        `while :; do for job in ${name}.*.job; do [ -e "$job" ] || continue; mv "$job" "$job.taken"
      { ${HAIL} ${peer} x --mode action ${passesOn} </dev/null >>said 2>&1; touch "$job.done"; } & done; sleep 0.05; done`;
      const server = machine.spawn("sh", ["-c", serve], {
        env: { HAIL_SELF: name },
      });
      machine.defer(() => Deno.kill(-server.pid, "SIGKILL"));
      return [`echo $HAIL_THREAD >$$; mv $$ ${name}.$$.job; ${gate(`${name}.$$.job.done`)}; echo OK`, {
        preset: "hermes",
      }];
    };
    machine.agents({ a: gateway("a", "b"), b: gateway("b", "a") }, {
      policy: { act: { a: ["b"], b: ["a"] } },
    });
    await machine.ok(["a", "x", "--mode=advice"]);
    const asks = (await machine.json(["log"])).filter(({ kind }) => kind === "ask" || kind === "refused");
    assert.deepEqual(asks.map(({ kind, hop }) => `${kind} ${hop}`), ["ask 1", "ask 2", "ask 3", "refused 4"]);
    assert.deepEqual(asks.slice(0, 3).map(({ mode }) => mode), ["advice", mode, mode]);
  });
}

Deno.test("a follow-up says when it is not the conversation that the person may have in mind", async () => {
  await using machine = new Machine();
  const slow = fakeClaude({ before: `case $prompt in *Slow) sleep 300 ;; esac` });
  machine.agents({ a: [slow, CLAUDE], b: KEEPER });
  const said = async (...args: string[]) => (await machine.hail(args)).stderr;
  await machine.ok(["b", "Old"]);
  const [{ id, thread }] = await machine.json(["send", "a", "Slow"]);
  assert.match(
    await said("b", "-c", "x", "--dry-run"),
    new RegExp(`latest thread here is with a.*--thread ${thread}`),
  );
  assert.match(
    await said("b", "x", "--thread", thread, "--dry-run"),
    new RegExp(`not told .* a has not finished.*${id}`),
  );
  await machine.ok(["cancel", id]);
  assert.match(await said("b", "x", "--thread", thread), /not told of your last request .* was cancelled/);
  await machine.ok(["a", "x", "--thread=t1"]);
  assert.doesNotMatch(await said("a", "x", "--thread=t1"), /new session/);
  assert.match(await said("a", "x", "--thread=t1", "-m", "other"), /starts a new session/);
  await machine.fails(2, ["a", "-c", "effort=high", "x y"], /Did you mean --extra-args "-c effort=high"/);
  await machine.fails(2, ["a", "-c", thread, "x y"], /Did you mean --thread t-/);
});

Deno.test("all of a thread's diffs reach a new session, as far as its program takes them", async () => {
  await using machine = new Machine();
  machine.agents({ plain: KEEPER, codex: [KEEPER, { preset: "codex" }] });
  const diffs = [largeDiff(900_000, "old"), largeDiff(300_000, "new")];
  for (const stdin of diffs) await machine.ok(["plain", "Review", "--thread=t1"], { stdin });
  const holds = () => diffs.map((diff) => machine.read("prompt").includes(diff));
  await machine.ok(["plain", "Fix both", "--thread=t1"]);
  assert.deepEqual(holds(), [true, true]);
  assert.match(
    (await machine.hail(["codex", "Check", "--thread=t1"])).stderr,
    /without the context stdin \(90\d+ bytes/,
  );
  assert.deepEqual(holds(), [false, true]);
  await machine.fails(2, ["codex", "x"], /codex itself takes 1048576/, { stdin: diffs.join("") });
});
