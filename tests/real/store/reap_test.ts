import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { connectClient } from "../../support/delegating.ts";
import { Machine } from "../../support/machine.ts";
import { signal, untilGone } from "../../support/waiting.ts";

async function killedTask(machine: Machine): Promise<string> {
  const [{ id }] = await machine.json(["send", "fake", "x"]);
  const [agent, worker] = [await machine.pid("agent"), machine.ownerOf(id)];
  signal(worker, "SIGKILL");
  await Promise.all([untilGone(worker), untilGone(agent)]);
  return id;
}

const SLOW = 'echo $$ >"$HOME/agent.pid"; sleep 300';

Deno.test("a server that has its journal open sees a dead worker at its next request", async () => {
  await using machine = new Machine();
  machine.fake(SLOW);
  const { call } = await connectClient(machine);
  await call("hail_list");
  const task = await killedTask(machine);
  assert.equal((await call("hail_status", { task })).status, "failed");
});

Deno.test("dead work keeps no command waiting for another program's lock, and the next command ends it", async () => {
  await using machine = new Machine();
  machine.fake(SLOW);
  await killedTask(machine);
  {
    using other = new DatabaseSync(machine.path(".hail/hail.db"));
    other.exec("BEGIN IMMEDIATE");
    // A write that waited for the lock would fail with exit 75.
    assert.equal((await machine.json(["tasks"]))[0].status, "working");
  }
  await machine.ok(["devices"]);
  assert.deepEqual(machine.query("SELECT state, has_ended FROM calls JOIN tasks ON id = task"), [
    { state: "ended", has_ended: 1 },
  ]);
});
