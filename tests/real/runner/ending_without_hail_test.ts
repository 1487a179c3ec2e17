// Deadlines and stops hold while hail is suspended, and where processes cannot be listed or their variables read.

import assert from "node:assert/strict";
import { installFakeSsh } from "../../support/fake_ssh.ts";
import { gate, HAIL, type Machine, ROOT } from "../../support/machine.ts";
import { needs, OWN_MOUNTS } from "../../support/programs.ts";
import { endsWith, idOf } from "../../support/questions.ts";
import { startSshd } from "../../support/sshd.ts";
import { IS_LIKE_MAC, SETSID } from "../../support/system.ts";
import { together } from "../../support/together.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const WORKING = `echo half; echo $$ >"$HOME/agent.pid"; sleep 300`;
/** Ignores TERM, as does its child in another session. */
const DEAF =
  `trap '' TERM; ${SETSID} sleep 300 & echo $! >"$HOME/child.pid"; echo $$ >"$HOME/agent.pid"; wait`;
/** As an agent's shell tool does it: a session of its own works for a while, and leaves a process behind. */
const ORPHANING = `${SETSID} env -i sh -c 'sleep 5; sleep 300 & echo $! >"$0"' "$HOME/left" >/dev/null 2>&1
mv "$HOME/left" "$HOME/orphan.pid"; sleep 300`;

for (const place of ["local", "over SSH"]) {
  const start = async (machine: Machine, body: string, args: string[]) => {
    const host = place === "local" ? machine : (await startSshd(machine)).far;
    const command = host.script("agent", body);
    machine.configure({ agents: { fake: { command, ...(host !== machine && { host: "box" }) } } });
    const hail = machine.start([...args, "fake", "x"]);
    return { host, hail, agent: await host.pid("agent") };
  };

  together(`while hail is suspended (${place})`, place === "local" ? {} : needs("sshd"), {
    async "the timeout ends the agent"(machine) {
      const { hail, agent } = await start(machine, WORKING, ["--timeout=4"]);
      hail.kill("SIGSTOP");
      await until("the agent has ended", () => !isAlive(agent), 15_000);
      assert.equal((await hail.done).code, 75);
      assert.match(machine.lastText(), /timed out after 4 s[^]*half$/);
    },
    async "stop ends the agent"(machine) {
      const { hail, agent } = await start(machine, WORKING, ["--thread=t-a"]);
      hail.kill("SIGSTOP");
      await machine.ok(["stop", "t-a"]);
      assert.ok(!isAlive(agent));
      assert.equal((await hail.done).code, 7);
    },
    async "cancel ends the agent of a task"(machine) {
      const { hail, agent } = await start(machine, WORKING, ["send"]);
      await hail.done;
      const task = (await machine.json(["tasks"]))[0].id;
      signal(machine.ownerOf(task), "SIGSTOP");
      assert.match(await machine.ok(["cancel", task]), /cancelled/);
      assert.ok(!isAlive(agent));
    },
    async "an answer that is larger than a pipe is kept whole"(machine) {
      const body = `echo $$ >"$HOME/agent.pid"; ${gate()}; yes answer | head -n 100000`;
      const { host, hail } = await start(machine, body, ["--timeout=4"]);
      hail.kill("SIGSTOP");
      host.write("go", "");
      const { code, stdout } = await hail.done;
      assert.deepEqual([code, stdout.length], [0, 700_000]);
    },
  });
}

/** The watchdog's script alone, with this test as a hail that never answers. */
const watchdogIn = (shell: string) => async (machine: Machine) => {
  const agent = machine.spawn("sleep", ["300"]);
  const [program, ...args] = shell.split(" ");
  const watchdog = machine.spawn(program, args, { stdin: null });
  watchdog.send(`. "${ROOT}/src/runner/family.sh"; . "${ROOT}/src/runner/watchdog.sh"
each_order() { "$1" 1 'end_family ${agent.pid} "" ""' ${agent.pid} 1 ''; }; await_hail\n`);
  assert.equal((await agent.done).code, 143);
  await until("it says so", () => watchdog.soFar.stdout === "enforced 1\n");
};

