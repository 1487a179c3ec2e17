import assert from "node:assert/strict";
import { fakeClaude } from "./support/fake_claude.ts";
import { gate, Machine } from "./support/machine.ts";
import { needs } from "./support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "./support/real_agents.ts";
import { until } from "./support/waiting.ts";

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

Deno.test("running calls count at the recent cost, and so does one that was cut off", async () => {
  await using machine = new Machine();
  machine.agents({ a: paid(3) });
  await machine.ok(["a", "x", "--extra-args=--max-budget-usd=1.5"]);
  const ids = [await send(machine, "Held"), await send(machine, "Held")];
  await until("both run", () => machine.lines("arguments").length === 3);
  assert.deepEqual(budgets(machine).sort(), [1, 1.5, 2]);
  await machine.fails(75, ["a", "x"], /may use up its budget/);
  for (const id of ids) await machine.ok(["cancel", id]);
  await machine.fails(75, ["a", "x"], /has spent its budget/);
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

Deno.test(
  "real Claude Code stops at what is left of the cap, in a resumed session too",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent(
      "claude",
      machine,
      ({ userText }) => userText.includes("Loop") ? REAL_AGENTS.claude.shell("true") : { text: "OK" },
    );
    const [{ cost_usd: each }] = await machine.json(["claude", "One", "--thread=t1"]);
    machine.configure({ agents: { claude: { preset: "claude", max_cost_per_day: 6.5 * each } } });
    for (let i = 0; i < 3; i++) await machine.ok(["claude", "More", "--thread=t1"]);
    const { code, stdout, stderr } = await machine.hail(["claude", "Loop", "--thread=t1"]);
    assert.deepEqual([code, requests.length], [4, 7], stderr);
    assert.match(stderr, /stopped at its budget/);
    assert.doesNotMatch(stdout, /\$/);
    await machine.fails(75, ["claude", "x"], /has spent its budget/);
  },
);
