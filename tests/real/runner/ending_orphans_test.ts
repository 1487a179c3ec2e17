// An orphan that drops its variables, session, parent and descriptors at once is still ended, and nothing else is.

import assert from "node:assert/strict";
import { limitTagWords } from "../../../src/runner/limit_tag.ts";
import { gate, HAIL, type Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { onLinux } from "../../support/system.ts";
import { together } from "../../support/together.ts";
import { isAlive, untilGone } from "../../support/waiting.ts";

/** The pid is written only when the orphan's parent has gone. */
const orphan = (name: string) =>
  `env -i setsid sh -c 'sleep 300 & echo $! >"$0"' "$HOME/${name}" </dev/null >/dev/null 2>&1
mv "$HOME/${name}" "$HOME/${name}.pid"`;

async function interrupt(hail: ReturnType<Machine["start"]>): Promise<void> {
  hail.kill("SIGTERM");
  assert.doesNotMatch((await hail.done).stderr, /may still/);
}

for (const isRemote of [false, true]) {
  const install = async (machine: Machine, bodies: Record<string, string>) => {
    const host = isRemote ? (await startSshd(machine)).far : machine;
    const agents = Object.entries(bodies).map((
      [name, body],
    ) => [name, { command: host.script(name, body), ...(isRemote && { host: "box" }) }]);
    machine.configure({ agents: Object.fromEntries(agents) });
    return host;
  };
  const options = onLinux(isRemote ? needs("sshd") : undefined);

  together(`an orphan without variables (${isRemote ? "over SSH" : "local"})`, options, {
    async "ends with its own call, and not with another"(machine) {
      const host = await install(machine, {
        one: `${orphan("first")}; sleep 300`,
        two: `${orphan("second")}; sleep 300`,
      });
      const [one, two] = [machine.start(["one", "x"]), machine.start(["two", "x"])];
      const orphans = [await host.pid("first"), await host.pid("second")];
      await interrupt(one);
      assert.deepEqual(orphans.map(isAlive), [false, true]);
      two.kill("SIGKILL");
      await untilGone(orphans[1]);
    },
    async "ends if it holds the output of an agent that has answered"(machine) {
      const host = await install(machine, {
        one: `env -i setsid sh -c 'sleep 300 & echo $! >"$0"' "$HOME/left.pid"; echo DONE`,
      });
      assert.equal(await machine.ok(["one", "x"]), "DONE");
      await untilGone(await host.pid("left"));
    },
  });
}

together("a call inside a call", onLinux(), {
  async "leaves an orphan that ends with the outer call"(machine) {
    machine.agents({
      outer: `${HAIL} inner x; echo $$ >"$HOME/agent.pid"; sleep 300`,
      inner: `${orphan("left")}; echo OK`,
    });
    const hail = machine.start(["outer", "x"]);
    await machine.pid("agent");
    const left = await machine.pid("left");
    assert.ok(isAlive(left));
    await interrupt(hail);
    assert.ok(!isAlive(left));
  },
  async "ends its own orphan, and not the outer call's"(machine) {
    machine.agents({
      outer: `${
        orphan("first")
      }; ${HAIL} inner x & ${gate()}; kill $!; wait; echo $$ >"$HOME/agent.pid"; sleep 300`,
      inner: `${orphan("second")}; sleep 300`,
    });
    const hail = machine.start(["outer", "x"]);
    const orphans = [await machine.pid("first"), await machine.pid("second")];
    machine.write("go", "");
    await machine.pid("agent");
    assert.deepEqual(orphans.map(isAlive), [true, false]);
    await interrupt(hail);
  },
  async "goes on if it was sent as a task"(machine) {
    machine.agents({
      outer: `${HAIL} send inner x >"$HOME/sent"; echo $$ >"$HOME/agent.pid"; sleep 300`,
      inner: `echo $$ >"$HOME/inner.pid"; ${gate()}; echo OK`,
    });
    const hail = machine.start(["outer", "x"]);
    await Promise.all([machine.pid("agent"), machine.pid("inner")]);
    await interrupt(hail);
    machine.write("go", "");
    assert.equal(await machine.ok(["wait", (await machine.json(["tasks"]))[0].id]), "OK");
  },
});

together("tagging an agent", onLinux(), {
  async "keeps a variable whose name no shell could use"(machine) {
    const words = limitTagWords("0123456789abcdef", false, { "odd.name": "kept" });
    const agent = machine.spawn("env", ["odd.name=kept", ...words, "printenv", "odd.name"]);
    assert.equal((await agent.done).stdout, "kept\n");
  },
  async "works under a hard limit on memory, as a cluster sets it"(machine) {
    machine.fake(`${orphan("left")}; sleep 300`);
    const hail = machine.spawn("sh", ["-c", 'ulimit -m 8000000; exec "$@"', "sh", HAIL, "fake", "x"]);
    const left = await machine.pid("left");
    await interrupt(hail);
    assert.ok(!isAlive(left));
  },
});
