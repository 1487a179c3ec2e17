import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { cutoffForAge, followClock } from "../src/journal/clock.ts";
import { Journal } from "../src/journal/journal.ts";
import { takeClock } from "./support/clock.ts";
import { Machine } from "./support/machine.ts";
import { needs } from "./support/programs.ts";

const DAY = 86_400;
const YEAR = 365 * DAY;

Deno.test("calls that were dated in the future block no ask", needs("faketime"), async () => {
  await using machine = new Machine();
  machine.fake("echo OK", { max_calls_per_day: 2 }, { policy: { rate_per_minute: 2 } });
  const setClock = await takeClock(machine);
  setClock(YEAR);
  for (const message of ["one", "two"]) await machine.ok(["fake", message]);
  setClock(0);
  await machine.fails(75, ["fake", "three"], /rate_per_minute.*room again in (\d+s|1m)/);
  machine.query("UPDATE messages SET ts = ts - 61");
  await machine.fails(75, ["fake", "three"], /max_calls_per_day.*room again in (23h|1d|24h)/);
  machine.query("UPDATE messages SET ts = ts - ?", DAY);
  await machine.ok(["fake", "three"]);

  // No step accounts for these dates, as in a journal from another machine.
  await machine.ok(["fake", "four"]);
  machine.query("UPDATE messages SET ts = ts + ?", 2 * YEAR);
  await machine.ok(["fake", "five"]);
});

Deno.test("a step forward deletes no history, context, result or approval", needs("faketime"), async () => {
  await using machine = new Machine();
  machine.fake(`echo ghp_${"a1B2".repeat(9)}`, {}, { journal: { retention_days: 30 } });
  const setClock = await takeClock(machine);
  await machine.ok(["fake", "old", "--context", machine.write("notes.txt", "Keep this")]);
  await machine.ok(["wait", (await machine.ok(["send", "fake", "sent"])).split(" ")[0]]);
  await machine.fails(7, ["fake", "--mode=execute", "act"], /was not given/);
  const kept = () => ({
    files: globSync(".hail/{spool/*,context/*/*,approvals/*}", { cwd: machine.home }).length,
    approvals: machine.query("SELECT status FROM approvals"),
    first: machine.query("SELECT min(id) AS id FROM messages")[0].id,
  });
  const expected = { files: 3, approvals: [{ status: "awaiting" }], first: 1 };
  assert.deepEqual(kept(), expected);
  machine.fake("echo OK", {}, { journal: { retention_days: 30 } });
  for (const seconds of [YEAR, 2 * YEAR, 0]) {
    setClock(seconds);
    await machine.ok(["fake", "x"]);
    assert.deepEqual(kept(), expected);
  }
  const [{ left }] = machine.query("SELECT expires - unixepoch() AS left FROM approvals");
  assert.ok(left > 0 && left < DAY, `the approval has ${left} s left`);
  const [{ age }] = machine.query("SELECT unixepoch() - value AS age FROM meta WHERE key = 'last_prune'");
  assert.ok(Math.abs(age) < 60, "the last prune is still dated in the future");
});

Deno.test("history ages by the nights for which the machine was off, but not by a wrong date", async () => {
  await using machine = new Machine();
  const journal = new Journal(machine.path(".hail"));
  machine.defer(() => journal.close());
  const time = followClock(journal);
  /** Each step is how many days ago it ended and how many it spanned, newest first. */
  function daysKept(...steps: number[][]) {
    const json = steps.map(([ago, size]) => ({
      from: time - (ago + size) * DAY,
      to: time - ago * DAY,
      lastMessage: 0,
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
});
