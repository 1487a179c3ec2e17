import assert from "node:assert/strict";
import { openPairing, pairDevice } from "../../../src/store/devices.ts";
import { cutoffForAge, followClock } from "../../../src/store/clock.ts";
import { Journal } from "../../../src/store/journal.ts";
import { InProcessMachine } from "../../support/in_process.ts";

const DAY = 86_400;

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
