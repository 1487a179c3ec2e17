// The guards hold against dozens of processes at once.

import assert from "node:assert/strict";
import { ageMessages } from "../../support/journal_rows.ts";
import { HAIL, Machine } from "../../support/machine.ts";

const COUNTED = 'echo x >>"$HOME/runs"; echo OK';

Deno.test("50 parallel asks against a daily cap of 5 run exactly 5", async () => {
  await using machine = new Machine();
  machine.fake(COUNTED, { max_calls_per_day: 5 });
  const results = await Promise.all(Array.from({ length: 50 }, () => machine.hail(["fake", "x"])));
  assert.deepEqual(results.map(({ code }) => code).sort(), [...Array(5).fill(0), ...Array(45).fill(75)]);
  assert.equal(machine.lines("runs").length, 5);
  assert.match(
    results.find(({ code }) => code)!.stderr,
    /max_calls_per_day.*Do not retry now: there is room again in 2\dh/,
  );
  ageMessages(machine, 86_400, 1);
  await machine.ok(["fake", "x"]);
  await machine.fails(75, ["fake", "x"], /max_calls_per_day/);
});

Deno.test("a ring of agents that pass for the person still ends at the rate", async () => {
  await using machine = new Machine();
  machine.fake(`env -i HOME="$HOME" PATH="$PATH" ${HAIL} fake x </dev/null 2>>"$HOME/said"; echo OK`);
  await machine.ok(["fake", "x"]);
  assert.match(machine.read("said"), /30 calls were made in the last minute/);
});
