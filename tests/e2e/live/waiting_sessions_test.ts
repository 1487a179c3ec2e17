// Which session needs the person, for a question that comes through hail. A shell stands in for each program.

import assert from "node:assert/strict";
import { shellCommand } from "../../../src/base/text/shell_quote.ts";
import { connectClient } from "../../support/delegating.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";
import { HAIL } from "../../support/machine.ts";
import { idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const LOCAL = { human: { transports: ["local"] } };

/** A busy session, which runs hail as an agent's shell tool does. All are of one program, in one folder. */
async function openSession(machine: HubMachine, id: string) {
  const { pid, send } = machine.spawn("sh", [], { stdin: null, env: { CLAUDECODE: "1" } });
  const session = await machine.join({ id, pid, dir: machine.home, status: "busy" });
  return {
    ...session,
    pid,
    run: (...args: string[]) => send(`${shellCommand([HAIL, ...args])} </dev/null &\n`),
  };
}

/** The ids of the sessions that need the person. */
async function needy(machine: HubMachine) {
  await machine.daemon.tick();
  return (await machine.json(["sessions"])).filter(({ state }) => state === "waiting").map(({ id }) => id);
}

Deno.test("a question is of the session that runs its asker, in the turn that asked", async () => {
  await using machine = await HubMachine.start();
  const [one, two] = [await openSession(machine, "one"), await openSession(machine, "two")];
  startAsking(machine, "From a plain shell", [], { env: { HAIL_SELF: "claude" } });
  await idOf(machine, "From a plain shell");
  assert.deepEqual(await needy(machine), []);

  two.run("human", "ask", "-t", "Deploy?", "--agent", "reviewer");
  const id = await idOf(machine, "Deploy?");
  assert.deepEqual(await needy(machine), ["two"]);
  const { name } = two.row();
  assert.ok((await machine.hail(["sessions"])).stderr.includes(`${name} needs you: hail human answer ${id}`));
  const [{ waiting }] = await machine.json(["recap"]);
  assert.deepEqual(waiting.map(({ title }) => title).filter((title) => title.includes(name)), [
    `${name}: Deploy?`,
  ]);
  await machine.ok(["human", "answer", id, "--text=Yes"]);
  assert.deepEqual(await needy(machine), []);

  one.run("human", "ask", "-t", "Left open");
  await idOf(machine, "Left open");
  await machine.restart();
  const again = await machine.join({ id: "one", pid: one.pid, status: "busy" });
  assert.deepEqual(await needy(machine), ["one"]);
  again.finish("I have asked.");
  again.begin("Something else");
  assert.deepEqual(await needy(machine), []);
  await machine.join({ id: "cleared", instance: "one", pid: one.pid, status: "busy" });
  assert.deepEqual(await needy(machine), []);
});

Deno.test("a session needs you for an agent that it consults, and for a task only once it waits", async () => {
  await using machine = await HubMachine.start();
  const ask = `${shellCommand([HAIL])} human ask -t "From $HAIL_SELF" </dev/null`;
  machine.agents({
    helper: ask,
    middle: `${shellCommand([HAIL])} helper --thread aside Go </dev/null`,
  }, LOCAL);
  const [one, two] = [await openSession(machine, "one"), await openSession(machine, "two")];
  const answer = (id: string) => machine.ok(["human", "answer", id, "--text=Yes"]);
  one.run("middle", "Go");
  const consulted = await idOf(machine, "From helper");
  assert.deepEqual(await needy(machine), ["one"]);
  await answer(consulted);

  one.run("send", "helper", "Go");
  const sent = await idOf(machine, "From helper");
  assert.deepEqual(await needy(machine), []);
  const [{ task }] = await machine.json(["tasks"]);
  two.run("wait", task);
  await until("the session that waits needs you", async () => (await needy(machine)).join() === "two");
  await answer(sent);
  assert.deepEqual(await needy(machine), []);
});

Deno.test("hail_wait makes an earlier turn's question the running turn's", async () => {
  await using machine = await HubMachine.start();
  machine.fake("echo done", {}, { ...LOCAL, mcp: { wait_seconds: 1 } });
  const session = await machine.join({ pid: Deno.pid, status: "busy" });
  const { call } = await connectClient(machine);
  const { task } = await call("hail_ask_human", { title: "Deploy?" });
  assert.deepEqual(await needy(machine), [session.id]);
  session.finish("I have asked.");
  session.begin("Is there an answer?");
  await call("hail_status", { task });
  assert.deepEqual(await needy(machine), []);
  await call("hail_wait", { task });
  assert.deepEqual(await needy(machine), [session.id]);
});
