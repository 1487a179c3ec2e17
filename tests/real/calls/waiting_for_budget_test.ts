import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { parentCalls } from "../../support/journal_rows.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

const HELD = `echo "$@" >>"$HOME/arguments"; case $prompt in *Held) ${gate()} ;; esac`;
const paid = (
  cap: number,
) => [fakeClaude({ cents: 100, before: HELD }), { preset: "claude", max_cost_per_day: cap }];
const budgets = (machine: Machine) =>
  machine.lines("arguments").map((line) => Number(/--max-budget-usd (\S+)/.exec(line)![1]));
const send = async (machine: Machine, message: string, agent = "a", options = {}) =>
  (await machine.json(["send", agent, message], options))[0].id;
const endings = (machine: Machine, ids: string[]) =>
  Promise.all(ids.map(async (id) => JSON.parse((await machine.hail(["wait", id, "--json"])).stdout)));

Deno.test("of thirty queued $1 tasks, two run under a cap of $2", async () => {
  await using machine = new Machine();
  machine.agents({ a: paid(2) });
  const ids = [];
  for (let i = 0; i < 30; i++) ids.push(await send(machine, "Held"));
  machine.write("go", "");
  await endings(machine, ids.slice(-2));
  const tasks = await until("all have ended", async () => {
    const tasks = await machine.json(["tasks", "-n", "30"]);
    return tasks.every(({ status }) => ["completed", "failed"].includes(status)) && tasks;
  });
  assert.equal(tasks.filter(({ error }) => /spent its budget/.test(error)).length, 28);
  assert.deepEqual([
    budgets(machine),
    (await machine.json(["usage"])).map(({ calls, cost_usd }) => [calls, cost_usd]),
  ], [[2, 1], [[2, 2]]]);
});

Deno.test("a call that was cut off counts at the recent cost", async () => {
  await using machine = new Machine();
  machine.agents({ a: paid(3) });
  await machine.ok(["a", "x", "--extra-args=--max-budget-usd=1.5"]);
  for (const calls of [2, 3]) {
    const id = await send(machine, "Held");
    await until("it runs", () => machine.lines("arguments").length === calls);
    await machine.ok(["cancel", id]);
  }
  assert.deepEqual(budgets(machine), [1.5, 2, 1]);
  await machine.fails(75, ["a", "x"], /has spent its budget/);
});

/** Starts an ask, and resolves once it says that it waits for its turn. */
async function startWaiting(machine: Machine, ...args: string[]) {
  const ask = machine.start(["a", ...args]);
  await until("the ask waits", () => /so this one waits/.test(ask.soFar.stderr));
  return ask;
}

Deno.test("calls that are suddenly dear pass the cap by one call at most", async () => {
  await using machine = new Machine();
  machine.agents({ a: [fakeClaude({ cents: 1 }), { preset: "claude" }] });
  await machine.ok(["a", "Cheap"]);
  machine.agents({ a: paid(1.5) });
  const tasks = [await send(machine, "Held"), await send(machine, "Held")];
  await until("one runs", () => machine.lines("arguments").length > 0);
  const asks = await Promise.all([1, 2, 3, 4].map(() => startWaiting(machine, "Held")));
  machine.write("go", "");
  const errors = [
    ...(await endings(machine, tasks)).map(({ error }) => error),
    ...(await Promise.all(asks.map(({ done }) => done))).map(({ code, stderr }) => code === 75 && stderr),
  ];
  assert.equal(errors.filter((error) => /has spent its budget/.test(error)).length, 4);
  assert.deepEqual(budgets(machine), [1.49, 0.49]);
  assert.deepEqual((await machine.json(["usage"])).map(({ calls, cost_usd }) => [calls, cost_usd]), [[
    3,
    2.01,
  ]]);
});

