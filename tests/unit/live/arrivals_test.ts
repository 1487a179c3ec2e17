import assert from "node:assert/strict";
import { HubMachine } from "../../support/live/scripted_hub.ts";

function startDaemonAgo(machine: HubMachine, seconds: number) {
  const time = new Date(Date.now() - seconds * 1000);
  Deno.utimeSync(machine.path(".hail/daemon.lock"), time, time);
}

Deno.test("sessions waits for a program that a new daemon has never seen, though another is in", async () => {
  await using machine = await HubMachine.start();
  await machine.join({ id: "early", program: "pi" });
  startDaemonAgo(machine, 0);
  const listing = machine.json(["sessions"]);
  // As long as a program may take between two looks.
  await new Promise((resolve) => setTimeout(resolve, 250));
  await machine.join({ id: "late" });
  assert.deepEqual((await listing).map(({ name }) => name), ["shop/claude", "shop/pi"]);
});

Deno.test("sessions says that none is connected only once none can be on its way", async () => {
  await using machine = await HubMachine.start();
  const remarks = async () => (await machine.hail(["sessions"])).stderr;
  startDaemonAgo(machine, 5);
  assert.match(await remarks(), /^hail: the daemon has just started, and no .* has joined it yet\.\n$/);
  startDaemonAgo(machine, 60);
  assert.match(await remarks(), /^hail: no .* is connected\.\n$/);
  (await machine.join({ pid: Deno.pid })).reports.leave("offline");
  assert.match(await remarks(), /^hail: still running, but not connected again yet: shop\/claude\. .*\n$/);
});

Deno.test("sessions starts a program for its version once, and not while it has a session", async () => {
  await using machine = await HubMachine.start();
  startDaemonAgo(machine, 60);
  machine.write(".claude/skills/hail-mod/hooks/register.ts", "");
  const install = (version: string) => machine.script("claude", `echo ${version} | tee -a "$HOME/started"`);
  const remarks = async () => (await machine.hail(["sessions"])).stderr;
  install("2.0.1");
  for (const _ of [1, 2]) assert.match(await remarks(), /claude: version 2\.0\.1 has no mods/);
  install("2.0.22");
  assert.match(await remarks(), /claude: version 2\.0\.22 has no mods/);
  const { reports } = await machine.join();
  assert.equal(await remarks(), "");
  install("2.0.333");
  assert.equal(await remarks(), "");
  reports.leave("ended");
  assert.doesNotMatch(await remarks(), /no mods/);
  assert.deepEqual(machine.lines("started"), ["2.0.1", "2.0.22"]);
});
