import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { Machine } from "../../support/machine.ts";

const CLAUDE = { preset: "claude" };
function withoutSeconds({ seconds, threads, ...rest }) {
  assert.ok(seconds > 0);
  return { ...rest, ...(threads && { threads: threads.map(withoutSeconds) }) };
}

Deno.test("usage sums each agent and thread, and shows what is unknown as unknown", async () => {
  await using machine = new Machine();
  machine.agents({
    paid: [fakeClaude({ before: "case $prompt in *Crash) exit 1 ;; esac" }), CLAUDE],
    plain: "echo Hi",
  });
  assert.match((await machine.hail(["paid", "x", "--thread=t1"])).stderr, /hop 1 · \$0.25\n/);
  const [{ cost_usd, input_tokens, output_tokens }] = await machine.json(["paid", "x", "--thread=t1"]);
  assert.deepEqual([cost_usd, input_tokens, output_tokens], [0.25, 100, 10]);
  await machine.hail(["paid", "Crash", "--thread=t2"]);
  await machine.ok(["plain", "x", "--thread=t1"]);

  const known = { calls: 2, input_tokens: 200, output_tokens: 20, cost_usd: 0.5, calls_without_cost: 0 };
  const unknown = {
    calls: 1,
    input_tokens: null,
    output_tokens: null,
    cost_usd: null,
    calls_without_cost: 1,
  };
  assert.deepEqual((await machine.json(["usage"])).map(withoutSeconds), [
    {
      agent: "paid",
      ...known,
      calls: 3,
      calls_without_cost: 1,
      threads: [{ thread: "t2", ...unknown }, { thread: "t1", ...known }],
    },
    { agent: "plain", ...unknown, threads: [{ thread: "t1", ...unknown }] },
  ]);
  const table = await machine.ok(["usage"]);
  assert.match(table, /^paid +3 +[\d.]+s +200 +20 +\$0.50 \+ 1 unknown$/m);
  assert.match(table, /^plain +1 +[\d.]+s +unknown +unknown +unknown$/m);
});

Deno.test("--since takes a length of time or a date", async () => {
  await using machine = new Machine();
  machine.fake("echo Hi");
  for (const thread of ["old", "new"]) await machine.ok(["fake", "x", "--thread", thread]);
  machine.query("UPDATE messages SET ts = unixepoch('2020-03-01 12:00') WHERE thread = 'old'");
  const calls = async (since: string) =>
    (await machine.json(["usage", "--since", since], { env: { TZ: "Asia/Tokyo" } }))[0].calls;
  const cases = {
    "90m": 1,
    "1h30m": 1,
    "7d": 1,
    "2020-03-01": 2,
    "2020-03-01 20:59": 2,
    "2020-03-01 21:01": 1,
    "2020-03-01T12:01Z": 1,
  };
  for (const [since, expected] of Object.entries(cases)) assert.equal(await calls(since), expected, since);
  for (const since of ["7x", "yesterday", "2020-02-30", "2020-13-01", ""]) {
    await machine.fails(2, ["usage", `--since=${since}`], /since/);
  }
});
