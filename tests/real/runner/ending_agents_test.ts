// Each promise about ending an agent must hold on this machine and through a real sshd.

import assert from "node:assert/strict";
import { skippingClock } from "../../support/clock.ts";
import { untilPartialReplySaved } from "../../support/journal_rows.ts";
import { gate, HAIL, Machine, ROOT } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { installOwnSleep, SETSID } from "../../support/system.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

/** Ignores TERM, and leaves one child in its group, one in a session of its own, and one orphaned there too. */
const STUBBORN = `trap '' TERM
echo 'half an answer'
sleep 300 & echo $! >"$HOME/child.pid"
${SETSID} env -i sleep 300 & echo $! >"$HOME/session.pid"
(${SETSID} own-sleep 300 >/dev/null 2>&1 & echo $! >"$HOME/orphan.pid")
echo $$ >"$HOME/agent.pid"
wait`;

const familyOn = (host: Machine) =>
  Promise.all(["agent", "child", "session", "orphan"].map((name) => host.pid(name)));

function everywhere(name: string, test: (machine: Machine, agent: Install) => Promise<void>) {
  for (const isRemote of [false, true]) {
    Deno.test(`${name} (${isRemote ? "over SSH" : "local"})`, isRemote ? needs("sshd") : {}, async () => {
      await using machine = new Machine();
      const host = isRemote ? (await startSshd(machine)).far : machine;
      installOwnSleep(host.path("tools"));
      await test(machine, (body, settings = {}) => {
        const program = host.script("agent", body);
        const command = settings.preset ? { bin: program } : { command: program };
        machine.configure({
          agents: { fake: { ...command, ...settings, ...(isRemote && { host: "box" }) } },
        });
        return host;
      });
    });
  }
}
type Install = (body: string, settings?: Record<string, unknown>) => Machine;

everywhere("a timeout ends every descendant and keeps the partial reply", async (machine, agent) => {
  const host = agent(STUBBORN, { timeout: 3 });
  const clock = await skippingClock(machine);
  const failing = machine.fails(75, ["fake", "x"], /timed out after 3 s/);
  await Promise.race([failing, familyOn(host)]);
  clock.advance(3);
  const stderr = await failing;
  assert.doesNotMatch(stderr, /may still be running/);
  assert.deepEqual((await familyOn(host)).filter(isAlive), []);
  assert.deepEqual(machine.kinds(), ["ask", "error"]);
  assert.match(machine.lastText(), /timed out[^]*half an answer$/);
});

for (const name of ["SIGINT", "SIGTERM"] as const) {
  everywhere(`${name} ends every descendant, exits 130 and is journalled`, async (machine, agent) => {
    const host = agent(STUBBORN);
    const hail = machine.start(["fake", "x"]);
    const family = await familyOn(host);
    // As a terminal does it: to the whole group.
    signal(-hail.pid, name);
    assert.equal((await hail.done).code, 130);
    assert.deepEqual(family.filter(isAlive), []);
    assert.match(machine.lastText(), new RegExp(`interrupted by ${name}[^]*half an answer$`));
  });
}

everywhere(
  "killing hail outright ends the agent, and the next look records the outcome",
  async (machine, agent) => {
    const host = agent(STUBBORN);
    const hail = machine.start(["fake", "x"]);
    const family = await familyOn(host);
    await untilPartialReplySaved(machine);
    signal(-hail.pid, "SIGKILL");
    await hail.done;
    await untilGone(...family);
    assert.match((await machine.json(["log"]))[1].text, /hail was killed[^]*half an answer$/);
  },
);

everywhere("an agent gets TERM, and time to tidy up, before KILL", async (machine, agent) => {
  const host = agent(
    `trap 'sleep 0.3; touch "$HOME/tidied"; exit' TERM; echo $$ >"$HOME/agent.pid"; sleep 300 & wait`,
  );
  const hail = machine.start(["fake", "x"]);
  await host.pid("agent");
  hail.kill("SIGINT");
  await hail.done;
  assert.ok(host.has("tidied"));
});

everywhere("leftovers that hold the output neither delay the answer nor live on", async (machine, agent) => {
  for (const prefix of ["", SETSID]) {
    const host = agent(`echo DONE; ${prefix} own-sleep 300 & echo $! >"$HOME/left.pid"`);
    assert.equal(await machine.ok(["fake", "x"]), "DONE");
    await untilGone(await host.pid("left"));
  }
});

everywhere(
  "after a normal end, a service that the agent detached is left running",
  async (machine, agent) => {
    const host = agent(`${SETSID} sh -c 'echo $$ >"$HOME/service.pid"; exec sleep 300' >/dev/null 2>&1 &
sleep 300 >/dev/null 2>&1 & echo $! >"$HOME/left.pid"
until [ -s "$HOME/service.pid" ]; do sleep 0.05; done; echo started`);
    await machine.ok(["fake", "x"]);
    await untilGone(await host.pid("left"));
    assert.ok(isAlive(await host.pid("service")));
  },
);

everywhere(
  "a program that stays after its final result is ended, and the answer counts",
  async (machine, agent) => {
    const linger = 'echo $$ >"$HOME/agent.pid"; sleep 300';
    const host = agent(`echo '{"type":"result","result":"DONE"}'; ${linger}`, { preset: "claude" });
    assert.equal(await machine.ok(["fake", "x"]), "DONE");
    assert.ok(!isAlive(await host.pid("agent")));
    agent(`echo '{"answer":"DONE"}'; ${linger}`, { parser: "json:answer" });
    assert.equal(await machine.ok(["fake", "x"]), "DONE");
  },
);

