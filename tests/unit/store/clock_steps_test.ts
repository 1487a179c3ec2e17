import assert from "node:assert/strict";
import { cutoffForAge, followClock } from "../../../src/store/clock.ts";
import { openPairing, pairDevice } from "../../../src/store/devices.ts";
import { Journal } from "../../../src/store/journal.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { InProcessMachine } from "../../support/in_process.ts";

const DAY = 86_400;
const YEAR = 365 * DAY;

Deno.test("a step forward frees no rate and no cap, and blocks no ask", async () => {
  await using machine = new InProcessMachine();
  const agents = {
    counted: ["echo OK", { max_calls_per_day: 1 }],
    paid: [fakeClaude({ cents: 100 }), { preset: "claude", max_cost_per_day: 1 }],
    free: "echo OK",
  };
  machine.agents(agents, { policy: { rate_per_minute: 2 } });
  for (const agent of ["counted", "paid"]) await machine.ok([agent, "x"]);
  machine.clock.advance(1);
  machine.clock.step(2 * DAY);
  await machine.fails(75, ["free", "x"], /rate_per_minute/);
  machine.agents(agents);
  for (const seconds of [YEAR - 2 * DAY, -YEAR, 3 * DAY]) {
    machine.clock.advance(1);
    machine.clock.step(seconds);
    await machine.ok(["free", "x"]);
    await machine.fails(75, ["counted", "x"], /max_calls_per_day.*room again in (23h|1d|24h)/);
    await machine.fails(75, ["paid", "x"], /max_cost_per_day.*room again in (23h|1d|24h)/);
  }
});

Deno.test("a day asleep or switched off frees a cap", async () => {
  await using machine = new InProcessMachine();
  machine.fake("echo OK", { max_calls_per_day: 1 });
  await machine.ok(["fake", "x"]);
  const { clock } = machine;
  const days = [
    () => clock.advance(DAY),
    () => clock.reboot(DAY),
    // Restarted longer ago than the machine had been up at the last reading.
    () => (clock.reboot(DAY), clock.advance(1000)),
  ];
  for (const pass of days) {
    await machine.fails(75, ["fake", "x"], /max_calls_per_day/);
    pass();
    await machine.ok(["fake", "x"]);
  }
});

Deno.test("a step back gives a pairing code no more time", async () => {
  await using machine = new InProcessMachine();
  const journal = new Journal(machine.path(".hail"), machine.clock);
  machine.defer(() => journal.close());
  for (const [age, isPaired] of [[200, true], [400, false]] as const) {
    const code = openPairing(journal, { hostname: "127.0.0.1", port: 0, url: "http://127.0.0.1" });
    machine.clock.advance(age);
    machine.clock.step(-age);
    assert.equal(pairDevice(journal, code, "Phone") !== undefined, isPaired);
  }
});

Deno.test("history ages by the nights for which the machine was off, but not by a wrong date", async () => {
  await using machine = new InProcessMachine();
  const journal = new Journal(machine.path(".hail"), machine.clock);
  machine.defer(() => journal.close());
  const time = followClock(journal);
  let hasRestarted = true;
  /** Each step is how many days ago it ended and how many it spanned, newest first. */
  function daysKept(...steps: number[][]) {
    const json = steps.map(([ago, size]) => ({
      from: time - (ago + size) * DAY,
      to: time - ago * DAY,
      lastMessage: 0,
      hasRestarted,
    }));
    journal.run(
      "UPDATE meta SET value = json_set(value, '$.steps', json(?)) WHERE key = 'clock'",
      JSON.stringify(json),
    );
    return Math.round((time - cutoffForAge(journal, 30 * DAY)) / DAY);
  }
  assert.equal(daysKept(), 30);
  assert.equal(daysKept(...Array.from({ length: 60 }, (_, day) => [day, 0.5])), 31);
  assert.equal(daysKept([10, 365]), 395);
  assert.equal(daysKept([31, 365]), 30);
  assert.equal(daysKept([2, -365], [-362, 365]), 30);
  hasRestarted = false;
  assert.equal(daysKept([10, 5]), 35);
});
