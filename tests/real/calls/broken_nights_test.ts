// A link, a host or this machine goes down at a bad moment, and no work is lost or held up by it.

import assert from "node:assert/strict";
import { untilAliveAfter } from "../../support/changes.ts";
import { gate, type Machine } from "../../support/machine.ts";
import { makeGitProject } from "../../support/mission_project.ts";
import { killEverything, processesOf, startFarHost, untilNothingIsLeft } from "../../support/overnight.ts";
import { needs } from "../../support/programs.ts";
import { send } from "../../support/tasks.ts";
import { together } from "../../support/together.ts";
import { until } from "../../support/waiting.ts";

/** The agent `far` runs `work` in a git project on its host. */
async function withFarProject(machine: Machine, work: string, tables = {}) {
  const { far, link } = await startFarHost(machine);
  await makeGitProject(far);
  const command = far.script("agent", `echo run >>"$HOME/runs"; ${work}; echo far`);
  const agents = {
    // A shared connection hides its variables, and so would outlive `killEverything`.
    far: { host: "box", cwd: "~/project", command, ssh_reuse: false },
    near: { command: machine.script("agent", "echo near") },
  };
  machine.configure({ agents, ...tables });
  const untilLines = (file: string, count: number) =>
    until(`${file} has ${count} lines`, () => far.lines(file).length === count);
  return { far, link, untilLines };
}

const WORKTREES = ".local/state/hail/worktrees";
const SLOW_SET_UP = { worktree: { setup: `echo begun >>"$HOME/set-ups"; ${gate()}; echo ready >made` } };

together("overnight", needs("sshd"), {
  async "a task that waits for a far work tree has no process, and outlives a reboot"(machine) {
    const { far, untilLines } = await withFarProject(machine, gate());
    await send(machine, "far", "first");
    await untilLines("runs", 1);
    const { id } = await send(machine, "far", "second");
    await until(
      "it is in the queue",
      () =>
        machine.query("SELECT 1 FROM calls WHERE holder = 'queue'").length === 1 &&
        !processesOf(machine).some(({ command }) => command.includes(id)),
    );
    await killEverything(machine);
    far.write("go", "");
    assert.equal(await machine.ok(["wait", id]), "far");
    assert.equal(far.lines("runs").length, 2);
  },

  async "the edits before a host's reboot are the task's, and the rest are its retry's"(machine) {
    const work = `if [ -e early ]; then echo b >late; else seq 3 >early; echo >"$HOME/edited"; ${gate()}; fi`;
    const { far, link, untilLines } = await withFarProject(machine, work);
    const { id } = await send(machine, "far", "x");
    await untilLines("edited", 1);
    await untilAliveAfter(far, "project/early");
    link.takeDown();
    await killEverything(far);
    far.write("project/README", "The person's own\n");
    link.restore();
    await machine.fails(4, ["wait", id], /A early +\+3\n.*not during this call: README\n[^]*box restarted/);
    const [retry] = await machine.json(["retry", id]);
    const [{ changes }] = await machine.json(["wait", retry.id]);
    assert.deepEqual(changes.files.map(({ path }) => path), ["late"]);
    assert.equal((await machine.json(["recap"]))[0].files, 2);
    const { stdout, stderr } = await machine.hail(["diff", id]);
    assert.match(stdout, /^diff --git a\/early [^@]*@@ -0,0 \+1,3 @@\n\+1\n\+2\n\+3\n$/);
    assert.match(stderr, /already in the folder where it ran, on box\./);
    await untilNothingIsLeft(far);
  },

  async "a host that is down holds up only its own tasks"(machine) {
    const tasks = { max_running: 1, take_turns: false };
    const { far, link, untilLines } = await withFarProject(machine, gate(), { tasks });
    await send(machine, "far", "first");
    await untilLines("runs", 1);
    const [second, local] = [await send(machine, "far", "second"), await send(machine, "near", "x")];
    link.takeDown();
    assert.equal(await machine.ok(["wait", local.id, "--timeout=20"]), "near");
    assert.equal((await machine.json(["status", second.id]))[0].waits_for, "a free place");
    far.write("go", "");
    link.restore();
    assert.equal(await machine.ok(["wait", second.id]), "far");
  },

  async "a look at a task that is out of reach has its worker try the host at once"(machine) {
    const { link, untilLines } = await withFarProject(machine, gate());
    const { id } = await send(machine, "far", "x");
    await untilLines("runs", 1);
    await until("hail follows it", () => machine.query("SELECT 1 FROM calls WHERE kept_progress = 2").length);
    link.takeDown();
    // Left alone, the worker would take over two minutes for so many tries.
    await until("it has tried often", async () => {
      await machine.ok(["status", id]);
      return link.refusals() >= 24;
    });
    link.restore();
    await until("it is in reach", async () => !/out of reach/.test(await machine.ok(["status", id])));
  },

  async "a set-up whose link breaks begins anew once the host is back"(machine) {
    const { far, link, untilLines } = await withFarProject(machine, "cp made work", SLOW_SET_UP);
    const { id } = await send(machine, "far", "x", "--worktree");
    await untilLines("set-ups", 1);
    link.takeDown();
    await until(
      "it waits for the host",
      async () => /^box, which is out of reach/.test((await machine.json(["status", id]))[0].waits_for),
    );
    link.restore();
    await untilLines("set-ups", 2);
    far.write("go", "");
    assert.equal(await machine.ok(["wait", id]), "far");
    assert.match(await machine.ok(["diff", id, "--stat"]), /^1 file changed, \+1\n +A work/);
    assert.match(await machine.ok(["diff"]), / box:~\/project /);
    assert.equal(far.lines("runs").length, 1);
    assert.equal([...Deno.readDirSync(far.path(WORKTREES))].length, 1);
  },

  async "a set-up that breaks its link each time fails in the end"(machine) {
    const { far, link, untilLines } = await withFarProject(machine, "true", SLOW_SET_UP);
    const { id } = await send(machine, "far", "x", "--worktree");
    for (let count = 1; count <= 6; count++) {
      await untilLines("set-ups", count);
      link.cut();
    }
    await machine.fails(4, ["wait", id], /could not make a worktree on box: the connection broke/);
    assert.deepEqual([far.lines("runs"), [...Deno.readDirSync(far.path(WORKTREES))]], [[], []]);
  },

  async "after a reboot here, a set-up that still runs on the host is waited for"(machine) {
    const { far, link, untilLines } = await withFarProject(machine, "cp made work", SLOW_SET_UP);
    const { id } = await send(machine, "far", "x", "--worktree");
    await untilLines("set-ups", 1);
    link.strandFarEnds();
    await killEverything(machine);
    const waiting = machine.start(["wait", id]);
    const scripts = () =>
      new Set(
        processesOf(far).filter(({ command }) => command.includes("open_worktree")).map(({ pid }) => pid),
      );
    const first = scripts();
    await until("another script has come", () => scripts().difference(first).size > 0);
    far.write("go", "");
    assert.equal((await waiting.done).stdout.trim(), "far");
    assert.deepEqual([far.lines("set-ups").length, far.lines("runs").length], [1, 1]);
  },
});