together("while hail is suspended", needs("busybox", "dash"), {
  "dash can be the watchdog": watchdogIn("dash"),
  "BusyBox can be the watchdog": watchdogIn("busybox sh"),
  async "the clock stands still for a question that is asked and answered meanwhile"(machine) {
    machine.fake(
      `echo $$ >"$HOME/agent.pid"; ${gate()}; ${HAIL} human ask -t Go? --transport local </dev/null 2>/dev/null; ${
        gate("end")
      }`,
      { timeout: 6 },
    );
    const hail = machine.start(["fake", "x"]);
    await machine.pid("agent");
    const [mostOfIt, allOfIt] = [AbortSignal.timeout(5000), AbortSignal.timeout(8000)];
    hail.kill("SIGSTOP");
    machine.write("go", "");
    const id = await idOf(machine, "Go?");
    await until("most of the timeout has passed", () => mostOfIt.aborted);
    await machine.ok(["human", "answer", id, "--text", "Yes"]);
    await until("all of it has", () => allOfIt.aborted);
    machine.write("end", "");
    await endsWith(hail, 0, "Yes\n");
  },
  async "killing it ends an orphan without variables that was made meanwhile"(machine) {
    // hail gives the agent its message after it has told the watchdog of it.
    machine.fake(`cat >/dev/null; echo $$ >"$HOME/agent.pid"; ${gate()}; ${ORPHANING}`);
    const hail = machine.start(["fake", "x"]);
    await machine.pid("agent");
    hail.kill("SIGSTOP");
    machine.write("go", "");
    const orphan = await machine.pid("orphan");
    hail.kill("SIGKILL");
    await untilGone(orphan);
  },
});

/** Starts hail as on macOS: without /proc, and with a ps that shows no variables. `before` runs ahead of each ps. */
function startWithoutProc(machine: Machine, before: string, args: string[]) {
  if (IS_LIKE_MAC) {
    machine.script("ps", `${before}\nexec /bin/ps "$@"`);
    return machine.start(args);
  }
  const proc = `${machine.root}/proc`;
  Deno.mkdirSync(proc);
  machine.script(
    "ps",
    `${before}
[ "$1" != axeww ] || { shift; set -- axww "$@"; }
exec unshare --mount sh -c 'mount --rbind "$0" /proc && exec /bin/ps "$@"' ${proc} "$@"`,
  );
  // Deno itself must still find its own file.
  const hide = `mount --rbind /proc ${proc} && mount -t tmpfs none /proc &&
ln -s ${proc}/self /proc/self && exec "$@"`;
  return machine.spawn("unshare", [...OWN_MOUNTS, "sh", "-c", hide, "sh", HAIL, ...args]);
}

for (const place of ["local", "on the far side"]) {
  const install = (machine: Machine, body: string) => {
    installFakeSsh(machine, `${SETSID} /bin/sh -c "$*"; exit`);
    machine.fake(body, place === "local" ? {} : { host: "box" });
  };

  /** Interrupts an agent that has written `names` down, and returns hail's words once those have all ended. */
  const interrupt = async (machine: Machine, hail: ReturnType<Machine["start"]>, names: string[]) => {
    const family = await Promise.all(names.map((name) => machine.pid(name)));
    hail.kill("SIGTERM");
    await until("the family has ended", () => !family.some(isAlive), 12_000);
    return (await hail.done).stderr;
  };

  together(`ending a family (${place})`, needs("unshare"), {
    async "finds an orphan in another session that has no variables"(machine) {
      install(machine, ORPHANING);
      assert.doesNotMatch(await interrupt(machine, machine.start(["fake", "x"]), ["orphan"]), /may still/);
    },
    async "finds it through ps alone"(machine) {
      install(machine, ORPHANING);
      const hail = startWithoutProc(machine, "", ["fake", "x"]);
      assert.doesNotMatch(await interrupt(machine, hail, ["orphan"]), /may still/);
    },
    async "with ps refused, sends TERM and then KILL to its group, and claims no success"(machine) {
      install(
        machine,
        `trap 'touch "$HOME/warned"' TERM; echo $$ >"$HOME/agent.pid"; while :; do sleep 0.1; done`,
      );
      const hail = startWithoutProc(machine, "exit 126", ["fake", "x"]);
      assert.match(await interrupt(machine, hail, ["agent"]), /may still be running/);
      assert.ok(machine.has("warned"));
    },
    async "with ps refused, still happens when hail is killed"(machine) {
      // The message comes once the watchdog knows the agent's group, which nothing else can tell it here.
      install(machine, `cat >/dev/null; ${DEAF}`);
      const hail = startWithoutProc(machine, "exit 126", ["fake", "x"]);
      const agent = await machine.pid("agent");
      hail.kill("SIGKILL");
      await untilGone(agent);
    },
    async "with a slow ps, gets as far as KILL in time"(machine) {
      install(machine, DEAF);
      await interrupt(machine, startWithoutProc(machine, "sleep 2", ["fake", "x"]), ["agent", "child"]);
    },
    async "with a ps that hangs, ends its group in time, and claims no success"(machine) {
      install(machine, DEAF);
      const hail = startWithoutProc(machine, 'echo $$ >>"$HOME/ps.pid"; exec sleep 300', ["fake", "x"]);
      assert.match(await interrupt(machine, hail, ["agent"]), /may still be running/);
    },
  });
}
