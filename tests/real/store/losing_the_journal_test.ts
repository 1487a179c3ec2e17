// Deadlines, stops and answers hold while another program has the journal's lock, or hail's home is swapped.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { untilDelivered } from "../../support/journal_rows.ts";
import { gate, type Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { together } from "../../support/together.ts";
import { isAlive, until, untilGone } from "../../support/waiting.ts";

const STARTED = 'echo x >>"$HOME/runs"; echo $$ >"$HOME/agent.pid"';
const CHATTY = `${STARTED}; ${gate()}; while echo more; do sleep 0.1; done`;
const ANSWERING = `${STARTED}; ${gate()}; echo precious`;
const SEND = ["send", "fake", "x", "--ref", "r"];
/** Well below the 15 s that a write would wait for the lock. */
const PROMPTLY_MS = 13_000;

function holdLock(machine: Machine) {
  const database = new DatabaseSync(machine.path(".hail/hail.db"), { timeout: 15_000 });
  database.exec("BEGIN IMMEDIATE");
  return database;
}

async function promptly<T>(work: Promise<T>) {
  const start = performance.now();
  const result = await work;
  assert.ok(performance.now() - start < PROMPTLY_MS, "It waited for the lock.");
  return result;
}

together("while another program holds the journal's lock", {}, {
  async "a timeout holds, and is recorded afterwards"(machine) {
    machine.fake(CHATTY, { timeout: 4 });
    const hail = machine.start(["fake", "x"]);
    const agent = await machine.pid("agent");
    {
      using _ = holdLock(machine);
      machine.write("go", "");
      assert.equal((await promptly(hail.done)).code, 75);
      assert.ok(!isAlive(agent));
    }
    assert.match((await machine.json(["log"]))[1].text, /timed out after 4 s[^]*more/);
  },
  async "an ask that cannot start gives up at its timeout"(machine) {
    machine.fake("echo OK");
    await machine.ok(["fake", "x"]);
    using _ = holdLock(machine);
    await promptly(machine.fails(75, ["fake", "x", "--timeout=2"], /Another program is holding it/));
  },
  async "a reply is printed at once, and recorded afterwards"(machine) {
    machine.fake(ANSWERING);
    const hail = machine.start(["fake", "x"]);
    await machine.pid("agent");
    {
      using _ = holdLock(machine);
      machine.write("go", "");
      await promptly(endsWith(hail, 0, "precious\n"));
      assert.equal((await machine.json(["log"])).length, 1);
    }
    assert.deepEqual((await machine.json(["log"])).map(({ kind, text }) => [kind, text]), [
      ["ask", "x"],
      ["reply", "precious"],
    ]);
    assert.deepEqual([...Deno.readDirSync(machine.path(".hail/pending"))], []);
  },
  async "stop ends the agent, and says that it is not recorded"(machine) {
    machine.fake(CHATTY);
    const hail = machine.start(["fake", "x", "--thread=t-a"]);
    const agent = await machine.pid("agent");
    using _ = holdLock(machine);
    await machine.fails(75, ["stop", "t-a"], /calls have ended, but another program/);
    assert.ok(!isAlive(agent));
    assert.equal((await hail.done).code, 7);
  },
  async "cancel ends the agent, and the task counts as cancelled"(machine) {
    machine.fake(CHATTY);
    const [{ id }] = await machine.json(SEND);
    const agent = await machine.pid("agent");
    {
      using _ = holdLock(machine);
      await machine.fails(75, ["cancel", id], /calls have ended/);
      assert.ok(!isAlive(agent));
    }
    await until("it is cancelled", async () => /cancelled/.test((await machine.hail(["status", id])).stdout));
  },
  async "a tap reaches its asker and is recorded afterwards, and the daemon goes on"(machine) {
    const { telegram } = await startTelegram(machine);
    const asker = startAsking(machine, "Go?", ["--default", "Yes"]);
    const post = await telegram.post(/Go\?/);
    await untilDelivered(machine);
    {
      using _ = holdLock(machine);
      telegram.tap(post, "No");
      await promptly(endsWith(asker, 0, "No\n"));
      assert.match((await promptly(machine.hail(["daemon", "status"]))).stdout, /^running/);
    }
    await until("it is recorded", () => machine.kinds().includes("answer"));
    assert.equal(machine.lastText(), "No");
  },
  async "a typed answer reaches its asker exactly, and only the first counts"(machine) {
    const asker = startAsking(machine, "Key?", ["--transport", "local"]);
    const id = await idOf(machine, "Key?");
    const text = `ghp_${"aB3dE6gH9".repeat(4)}`;
    using _ = holdLock(machine);
    await machine.ok(["human", "answer", id, "--text", text]);
    await promptly(endsWith(asker, 0, `${text}\n`));
    assert.match((await machine.hail(["human", "answer", id, "--text", "Other"])).stderr, /already has/);
    assert.ok(!machine.read(`.hail/pending/${id}.answer`).includes(text));
  },
  async "the watchdog keeps the timeout of a server that is stuck on it"(machine) {
    machine.fake(`trap 'exit 0' TERM; echo half; ${STARTED}; sleep 300 & wait`, { timeout: 3 });
    const server = startMcp(machine);
    const first = server.call("hail_ask", { agent: "fake", message: "One" });
    const agent = await machine.pid("agent");
    let second;
    {
      using _ = holdLock(machine);
      second = server.call("hail_send", { agent: "fake", message: "Two" });
      await promptly(untilGone(agent));
      machine.script("fake-agent", "echo OK");
    }
    assert.match((await first).text, /timed out after 3 s/);
    await second;
  },
});

async function shell(machine: Machine, command: string) {
  const { code, stderr } = await machine.spawn("sh", ["-c", command]).done;
  assert.equal(code, 0, stderr);
}

together("when hail's home is swapped under running work", {}, {
  async "a task that the copy knows still runs, once, and its result arrives"(machine) {
    machine.fake(ANSWERING);
    const [{ id }] = await machine.json(SEND);
    await machine.pid("agent");
    await shell(machine, "cp -a .hail copy && rm -r .hail && mv copy .hail");
    assert.match(await machine.ok(["status", id]), /working/);
    assert.equal((await machine.json(SEND))[0].id, id);
    machine.write("go", "");
    assert.equal(await machine.ok(["wait", id]), "precious");
    assert.equal(machine.lines("runs").length, 1);
  },
  async "a task that the copy knows can be cancelled"(machine) {
    machine.fake(ANSWERING);
    const [{ id }] = await machine.json(SEND);
    const agent = await machine.pid("agent");
    await shell(machine, "cp -a .hail copy && rm -r .hail && mv copy .hail");
    assert.match(await machine.ok(["cancel", id]), /cancelled/);
    assert.ok(!isAlive(agent));
  },
  ...Object.fromEntries(
    Object.entries({ deleted: "rm -r .hail", "an older copy": "rm -r .hail && mv old .hail" }).map((
      [name, swap],
    ) => [`no task starts beside one that is lost, if it is ${name}`, async (machine: Machine) => {
      machine.fake(ANSWERING);
      await machine.ok(["tasks"]);
      await shell(machine, "cp -a .hail old");
      const [{ id }] = await machine.json(SEND);
      const worker = machine.ownerOf(id);
      machine.write("worker.pid", `${worker}\n`);
      await machine.pid("agent");
      await shell(machine, swap);
      await machine.fails(7, SEND, new RegExp(`deleted or replaced while task ${id}.*kill ${worker}`));
      assert.equal(machine.lines("runs").length, 1);
      machine.write("go", "");
      await untilGone(worker);
      assert.deepEqual(machine.kinds(), []);
      await machine.ok(["wait", (await machine.json(SEND))[0].id]);
    }]),
  ),
  async "an ask still prints its reply, and says that it is not recorded"(machine) {
    machine.fake(ANSWERING);
    const hail = machine.start(["fake", "x"]);
    await machine.pid("agent");
    await shell(machine, "rm -r .hail && touch go");
    await endsWith(hail, 0, "precious\n", /not recorded.*deleted or replaced/);
    assert.ok(!machine.has(".hail"));
  },
  async "the daemon ends"(machine) {
    await startTelegram(machine);
    await machine.ok(["daemon", "start"]);
    await shell(machine, "rm .hail/hail.db*");
    await untilGone(...machine.daemons());
    assert.match(machine.read(".hail/daemon.log"), /journal was deleted or replaced/);
  },
  async "a server refuses to go on, and leaves the new journal alone"(machine) {
    machine.fake(`${STARTED}; echo OK`);
    const server = startMcp(machine);
    const ask = () => server.call("hail_ask", { agent: "fake", message: "x" });
    await ask();
    await shell(machine, "rm -r .hail");
    await machine.ok(["fake", "x"]);
    assert.match((await ask()).text, /deleted or replaced/);
    assert.equal(machine.lines("runs").length, 2);
    assert.deepEqual(machine.kinds(), ["ask", "reply"]);
  },
});
