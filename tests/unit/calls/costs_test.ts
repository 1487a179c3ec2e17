import assert from "node:assert/strict";
import { fakeClaude } from "../../support/fake_claude.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { ageMessages } from "../../support/journal_rows.ts";

const CLAUDE = { preset: "claude" };
const AS_AGENT = { env: { HAIL_SELF: "other" } };

Deno.test("max_cost_per_day refuses once it is spent, until those calls are a day old", async () => {
  await using machine = new InProcessMachine();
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
  await using machine = new InProcessMachine();
  for (const preset of ["codex", "gemini", "copilot", "ollama"]) {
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
  await using machine = new InProcessMachine();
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
