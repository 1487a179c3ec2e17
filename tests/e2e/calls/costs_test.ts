import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { ageMessages } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";

const CLAUDE = { preset: "claude" };
const AS_AGENT = { env: { HAIL_SELF: "other" } };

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

Deno.test("max_cost_per_day refuses once it is spent, until those calls are a day old", async () => {
  await using machine = new Machine();
  machine.agents({
    paid: [fakeClaude({ cents: 35 }), { ...CLAUDE, max_cost_per_day: 0.7, skills: ["code"], cost: "low" }],
    spare: ["echo Spare", { skills: ["code"] }],
  });
  for (const message of ["One", "Two"]) await machine.ok(["paid", message, "--thread=t1"]);
  await machine.fails(
    75,
    ["paid", "x"],
    /spent its budget \(max_cost_per_day\).*room again in (23h 59m|24h 00m)/,
  );
  assert.deepEqual([machine.lines("sessions").length, machine.kinds().at(-1)], [2, "refused"]);
  assert.equal(await machine.ok(["ask", "--skill=code", "x"]), "Spare");

  ageMessages(machine, 86_401, 1);
  assert.equal(await machine.ok(["paid", "x"]), "Reply 3");
});

Deno.test("a cap on an agent that reports no cost is a config error", async () => {
  await using machine = new Machine();
  for (const preset of ["codex", "gemini", "hermes", "ollama"]) {
    machine.configure({ agents: { a: { preset, max_cost_per_day: 5 } } });
    await machine.fails(3, ["list"], /max_cost_per_day cannot hold, because this agent reports no cost/);
  }
  machine.configure({ agents: { a: { ...CLAUDE, max_cost_per_day: "$5" } } });
  await machine.fails(3, ["list"], /must be a number of US dollars/);

  // OpenCode says 0 for a model whose price it does not know.
  const event = (type: string, part: object) =>
    `echo '${JSON.stringify({ type, timestamp: 1, sessionID: "s", part })}'`;
  machine.fake(
    `${event("text", { text: "Hi" })}; ${
      event("step_finish", { reason: "stop", tokens: { input: 5 }, cost: 0 })
    }`,
    {
      preset: "opencode",
      max_cost_per_day: 5,
    },
  );
  assert.match(
    (await machine.hail(["fake", "x"])).stderr,
    /reported no cost, so max_cost_per_day will refuse/,
  );
  assert.match((await machine.hail(["doctor"])).stdout, /^FAIL fake .*reported no cost/);
  await machine.fails(3, ["fake", "x"], /reported no cost for its last answer/);
});

Deno.test("no agent learns a cost", async () => {
  await using machine = new Machine();
  machine.fake(fakeClaude({ cents: 37 }), { ...CLAUDE, max_cost_per_day: 0.31 }, {
    policy: { cli_access: "all" },
  });
  const outputs = [];
  for (
    const args of [["fake", "x", "--json", "--thread=t1"], ["fake", "x"], ["list", "--json"], [
      "log",
      "--json",
    ], ["thread", "t1", "--tree"]]
  ) {
    outputs.push(await machine.hail(args, AS_AGENT));
  }
  assert.deepEqual(outputs.map(({ code }) => code), [0, 75, 0, 0, 0]);
  assert.doesNotMatch(JSON.stringify(outputs), /\b0\.3[17]\b|cost_usd|tokens/);
  await machine.fails(7, ["usage"], /costs are for the person alone/, AS_AGENT);
  assert.equal((await machine.json(["usage"]))[0].cost_usd, 0.37);
});
