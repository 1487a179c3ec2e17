import assert from "node:assert/strict";
import { connectClient } from "../../support/delegating.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { CLAUDE, KEEPER, settingsOf, twoAgents } from "../../support/follow_ups.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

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

Deno.test("history holds only what happened, each reply after its ask", async () => {
  await using machine = new Machine();
  const body = `prompt=$(cat); word=\${prompt##*[!A-Za-z]}; printf %s "$prompt" >"$HOME/$word"
case $word in Slow) ${gate()} ;; Doomed | Late) echo Half; sleep 300 ;; esac; echo "$word done"`;
  machine.agents({ a: body, b: body, gone: ["", { command: "no-such-program" }] }, {
    tasks: { max_running: 1 },
  });
  const send = async (word: string) => (await machine.json(["send", "a", word, "--thread=t1"]))[0].id;
  const doomed = await send("Doomed");
  const [slow, withdrawn, queued] = [await send("Slow"), await send("Withdrawn"), await send("Queued")];
  await machine.ok(["cancel", withdrawn]);
  await until("the first runs", () => machine.has("Doomed"));
  await machine.ok(["cancel", doomed]);
  await until("the slow one runs", () => machine.has("Slow"));
  await machine.fails(6, ["gone", "Unheard", "--thread=t1"], /could not start/);
  await machine.ok(["b", "Quick", "--thread=t1"]);
  machine.write("go", "");
  await Promise.all([slow, queued].map((id) => machine.ok(["wait", id])));
  const history = (word: string) => machine.read(word).split("\n").filter((line) => /^\[(?!hail)/.test(line));
  assert.deepEqual([history("Slow"), history("Quick")], [[], []]);
  assert.deepEqual(history("Queued"), [
    "[user to b] Quick",
    "[b] Quick done",
    "[user] Slow",
    "[a] Slow done",
  ]);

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
