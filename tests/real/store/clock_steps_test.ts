import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { takeClock } from "../../support/clock.ts";
import { startProject } from "../../support/contracts.ts";
import { challengeStatuses, storedApprovals } from "../../support/journal_rows.ts";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import { codeFor, stepOf } from "../../support/owner.ts";
import { needs } from "../../support/programs.ts";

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

/** Makes the journal's last reading of the clocks look that much older by the machine's uptime. */
function letUptimePass(machine: Machine, seconds: number) {
  machine.query(
    "UPDATE meta SET value = json_set(value, '$.uptime', (value ->> 'uptime') - ?) WHERE key = 'clock'",
    seconds,
  );
}

Deno.test("a lease and an owner code keep the time that they had left", needs("faketime"), async () => {
  await using machine = new Machine();
  const setClock = await takeClock(machine);
  const project = startProject(machine);
  const hai = startMissions(machine, { HAI_OWNER_GATE: "nonce" });
  const step = stepOf(machine);
  await project.open();
  const { session_id } = (await project.lease()).session_lease;
  const accept = (more = {}) => hai("accept_next_step", { ...step, reason: "ready", ...more });
  const owner_code = codeFor(machine, await accept());
  for (const seconds of [YEAR, -YEAR]) {
    setClock(seconds);
    assert.equal((await project.hai("get_contract", { session_id })).ok, true);
    assert.deepEqual(challengeStatuses(machine), ["pending"]);
  }
  letUptimePass(machine, 1860);
  setClock(1860 - YEAR);
  assert.equal((await project.hai("get_contract", { session_id })).error, "lease_expired");
  assert.equal((await accept({ owner_code })).ok, false);
  assert.equal(challengeStatuses(machine)[0], "expired");
});

Deno.test("a step forward deletes no history, context, result or approval", needs("faketime"), async () => {
  await using machine = new Machine();
  machine.fake(`echo ghp_${"a1B2".repeat(9)}`, {}, { journal: { retention_days: 30 } });
  const setClock = await takeClock(machine);
  await machine.ok(["fake", "old", "--context", machine.write("notes.txt", "Keep this")]);
  await machine.ok(["wait", (await machine.ok(["send", "fake", "sent"])).split(" ")[0]]);
  await machine.fails(7, ["fake", "--mode=execute", "act"], /was not given/);
  const kept = () => ({
    files: globSync(".hail/payloads/{result-*,context-*/*,approval-*}", { cwd: machine.home }).length,
    approvals: storedApprovals(machine).map(({ status }) => status),
    first: machine.query("SELECT min(id) AS id FROM messages")[0].id,
  });
  const expected = { files: 3, approvals: ["awaiting"], first: 1 };
  assert.deepEqual(kept(), expected);
  machine.fake("echo OK", {}, { journal: { retention_days: 30 } });
  for (const seconds of [YEAR, 2 * YEAR, 0]) {
    setClock(seconds);
    await machine.ok(["fake", "x"]);
    assert.deepEqual(kept(), expected);
  }
  const left = Number(storedApprovals(machine)[0].expires) - Math.floor(Date.now() / 1000);
  assert.ok(left > 0 && left < DAY, `the approval has ${left} s left`);
  const [{ age }] = machine.query("SELECT unixepoch() - value AS age FROM meta WHERE key = 'last_prune'");
  assert.ok(Math.abs(age) < 60, "the last prune is still dated in the future");
});
