// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import * as fc from "fast-check";
import { runs } from "../../support/fuzzing.ts";
import { gate, Machine } from "../../support/machine.ts";
import { killEverything, processesOf, startFarHost, untilNothingIsLeft } from "../../support/overnight.ts";
import { needs } from "../../support/programs.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

const TASKS = 200;
const PLACES = 6;
const FAULTS = ["cut", "down", "freeze", "kill", "freeze and kill"] as const;

/** Its message is its number and the length of its reply, whose second half comes after a while. */
const AGENT = `set -- $(tail -n 1)
echo "$1" >>"$HOME/runs"
seq -f "$1 é%g" "$2"
[ -e "$HOME/go" ] || ${gate()}
sleep 0.4
echo "$1 ends"`;

const replyOf = (number: number, lines: number) =>
  `${Array.from({ length: lines }, (_, i) => `${number} é${i + 1}\n`).join("")}${number} ends`;

Deno.test(
  `${TASKS} tasks run at most once and are collected whole, whatever breaks`,
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far, link } = await startFarHost(machine, { server: "MaxSessions 100\nMaxStartups 100" });
    machine.configure({
      agents: {
        near: { command: machine.script("agent", AGENT) },
        far: { host: "box", command: far.script("agent", AGENT) },
      },
      tasks: { max_running: PLACES, take_turns: false },
    });
    const draw = <T>(values: fc.Arbitrary<T>, numRuns: number) =>
      fc.sample(values, { ...runs(1), numRuns, unbiased: true });
    const tasks =
      (await draw(fc.record({ isRemote: fc.boolean(), lines: fc.constantFrom(1, 30, 30, 3000) }), TASKS)).map(
        (task, number) => ({ ...task, number, id: "" }),
      );
    const faults = (await draw(fc.shuffledSubarray([...FAULTS], { minLength: FAULTS.length }), 3)).flat();

    const unsent = tasks.values();
    await Promise.all([1, 2, 3].map(async () => {
      for (const task of unsent) {
        task.id = (await send(machine, task.isRemote ? "far" : "near", `${task.number} ${task.lines}`)).id;
      }
    }));
    for (const host of [machine, far]) host.write("go", "");

    const count = (where: string) => Number(machine.query(`SELECT count(*) AS n FROM ${where}`)[0].n);
    const untilEnded = (least: number) =>
      until(`${least} tasks have ended`, () => count("tasks WHERE has_ended") >= least, 120_000);
    const wait = () => machine.start(["wait", tasks.at(-1)!.id], { limitMs: 600_000 });
    let [orphans, waiting] = [0, wait()];
    for (const [i, fault] of faults.entries()) {
      await untilEnded(Math.floor((i + 0.5) * TASKS / (faults.length + 1)));
      if (fault === "cut") link.cut();
      if (fault === "down") {
        link.takeDown();
        await until(
          "tasks find the host away",
          () =>
            count("calls WHERE state != 'ended' AND away_reason IS NOT NULL") > 0 ||
            count("calls WHERE state != 'ended' AND host IS NOT NULL") === 0,
        );
      }
      if (fault.includes("freeze")) {
        link.freeze();
        // Until every place is taken by a task that hangs on the link, in whatever part of its life.
        const hanging = "calls WHERE state = 'running' AND kept_job IS NOT NULL";
        await until(
          "the link holds work up",
          () => count(hanging) >= 4 || count("calls WHERE state = 'queued' AND away_reason IS NULL") === 0,
        );
      }
      if (fault.includes("kill")) {
        await killEverything(machine);
        await waiting.done;
        orphans += count("calls WHERE state = 'running' AND kept_progress > 0");
        waiting = wait();
      }
      // What the frozen link has held arrives now, also from processes that are dead.
      link.restore();
    }
    await untilEnded(TASKS);
    assert.ok(orphans >= 3, `only ${orphans} remote tasks lost their workers`);

    const [nearRuns, farRuns] = [machine.lines("runs"), far.lines("runs")];
    const ran = new Set([...nearRuns, ...farRuns].map(Number));
    assert.equal(ran.size, nearRuns.length + farRuns.length, "a task ran twice");
    const sql = "SELECT task, outcome, text FROM calls JOIN messages ON id = end_message";
    const ends = new Map(machine.query(sql).map((row) => [row.task, row]));
    for (const { id, number, lines, isRemote } of tasks) {
      const { outcome, text } = ends.get(id)!;
      // A local task ends with its worker.
      if (!isRemote && outcome === "interrupted") continue;
      assert.equal(outcome, "answered", `${id}: ${String(text).slice(0, 300)}`);
      assert.ok(String(text).trim() === replyOf(number, lines), `${id} is not whole`);
    }
    const kills = faults.filter((fault) => fault.includes("kill")).length;
    assert.ok(count("calls WHERE outcome = 'interrupted'") <= kills * PLACES);

    // A worker that was killed after its task's end has left the tidying to the next.
    await machine.ok(["wait", (await send(machine, "far", `${TASKS} 1`)).id]);
    await untilNothingIsLeft(far);
    await until(
      "only the shared connection is left",
      () => processesOf(machine).every(({ command }) => /ssh/.test(command)),
    );
    // A worker that was killed before it recorded its payload has left it to a look ten minutes later.
    const payloads = () => globSync(machine.path(".hail/payloads/kept-*"));
    for (const path of payloads()) Deno.utimeSync(path, Date.now() / 1000 - 601, Date.now() / 1000 - 601);
    await machine.ok(["tasks"]);
    assert.deepEqual(payloads(), []);
    assert.equal(count("calls WHERE kept_job IS NOT NULL OR state != 'ended'"), 0);
  },
);
