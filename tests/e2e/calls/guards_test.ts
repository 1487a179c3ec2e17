// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { hops, RING_OF_TWO, WHERE } from "../../support/rings.ts";

const COUNTED = 'echo x >>"$HOME/runs"; echo OK';
const as = (name: string, more = {}) => ({ env: { HAIL_SELF: name, ...more } });

Deno.test("an agent's ask is advice, one hop further, and tells the callee who is asking", async () => {
  await using machine = new Machine();
  machine.agents({ b: WHERE });
  const [answer] = await machine.json(
    ["b", "x", "--from", "ignored"],
    as("a", { HAIL_THREAD: "t-far", HAIL_HOP: "1" }),
  );
  assert.deepEqual([answer.reply, answer.thread], ["b 2 advice", "t-far"]);
  assert.match(
    machine.read("prompt"),
    /^\[hail\] from: a · to: b · thread: t-far · hop 2\/3 · mode: advice\n- An agent is asking/,
  );
});

Deno.test("a claimed name may act only while that agent is really being asked in the thread", async () => {
  await using machine = new Machine();
  machine.agents({ a: `echo $$ >"$HOME/a.pid"; ${gate()}; echo OK`, b: WHERE }, {
    policy: { act: { a: ["b"] } },
  });
  const claim = ["b", "x", "--from", "a", "--mode", "action"];
  const asked = machine.start(["a", "x", "--thread", "t1"]);
  await machine.pid("a");
  await machine.fails(7, claim, /not a verified caller/);
  assert.equal(await machine.ok([...claim, "--thread", "t1"]), "b 2 action");
  machine.write("go", "");
  await asked.done;
  await machine.fails(7, [...claim, "--thread", "t1"], /not a verified caller/);
});

Deno.test("a call from inside an advice call is advice, whatever the grants and the variables", async () => {
  await using machine = new Machine();
  for (
    const prefix of [
      "",
      "env -u HAIL_MODE -u HAIL_THREAD -u HAIL_HOP",
      "env HAIL_MODE=action",
      "env HAIL_HOME=elsewhere",
    ]
  ) {
    machine.agents({ a: `${prefix} ${HAIL} b x --mode action 2>"$HOME/said"`, b: WHERE }, {
      policy: { act: { a: ["b"] } },
    });
    assert.equal(await machine.ok(["a", "x"]), "b 2 action");
    assert.equal(await machine.ok(["a", "x", "--mode", "advice"]), "b 2 advice", prefix);
    assert.match(machine.read("said"), /advice mode too/);
  }
});

Deno.test("a ring ends at max_hops though its agents drop or freeze their variables", async () => {
  const gateways = {
    dropped: (name: string) => `env -u HAIL_THREAD -u HAIL_HOP -u HAIL_MODE HAIL_SELF=${name} ${HAIL}`,
    claimed: (name: string) => `env -u HAIL_SELF -u HAIL_THREAD -u HAIL_HOP ${HAIL} --from ${name}`,
    frozenInThisThread: () => `env HAIL_HOP=1 ${HAIL}`,
    frozenLongAgo: () => `env HAIL_THREAD=old HAIL_HOP=3 ${HAIL}`,
  };
  for (const [kind, hail] of Object.entries(gateways)) {
    await using machine = new Machine();
    machine.agents({ a: "echo OK", b: "echo OK" });
    for (const name of ["a", "b"]) await machine.ok([name, "x", "--thread", "old"]);
    machine.agents({ a: `${hail("a")} b x; echo a`, b: `${hail("b")} a x; echo b` });
    await machine.ok(["a", "x", "--thread", "ring"]);
    assert.deepEqual((await hops(machine)).slice(2), RING_OF_TWO, kind);
    assert.equal((await machine.json(["thread", "ring"])).length, 7, kind);
  }
});

Deno.test("a finished detour does not use up the hops of the agent that made it", async () => {
  await using machine = new Machine();
  const a = `[ "$HAIL_HOP" = 1 ] || exec echo deep; ${HAIL} b x >/dev/null; ${HAIL} c x`;
  machine.agents({ a, b: `${HAIL} a x`, c: WHERE });
  assert.equal(await machine.ok(["a", "x"]), "c 2 advice");
});

Deno.test("the thread budget and the rate are exact under parallel asks", async () => {
  const cases = [[{ max_calls_per_thread: 3 }, 7, { HAIL_SELF: "bot" }], [
    { rate_per_minute: 3 },
    75,
    {},
  ]] as const;
  for (const [policy, code, env] of cases) {
    await using machine = new Machine();
    machine.fake(COUNTED, {}, { policy });
    const results = await Promise.all(
      Array.from({ length: 8 }, () => machine.hail(["fake", "x", "--thread", "t1"], { env })),
    );
    assert.deepEqual(results.map((result) => result.code).sort(), [0, 0, 0, ...Array(5).fill(code)]);
    assert.deepEqual([machine.lines("runs").length, (await machine.messages("ask")).length], [3, 3]);
  }
});

Deno.test("cli_access limits an agent's commands, and never the person's", async () => {
  await using machine = new Machine();
  machine.fake(COUNTED, {}, { policy: { cli_access: "read" } });
  const [{ id, thread }] = await machine.json(["send", "fake", "x"]);
  const readers = [
    ["list"],
    ["doctor"],
    ["log"],
    ["threads"],
    ["thread", thread],
    ["tasks"],
    ["status", id],
    ["wait", id],
    ["tail", id],
  ];
  const writers = [
    "fake x",
    "send fake x",
    "council --agents a,b x",
    `stop ${thread}`,
    `resume ${thread}`,
    `note ${thread} x`,
  ];
  for (const args of readers) await machine.ok(args, as("a"));
  for (
    const line of [...writers, `cancel ${id}`, "prune --days 1", "add x --preset pi", "remove fake", "init"]
  ) {
    await machine.fails(7, line.split(" "), /cli_access is "read"/, as("Malformed"));
  }
  machine.fake(COUNTED, {}, { policy: { cli_access: "none" } });
  for (const args of readers) await machine.fails(7, args, /cli_access is "none"/, as("a"));
  assert.doesNotMatch(await machine.ok(["help", "agents"], as("a")), /fake/);
  assert.match(await machine.ok(["help", "agents"]), /untrusted[^]*75 [^]*Agents here:\n {2}fake /);
  machine.configure("broken");
  await machine.fails(3, ["log"], /invalid TOML/, as("a"));
  await machine.ok(["log"]);
  assert.deepEqual(machine.kinds(), ["ask", "reply"]);
});

Deno.test("a relative HAIL_HOME is the same journal for an agent that runs in another folder", async () => {
  await using machine = new Machine();
  machine.agents({ a: `${HAIL} b x`, b: "echo OK" });
  await machine.ok(["a", "x", "--cwd", "tools"], { env: { HAIL_HOME: ".hail" } });
  assert.deepEqual(await hops(machine), RING_OF_TWO.slice(0, 2));
});

Deno.test("an agent that loses or leaves out only its name is not taken for the person", async () => {
  await using machine = new Machine();
  for (
    const call of [
      `env -u HAIL_SELF ${HAIL}`,
      `env -i HOME="$HOME" ${HAIL} --thread "$HAIL_THREAD" --hop "$HAIL_HOP"`,
    ]
  ) {
    machine.agents({ a: `${call} b x`, b: WHERE });
    assert.equal(await machine.ok(["a", "x"]), "b 2 advice");
  }
  assert.equal(await machine.ok(["b", "x", "--thread", "t1", "--hop", "1"]), "b 1 action");
});
