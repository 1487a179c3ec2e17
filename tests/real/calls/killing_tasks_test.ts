import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import * as fc from "fast-check";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { Journal } from "../../../src/store/journal.ts";
import { readTask } from "../../../src/store/tasks.ts";
import { Machine } from "../../support/machine.ts";
import { send, statuses } from "../../support/tasks.ts";
import { signal, until } from "../../support/waiting.ts";

const ROOMY = { policy: { rate_per_minute: 10_000 } };

Deno.test("killing senders and workers at 200 random moments runs nothing twice and leaves nothing working", async () => {
  await using machine = new Machine();
  machine.fake('echo "$(tail -n 1)" >>"$HOME/runs"; sleep 0.1; echo OK', {}, ROOMY);
  const started = performance.now();
  await machine.ok(["wait", (await send(machine, "fake", "warm-up")).id]);
  // The moments are shares of a task's life on this machine, so that they fall in every phase of it.
  const life = performance.now() - started;
  const moments = [
    ...await fc.sample(fc.noBias(fc.integer({ min: 0, max: 1000 })), { seed: 20261225, numRuns: 200 }),
  ];

  async function killOne(i: number) {
    const sender = machine.start(["send", "fake", `job-${i}`, "--ref", `job-${i}`]);
    await delay(life * moments[i] / 1000);
    if (i % 2 === 0) signal(-sender.pid, "SIGKILL");
    else {
      const task = await until(
        "the task is recorded",
        () => machine.query("SELECT id FROM tasks WHERE ref = ?", `job-${i}`)[0]?.id,
      );
      const { stdout } = await machine.spawn("pgrep", ["-f", `_task ${task}$`]).done;
      for (const pid of stdout.split("\n").filter(Boolean)) signal(Number(pid), "SIGKILL");
    }
    await sender.done;
  }
  await Promise.all([0, 1].map(async (lane) => {
    for (let i = lane * 100; i < lane * 100 + 100; i++) await killOne(i);
  }));

  await until(
    "no task is unfinished",
    async () => !(await statuses(machine)).some((status) => /working|submitted/.test(status)),
  );
  const runs = machine.lines("runs").filter(Boolean);
  assert.equal(new Set(runs).size, runs.length);
  const tasks = (await machine.json(["tasks", "-n", "300"])).filter(({ ref }) => ref);
  assert.deepEqual(new Set(tasks.map(({ status }) => status)), new Set(["completed", "failed"]));
  // One command for each result would take a minute.
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  using _ = { [Symbol.dispose]: () => journal.close() };
  for (const { id, ref } of tasks.filter(({ status }) => status === "completed")) {
    assert.deepEqual([readTask(journal, id)?.result, runs.includes(ref)], ["OK", true]);
  }
  assert.deepEqual(machine.query("SELECT ask FROM calls WHERE outcome IS NULL"), []);
  assert.deepEqual(machine.query("PRAGMA integrity_check"), [{ integrity_check: "ok" }]);
  await until(
    "no agent is left",
    async () => (await machine.spawn("pgrep", ["-f", machine.path("tools")]).done).code === 1,
  );
});
