import assert from "node:assert/strict";
import { connectClient } from "../../support/delegating.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

/** An agent that runs the hail command in its message, and says how that exited. */
const RUNNER = `eval "${HAIL} $(tail -n 1)" </dev/null >"$HOME/said" 2>&1; echo $?`;
/** The same for each line of the file `lines`, in one call. */
const RUNS_EACH = `i=0; while read -r line; do
  eval "${HAIL} $line" </dev/null >"$HOME/said$i" 2>&1; echo $?; i=$((i + 1))
done <"$HOME/lines"`;

Deno.test("an agent that hail started may consult, read and end its own work, and nothing else", async () => {
  await using machine = new Machine();
  machine.agents({ a: [RUNNER, { max_calls_per_day: 99 }], each: RUNS_EACH, b: "echo OK", slow: gate() }, {
    human: { transports: ["local"], channel: "messenger" },
  });
  const config = machine.read(machine.configPath);
  const [theirs] = await machine.json(["send", "slow", "x"]);
  const approval = await machine.ok(["b", "x", "--mode=request-approval"]);
  startAsking(machine, "Theirs?");
  const question = await idOf(machine, "Theirs?");
  const exitOf = (line: string) => machine.ok(["a", line, "--mode=advice"]);
  const refused = [
    ...[
      "add x --command id",
      "add a --set max_calls_per_day=999",
      "remove a",
      "init",
      "doctor --fix",
      "import hai",
    ],
    ...["install all", "uninstall all", "prune --days 1", "inbox clear", "daemon stop", "serve", "demo"],
    ...["human afk", "human away", "human here", "human config init", `human cancel ${question}`],
    ...[`cancel ${theirs.id}`, `stop ${theirs.thread}`, "stop $HAIL_THREAD", `reject ${approval}`],
  ];
  machine.write("lines", `${refused.join("\n")}\n`);
  const exits = (await machine.ok(["each", "x", "--mode=advice"])).split("\n");
  for (const [i, line] of refused.entries()) {
    assert.match(exits[i], /^[1-9]\d*$/, line);
    assert.match(machine.read(`said${i}`), /an agent that hail started may not/, line);
  }
  assert.equal(machine.read(machine.configPath), config);

  for (const line of ["b x", "log", "mission status", "send slow x --thread own"]) {
    assert.equal(await exitOf(line), "0", line);
  }
  const own = machine.read("said").split(" ")[0];
  for (const line of [`cancel ${own}`, "stop own", "resume own"]) assert.equal(await exitOf(line), "0", line);

  const { call } = await connectClient(machine, undefined, { HAIL_SELF: "a", HAIL_MODE: "advice" });
  for (const task of [theirs.id, approval, question]) {
    assert.match((await call("hail_cancel", { task })).error, /not its own/);
  }
  assert.match((await call("hail_reject", { approval })).error, /not its own/);
  assert.equal(
    (await call(
      "hail_cancel",
      await call("hail_send", { agent: "slow", message: "x" }).then(({ task }) => ({ task })),
    )).status,
    "cancelled",
  );
  assert.equal((await call("hail_status", { task: question })).task, question);
  assert.equal((await machine.json(["status", theirs.id]))[0].status, "working");

  machine.configure(`${config}\n[policy]\ncli_access = "all"\n`);
  assert.equal(await exitOf(`cancel ${theirs.id}`), "0");
});

Deno.test("the person's own agent can set hail up, and changes and prunes are in the audit, without values", async () => {
  await using machine = new Machine();
  await machine.ok(["add", "a", "--command", "my-private-tool"], { env: { CLAUDECODE: "1" } });
  await machine.ok(["add", "a", "--set", "timeout=5m"], { env: { HAIL_SELF: "claude", CLAUDECODE: "1" } });
  await machine.hail(["doctor"]);
  await machine.ok(["remove", "a"]);
  await machine.ok(["prune", "--days=3"]);
  assert.deepEqual((await machine.json(["audit"])).map(({ time: _, via: __, ...entry }) => entry), [
    { event: "config_changed", by: "user", command: "add", keys: ["agents.a.preset", "agents.a.command"] },
    { event: "config_changed", by: "claude", command: "add", keys: ["agents.a.timeout"] },
    {
      event: "config_changed",
      by: "user",
      command: "remove",
      keys: ["agents.a.preset", "agents.a.command", "agents.a.timeout"],
    },
    { event: "pruned", by: "user", days: 3, messages: 0 },
  ]);
  assert.match(await machine.ok(["audit"]), /hail add {2}by claude via cli {2}agents.a.timeout\n[^]*pruned/);
});

Deno.test("a stop ends the task that the thread's agent sent in another thread, and no other", async () => {
  await using machine = new Machine();
  machine.agents({ a: RUNNER, slow: gate() });
  await machine.ok(["a", "send slow x --thread elsewhere", "--thread=t1"]);
  await machine.ok(["send", "slow", "x"]);
  assert.match(await machine.ok(["stop", "t1"]), /ended 1 call/);
  const isActive = async () => (await machine.json(["tasks"])).map(({ status }) => status !== "failed");
  await until("the first has failed", async () => !(await isActive())[0]);
  assert.deepEqual(await isActive(), [false, true]);
});