Deno.test("an ask that waits for its turn ends at no cost, or runs once the call ahead is killed", async () => {
  await using machine = new Machine();
  machine.agents({ a: paid(5) });
  await machine.ok(["a", "x"]);
  const ahead = machine.start(["a", "Held"]);
  await until("it runs", () => machine.lines("arguments").length === 2);
  const [interrupted, stopped, patient] = await Promise.all(
    ["t1", "t2", "t3"].map((thread) => startWaiting(machine, "x", `--thread=${thread}`)),
  );
  interrupted.kill("SIGINT");
  await machine.ok(["stop", "t2"]);
  await machine.fails(75, ["a", "x", "--timeout=1"], /did not start within 1.0s/);
  assert.deepEqual([(await interrupted.done).code, (await stopped.done).code], [130, 7]);
  ahead.kill("SIGKILL");
  assert.equal((await patient.done).code, 0);
  assert.deepEqual(budgets(machine), [5, 4, 3]);
});

Deno.test("a task gets its turn once the ask ahead is killed", async () => {
  await using machine = new Machine();
  machine.agents({ a: paid(5) });
  const ahead = machine.start(["a", "Held"]);
  await until("it runs", () => machine.lines("arguments").length === 1);
  await send(machine, "x");
  ahead.kill("SIGKILL");
  await until("the task runs", () => machine.lines("arguments").length === 2);
});

Deno.test("an onward call belongs to the running ask, and not to one that waits in its thread", async () => {
  await using machine = new Machine();
  const before = `case $prompt in *Onward) ${gate()}; ${HAIL} b x >/dev/null 2>&1 ;; esac`;
  machine.agents({ a: [fakeClaude({ before }), { preset: "claude", max_cost_per_day: 5 }], b: "echo OK" });
  const first = machine.start(["a", "Onward", "--thread=t1"]);
  await until("it runs", () => machine.lines("sessions").length === 1);
  const second = await startWaiting(machine, "x", "--thread=t1");
  machine.write("go", "");
  await Promise.all([first.done, second.done]);
  assert.deepEqual(parentCalls(machine), [1]);
});

Deno.test("a capped agent's onward calls never wait for the call that made them", async () => {
  await using machine = new Machine();
  const onward = `${gate()}; ${HAIL} wait "$(${HAIL} send b x | cut -d' ' -f1)" >"$HOME/onward" 2>&1`;
  machine.agents({
    a: [fakeClaude({ before: `case $prompt in *Onward) ${onward} ;; esac` }), {
      preset: "claude",
      max_cost_per_day: 5,
    }],
    b: `${HAIL} a x 2>&1; echo "exit $?"`,
  }, { tasks: { max_running: 1 }, policy: { max_hops: 5 } });
  const first = machine.start(["a", "Onward"]);
  await until("it runs", () => machine.lines("sessions").length === 1);
  const queued = await send(machine, "x");
  machine.write("go", "");
  assert.equal((await first.done).code, 0);
  assert.match(machine.read("onward"), /may be waiting for this one[^]*exit 75/);
  await machine.ok(["wait", queued]);
});

Deno.test("a task that leaves the queue meets the guards as they are then", async () => {
  await using machine = new Machine();
  const run = 'echo "$HAIL_SELF" >>"$HOME/runs"; echo OK';
  const tasks = { max_running: 1 };
  machine.agents({ first: `${gate()}; echo OK`, capped: run, barred: run, removed: run }, { tasks });
  const ids = [
    await send(machine, "x", "first"),
    await send(machine, "x", "capped"),
    await send(machine, "x", "capped"),
    await send(machine, "x", "barred", { env: { HAIL_SELF: "bot" } }),
    await send(machine, "x", "removed"),
  ];
  machine.configure(
    machine.read(machine.configPath).replace("[agents.capped]", "$&\nmax_calls_per_day = 1")
      .replace("[agents.removed]", "[agents.renamed]") + "\n[policy.talk]\nbot = []\n",
  );
  machine.write("go", "");
  const errors = (await endings(machine, ids)).map(({ error = "" }) =>
    /max_calls_per_day|policy.talk|was removed/.exec(error)?.[0]
  );
  assert.deepEqual(errors, [undefined, undefined, "max_calls_per_day", "policy.talk", "was removed"]);
  assert.deepEqual(machine.lines("runs"), ["capped"]);
});
