// A task that has not started waits for a host that is out of reach.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { gate, jsonLines, type Machine } from "../../support/machine.ts";
import { killEverything, processesOf, startFarHost, untilNothingIsLeft } from "../../support/overnight.ts";
import { needs } from "../../support/programs.ts";
import { send } from "../../support/tasks.ts";
import { together } from "../../support/together.ts";
import { until } from "../../support/waiting.ts";

/** One place, which a local task holds until the file `go` exists. */
async function behindLocalTask(machine: Machine, settings = {}) {
  const { far, link } = await startFarHost(machine);
  const command = far.script("agent", 'tail -n 1 >>"$HOME/runs"; echo >>"$HOME/runs"; echo far');
  machine.configure({
    agents: {
      far: { host: "box", command, skills: ["work"], cost: "low", ...settings },
      near: { command: machine.script("agent", `${gate()}; echo near`), skills: ["work"], cost: "high" },
    },
    tasks: { max_running: 1, take_turns: false },
  });
  await send(machine, "near", "first");
  return { far, link, runs: () => far.lines("runs").filter(Boolean) };
}

async function untilWaiting(machine: Machine, count: number) {
  const sql = `SELECT 1 FROM tasks JOIN calls ON task = id
    WHERE waits_for ->> 'kind' = 'host' AND holder = 'queue' AND state = 'queued'`;
  await until(`${count} wait for the host`, () => machine.query(sql).length === count);
}

together("a queued remote task", needs("sshd"), {
  async "waits for its host without a place or a process, outlives a reboot, and runs once in its order"(
    machine,
  ) {
    const { far, link, runs } = await behindLocalTask(machine);
    const ids: string[] = [];
    for (const word of ["a", "b", "c", "d"]) ids.push((await send(machine, "far", word)).id);
    link.takeDown();
    machine.write("go", "");
    await untilWaiting(machine, 4);
    assert.match(await machine.ok(["status", ids[0]]), /waits for box, which is out of reach/);
    assert.match(await machine.ok(["recap"]), /out of reach/);
    assert.equal(await machine.ok(["wait", (await send(machine, "near", "x")).id]), "near");
    await until(
      "no worker is left",
      () => !processesOf(machine).some(({ command }) => /_task/.test(command)),
    );
    assert.match(await machine.ok(["cancel", ids[1]]), /cancelled/);
    await killEverything(machine);
    const waiting = machine.start(["wait", ids[3]]);
    await until(
      "the queue goes on",
      () => processesOf(machine).some(({ command }) => /_queue/.test(command)),
    );
    link.restore();
    assert.equal((await waiting.done).stdout.trim(), "far");
    assert.deepEqual(runs(), ["a", "c", "d"]);
    assert.equal(machine.query("SELECT 1 FROM calls WHERE host = 'box'").length, 4);
    assert.deepEqual(machine.query("SELECT 1 FROM events WHERE text LIKE '%closed the connection%'"), []);
    await untilNothingIsLeft(far);
  },

  async "keeps its timeout while the link is silent"(machine) {
    const { link, runs } = await behindLocalTask(machine);
    const { id } = await send(machine, "far", "a", "--timeout=6");
    link.freeze();
    machine.write("go", "");
    await untilWaiting(machine, 1);
    link.restore();
    assert.equal(await machine.ok(["wait", id]), "far");
    assert.deepEqual(runs(), ["a"]);
  },

  async "waits before its worktree is made, and one with a skill moves on instead"(machine) {
    const { far, link, runs } = await behindLocalTask(machine, { cwd: "~/project" });
    const commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m First";
    await far.spawn("sh", ["-c", `git init -q project && cd project && ${commit}`]).done;
    const { id } = await send(machine, "far", "a", "--worktree");
    const [skilled] = await machine.json(["send", "--skill=work", "b"]);
    link.takeDown();
    machine.write("go", "");
    assert.equal(await machine.ok(["wait", skilled.id]), "near");
    await untilWaiting(machine, 1);
    link.restore();
    assert.equal(await machine.ok(["wait", id]), "far");
    assert.deepEqual(runs(), ["a"]);
  },

  async "waits behind a pinned key too, whose command no probe runs"(machine) {
    const { far, link, runs } = await behindLocalTask(machine, {
      host: "pinned",
      preset: "claude",
      forced_command: true,
      command: undefined,
      skills: [],
    });
    const result = JSON.stringify({ type: "result", subtype: "success", is_error: false, result: "far" });
    far.script("pinned-command", `cat >/dev/null; echo a >>"$HOME/runs"; echo '${result}'`);
    const { id } = await send(machine, "far", "a");
    link.takeDown();
    machine.write("go", "");
    await untilWaiting(machine, 1);
    assert.deepEqual(machine.query(`SELECT 1 FROM events JOIN calls ON call = ask WHERE task = '${id}'`), []);
    link.restore();
    assert.equal(await machine.ok(["wait", id]), "far");
    assert.deepEqual(runs(), ["a"]);
  },

  async "fails once its host is back and refuses the key"(machine) {
    const { far, link } = await behindLocalTask(machine);
    const { id } = await send(machine, "far", "a");
    link.takeDown();
    machine.write("go", "");
    await untilWaiting(machine, 1);
    far.write(".ssh/authorized_keys", "");
    link.restore();
    const [task] = jsonLines((await machine.hail(["wait", id, "--json"])).stdout);
    assert.equal(task.status, "failed");
    assert.match(task.error, /box refused the SSH key/);
  },

  async "for a host never reached is warned of, fails if sent straight to it, and is given up after 30 days"(
    machine,
  ) {
    const { link } = await behindLocalTask(machine);
    link.takeDown();
    const { stdout, stderr } = await machine.hail(["send", "far", "a", "--json"]);
    const [{ id }] = jsonLines(stdout);
    assert.match(stderr, /never reached its host: box/);
    machine.write("go", "");
    await untilWaiting(machine, 1);
    const straight = await machine.hail(["wait", (await send(machine, "far", "b")).id]);
    assert.match(straight.stderr, /box closed the connection/);
    using journal = new DatabaseSync(machine.path(".hail/hail.db"));
    journal.exec("PRAGMA busy_timeout = 5000; UPDATE calls SET away_since = away_since - 31 * 86400");
    // Any new task makes the queue look again.
    await send(machine, "near", "x");
    const [task] = jsonLines((await machine.hail(["wait", id, "--json"])).stdout);
    assert.deepEqual([task.status, /box closed the connection/.test(task.error)], ["failed", true]);
  },
});