everywhere("an agent that prints without end is stopped with a clear error", async (machine, agent) => {
  const host = agent('echo $$ >"$HOME/agent.pid"; exec yes');
  await machine.fails(6, ["fake", "x"], /printed more than 8 MiB/);
  assert.ok(!isAlive(await host.pid("agent")));
  assert.deepEqual(machine.kinds(), ["ask", "error"]);
});

everywhere(
  "an agent's gateway is spared, and the error says that work may go on there",
  async (machine, agent) => {
    const host = agent(
      `${SETSID} hermes-daemon gateway run >/dev/null 2>&1 &
echo $$ >"$HOME/agent.pid"; sleep 300`,
      { preset: "hermes" },
    );
    host.script("hermes-daemon", 'echo $$ >"$HOME/gateway.pid"; sleep 300 & echo $! >"$HOME/turn.pid"; wait');
    // The same words in the message, and so in the agent's own arguments, must not protect it.
    const hail = machine.start(["fake", "is hermes gateway run up?"]);
    const [agentPid, ...spared] = await Promise.all(
      ["agent", "gateway", "turn"].map((name) => host.pid(name)),
    );
    hail.kill("SIGTERM");
    assert.match((await hail.done).stderr, /may still be running in its gateway/);
    assert.deepEqual([agentPid, ...spared].map(isAlive), [false, true, true]);
  },
);

everywhere("an agent that never reads a large message still answers", async (machine, agent) => {
  agent("echo OK", { max_chars: 2_000_000 });
  assert.equal(await machine.ok(["fake"], { stdin: "x".repeat(1_000_000) }), "OK");
});

everywhere("the agent starts with SIGINT not ignored", async (machine, agent) => {
  agent("trap 'echo caught' INT; kill -INT $$");
  assert.equal(await machine.ok(["fake", "x"]), "caught");
});

Deno.test("ending an agent also ends the agent that it was consulting", async () => {
  await using machine = new Machine();
  installOwnSleep(machine.path("tools"));
  machine.configure({
    agents: { outer: { command: `${HAIL} inner x` }, inner: { command: machine.script("inner", STUBBORN) } },
  });
  const hail = machine.start(["outer", "x"]);
  const family = await familyOn(machine);
  hail.kill("SIGTERM");
  await hail.done;
  assert.deepEqual(family.filter(isAlive), []);
  assert.deepEqual((await machine.json(["log"])).map(({ kind }) => kind), ["ask", "ask", "error", "error"]);
});

Deno.test("ending an agent spares the SSH connection that its own ask opened", needs("sshd"), async () => {
  await using machine = new Machine();
  const { masters } = await startSshd(machine);
  const outer = `${HAIL} far x && echo $$ >"$HOME/agent.pid" && sleep 300`;
  machine.configure({ agents: { outer: { command: outer }, far: { host: "box", command: "echo OK" } } });
  const hail = machine.start(["outer", "x"]);
  await machine.pid("agent");
  hail.kill("SIGTERM");
  await hail.done;
  assert.equal((await masters()).length, 1);
});

Deno.test("under nohup, a hang-up does not end the ask", async () => {
  await using machine = new Machine();
  machine.fake(`echo $$ >"$HOME/agent.pid"; ${gate()}; echo OK`);
  const hail = machine.spawn("nohup", [HAIL, "fake", "x"]);
  await machine.pid("agent");
  hail.kill("SIGHUP");
  machine.write("go", "");
  assert.equal((await hail.done).stdout, "OK\n");
});

Deno.test("an answer that came in time counts, though hail was suspended past the timeout", async () => {
  await using machine = new Machine();
  machine.fake(`echo $$ >"$HOME/agent.pid"; ${gate()}; echo OK`, {
    timeout: 2,
  });
  const hail = machine.start(["fake", "x"]);
  const agent = await machine.pid("agent");
  hail.kill("SIGSTOP");
  const timeout = AbortSignal.timeout(2500);
  machine.write("go", "");
  await until("the agent has answered and the timeout has passed", () => !isAlive(agent) && timeout.aborted);
  hail.kill("SIGCONT");
  assert.equal((await hail.done).stdout, "OK\n");
});

Deno.test("a family is listed parents first, which is the order in which it gets TERM", async () => {
  await using machine = new Machine();
  const nest = machine.script(
    "nest",
    'echo $$ >>"$HOME/pids"; if [ "$1" = 0 ]; then echo $$ >"$HOME/last.pid"; exec sleep 300; fi; "$0" $(($1 - 1)); :',
  );
  machine.agents({
    fake: `"${nest}" 11 >/dev/null 2>&1 &
until [ -s "$HOME/last.pid" ]; do sleep 0.05; done
. "${ROOT}/src/runner/family.sh"; root=$! me=0; list_family ""`,
  });
  assert.deepEqual(
    (await machine.ok(["fake", "x"])).trim().split(" "),
    machine.read("pids").trim().split("\n"),
  );
});

// A local agent is in the group of hail's caller until `setsid` has run, and a remote task's keeper never leads one.
Deno.test("a run's groups are those that it made, and never the one that it was started in", async () => {
  await using machine = new Machine();
  const job = machine.script(
    "job",
    `sleep 300 &
${SETSID} sh -c 'echo $$ >"$HOME/session.pid"; exec sleep 300' &
trap 'kill $!' TERM; wait`,
  );
  machine.agents({
    fake: `"${job}" >/dev/null 2>&1 & job=$!
until [ -s "$HOME/session.pid" ]; do sleep 0.05; done
. "${ROOT}/src/runner/family.sh"; note_groups $job 20 2>/dev/null; echo $groups; kill $job`,
  });
  assert.equal(await machine.ok(["fake", "x"]), String(await machine.pid("session")));
});
