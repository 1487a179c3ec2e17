import assert from "node:assert/strict";
import { HubMachine } from "../../support/live/scripted_hub.ts";

async function installPi(machine: HubMachine) {
  machine.script("pi", "exit 1");
  // With a comment in the file, hail need not start pi to add its server.
  machine.write(".pi/agent/mcp.json", "// Mine.\n{}\n");
  await machine.ok(["install", "pi"]);
}

Deno.test("uninstall unshares that program's open sessions at once, and names them", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  await installPi(machine);
  const [ended, pi] = [
    await machine.join({ id: "old", program: "pi" }),
    await machine.join({ program: "pi" }),
  ];
  ended.reports.leave("ended");
  const other = await machine.join({ id: "other" });
  await machine.ok(["uninstall", "pi", "--dry-run"]);
  assert.ok(pi.driver.isShared);

  const { stderr } = await machine.hail(["uninstall", "all"]);
  assert.match(stderr, /^hail: still open, and now not shared: shop\/pi-2\.\nhail: restart any agent/);
  await machine.daemon.tick();
  assert.deepEqual([pi.driver.isShared, other.driver.isShared, ended.row().isShared], [false, true, true]);
});

Deno.test("uninstall with no daemon starts none, and the session comes back unshared", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  await installPi(machine);
  const found = { program: "pi", pid: Deno.pid };
  (await machine.join({ ...found, id: "left", instance: "first-session" })).reports.choose(true);
  await machine.join(found);
  await machine.restart(undefined, async () => {
    assert.match((await machine.hail(["uninstall", "pi"])).stderr, /now not shared: shop\/pi\./);
  });
  assert.equal((await machine.join(found)).driver.isShared, false);
  const resumed = await machine.join({ ...found, id: "left", instance: "first-session" });
  assert.equal(resumed.driver.isShared, false);
});
