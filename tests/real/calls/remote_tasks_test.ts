// A task on an SSH host goes on without its link and without hail.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import {
  KEPT_FOLDER,
  keptFolders,
  killEverything,
  processesOf,
  startFarHost,
  untilNothingIsLeft,
} from "../../support/overnight.ts";
import { locate, needs } from "../../support/programs.ts";
import { filesHolding } from "../../support/questions.ts";
import { send } from "../../support/tasks.ts";
import { together } from "../../support/together.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const BEGIN = 'echo x >>"$HOME/runs"; echo "first half"; echo $$ >"$HOME/agent.pid"';
const WORK = `${BEGIN}; ${gate()}; echo "second half"`;

async function start(machine: Machine, body: string, flags: string[] = [], settings = {}) {
  const { far, link } = await startFarHost(machine);
  machine.configure({ agents: { far: { host: "box", command: far.script("agent", body), ...settings } } });
  const { id } = await send(machine, "far", "x", ...flags);
  const agent = await far.pid("agent");
  await until("its first words are stored", () => machine.query("SELECT 1 FROM events").length > 0);
  return { far, link, id, agent };
}

const untilAway = (machine: Machine) =>
  until("it is out of reach", () => machine.query("SELECT 1 FROM calls WHERE away_since").length > 0);

together("a remote task", needs("sshd"), {
  async "is out of reach while the link is down, and a follower then sees no gap and no repeat"(machine) {
    const { far, link, id } = await start(machine, `${BEGIN}; ${gate()}; seq -f 'é%g' 200000`);
    const tail = machine.start(["tail", id, "--json"]);
    link.takeDown();
    await untilAway(machine);
    const status = await machine.ok(["status", id]);
    assert.match(status, /working, out of reach[^]*now: out of reach: .*box/);
    assert.doesNotMatch(status, /Check the connection|ssh box true/, "hail is trying again itself");
    assert.match(await machine.ok(["tasks"]), /out of reach/);
    for (const path of globSync(`${far.path(KEPT_FOLDER)}{,/**}`)) {
      assert.equal(Deno.statSync(path).mode! & 0o077, 0, path);
    }
    far.write("go", "");
    link.restore();
    const lines = Array.from({ length: 200_000 }, (_, i) => `é${i + 1}\n`).join("");
    const events = jsonLines((await tail.done).stdout);
    const said = events.filter(({ type }) => type === "text").map(({ text }) => text).join("");
    assert.ok(said.trim() === `first half\n${lines}`.trim());
    assert.equal(events.at(-1).outcome, "answered");
    await untilNothingIsLeft(far);
  },

  async "whose worker is killed gives its place to the queue, with nobody looking"(machine) {
    const { far, id } = await start(machine, WORK);
    machine.configure(`${machine.read(machine.configPath)}\n[tasks]\nmax_running = 1\n`);
    await send(machine, "far", "next");
    signal(machine.ownerOf(id), "SIGKILL");
    far.write("go", "");
    await until("the queued task has run", () => far.lines("runs").length === 2);
    assert.equal(await machine.ok(["wait", id]), "first half\nsecond half");
  },

  async "that finished while hail was dead is answered after its deadline, with its files and its check"(
    machine,
  ) {
    const { far, link } = await startFarHost(machine);
    const commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m First";
    await far.spawn("sh", ["-c", `git init -q project && cd project && ${commit}`]).done;
    const command = far.script("agent", `${WORK}; echo new >made.txt`);
    machine.configure({ agents: { far: { host: "box", command, cwd: "~/project" } } });
    const check = `touch by-check; echo x >>"$HOME/checks"; ${gate("pass")}; test -e made.txt`;
    const env = { ANTHROPIC_API_KEY: "made-up-variable-of-the-sender" };
    const [{ id }] = await machine.json([
      "send",
      "far",
      "x",
      "--timeout=60",
      "--worktree",
      `--check=${check}`,
    ], { env });
    const agent = await far.pid("agent");
    await until("its first words are stored", () => machine.query("SELECT 1 FROM events").length > 0);
    await killEverything(machine);
    assert.deepEqual(filesHolding(machine, env.ANTHROPIC_API_KEY), []);
    far.write("go", "");
    await untilGone(agent);
    using journal = new DatabaseSync(machine.path(".hail/hail.db"));
    journal.exec("UPDATE messages SET ts = ts - 3600");
    assert.match(await machine.ok(["status", id]), /working/);
    await until("the check runs", () => far.has("checks"));
    await killEverything(machine);
    link.cut();
    far.write("pass", "");
    const [task] = await machine.json(["wait", id]);
    assert.deepEqual([task.outcome, task.result], ["answered", "first half\nsecond half\n"]);
    assert.deepEqual([task.changes.files.map(({ path }) => path), task.check.passed], [["made.txt"], true]);
    assert.doesNotMatch(await machine.ok(["diff", id]), /by-check/);
    assert.deepEqual([far.lines("runs").length, far.lines("checks").length], [1, 1]);
    await untilNothingIsLeft(far);
  },

  async "is ended by its host at the deadline"(machine) {
    const { far, id, agent } = await start(machine, WORK, ["--timeout=8"]);
    await killEverything(machine);
    await untilGone(agent);
    const [task] = jsonLines((await machine.hail(["wait", id, "--json"])).stdout);
    assert.deepEqual([task.outcome, task.result.trim()], ["timed_out", "first half"]);
    await untilNothingIsLeft(far);
  },

  async "is interrupted by a reboot of its host, and is not run again"(machine) {
    const { far, link, id } = await start(machine, WORK);
    link.takeDown();
    await killEverything(far);
    link.restore();
    const [task] = jsonLines((await machine.hail(["wait", id, "--json"])).stdout);
    assert.deepEqual([task.outcome, task.result.trim()], ["interrupted", "first half"]);
    assert.match(task.error, /box restarted/);
    assert.equal(far.lines("runs").length, 1);
    await untilNothingIsLeft(far);
  },

  async "outlives a shutdown here, and a broken agents file"(machine) {
    const { far, id } = await start(machine, WORK);
    const [worker, config] = [machine.ownerOf(id), machine.read(machine.configPath)];
    signal(worker, "SIGTERM");
    await untilGone(worker);
    machine.configure({ agents: { other: { command: "cat" } } });
    await until(
      "the cause is shown",
      async () => /out of reach: .*far/.test(await machine.ok(["status", id])),
    );
    await killEverything(machine);
    machine.configure(config);
    far.write("go", "");
    assert.equal(await machine.ok(["wait", id]), "first half\nsecond half");
  },

  async "gets a cancel once it is in reach again"(machine) {
    const { far, link, id, agent } = await start(machine, WORK);
    link.takeDown();
    await untilAway(machine);
    await machine.fails(75, ["cancel", id], /out of reach[^]*kept until[^]*--force/);
    await killEverything(machine);
    assert.ok(isAlive(agent));
    link.restore();
    assert.equal(jsonLines((await machine.hail(["wait", id, "--json"])).stdout)[0].status, "cancelled");
    assert.ok(!isAlive(agent));
    await untilNothingIsLeft(far);
  },

  async "can be given up, and the next task there ends it and removes what has expired"(machine) {
    const { far, link, id } = await start(machine, `case $(cat) in *again*) echo OK; exit ;; esac; ${WORK}`);
    link.takeDown();
    await untilAway(machine);
    const { code, stdout, stderr } = await machine.hail(["cancel", id, "--force"]);
    assert.equal(code, 0);
    assert.match(stdout + stderr, /cancelled[^]*may still be running on its host/);
    await until("its worker has gone", () => processesOf(machine).length === 0);
    const old = new Date(Date.now() - 8 * 86_400_000);
    far.write(`${KEPT_FOLDER}/old/1/out`, "never collected");
    far.write(`${KEPT_FOLDER}/young/1/out`, "another machine's");
    for (const path of ["old/1/out", "old/1", "old", "young"]) {
      Deno.utimeSync(far.path(`${KEPT_FOLDER}/${path}`), old, old);
    }
    link.restore();
    assert.equal(await machine.ok(["wait", (await send(machine, "far", "again")).id]), "OK");
    await until("only the young one is left", () => keptFolders(far).join() === "young");
    await until("the agent has ended", () => processesOf(far).length === 0);
  },

  async "that nobody collects is removed by its host after 7 days, and not before"(machine) {
    const { far, agent } = await start(machine, WORK);
    await killEverything(machine);
    far.write("go", "");
    await untilGone(agent);
    await until(
      "its removal is due",
      () => processesOf(far).some(({ command }) => /^sleep 3600/.test(command)),
    );
    const job = far.path(`${KEPT_FOLDER}/${keptFolders(far)[0]}`);
    await until(
      "its keeper has gone",
      () => !processesOf(far).some(({ command }) => /^(sleep 1|tail) /.test(command)),
    );
    // As the hourly look would, after so many days.
    const lookAfter = async (days: number) => {
      const then = new Date(Date.now() - days * 86_400_000);
      for (const path of globSync(`${job}{,/**}`)) Deno.utimeSync(path, then, then);
      await far.spawn("sh", ["-c", `echo look 1<>"${job}/1/events"`]).done;
    };
    await lookAfter(6.99);
    // More than a pipe holds, so this returns only once the look above is over.
    await far.spawn("sh", ["-c", `head -c 70000 /dev/zero | tr '\\0' x 1<>"${job}/1/events"`]).done;
    assert.match(Deno.readTextFileSync(`${job}/1/out`), /second half/);
    await lookAfter(7.01);
    await untilNothingIsLeft(far);
  },

  async "sweeps what has expired when it connects, and prune ends and removes one that was given up"(
    machine,
  ) {
    const { far, link, id } = await start(machine, WORK);
    const old = new Date(Date.now() - 8 * 86_400_000);
    far.write(`${KEPT_FOLDER}/old/1/out`, "never collected");
    for (const path of ["old/1/out", "old/1", "old"]) {
      Deno.utimeSync(far.path(`${KEPT_FOLDER}/${path}`), old, old);
    }
    link.cut();
    await until("it is swept", () => !keptFolders(far).includes("old"));
    link.takeDown();
    await untilAway(machine);
    await machine.hail(["cancel", id, "--force"]);
    await until("its worker has gone", () => processesOf(machine).length === 0);
    link.restore();
    await machine.ok(["prune", "--days=0"]);
    await untilNothingIsLeft(far);
  },

  async "connects afresh when its link falls silent"(machine) {
    const { far, link, id } = await start(machine, WORK);
    link.freeze();
    far.write("go", "");
    await untilAway(machine);
    link.restore();
    assert.equal(await machine.ok(["wait", id]), "first half\nsecond half");
    await untilNothingIsLeft(far);
  },

  async "fails at once where it cannot start, and a pinned key's says that it cannot detach"(machine) {
    const { far } = await startFarHost(machine);
    far.script("pinned-command", "echo OK");
    machine.configure({
      agents: {
        lost: { host: "box", command: "cat", cwd: "/nowhere" },
        missing: { host: "box", command: "no-such-program" },
        pinned: { host: "pinned", preset: "claude", forced_command: true },
      },
    });
    const endOf = async (agent: string) =>
      (await machine.hail(["wait", (await send(machine, agent, "x")).id])).stderr;
    assert.match(await endOf("lost"), /there is no folder \/nowhere on box/);
    assert.match(await endOf("missing"), /no-such-program/);
    assert.match((await machine.hail(["send", "pinned", "x"])).stderr, /pinned key.*cannot detach/);
    await untilNothingIsLeft(far);
  },
});

for (const [name, shell] of [["bash", "/bin/bash --posix"], ["BusyBox alone", "sh"]]) {
  Deno.test(`a remote task outlives hail on a host with ${name}`, needs("sshd", "busybox"), async () => {
    await using machine = new Machine();
    const { far } = await startFarHost(machine, { server: `ForceCommand exec "$HOME/tools/login"` });
    Deno.mkdirSync(far.path("busybox"));
    const tools = "sh cat sleep ps awk grep tr tail wc mkdir mkfifo mv rm rmdir find".split(" ");
    for (const tool of tools) Deno.symlinkSync(locate("busybox")!, far.path(`busybox/${tool}`));
    far.script("login", `echo Welcome; ${shell === "sh" ? 'PATH="$HOME/busybox"' : ""} exec ${shell}`);
    const interruptible = `sh -c 'kill -INT $$; echo "SIGINT is ignored"'; umask`;
    machine.configure({
      agents: { far: { host: "box", command: far.script("agent", `${WORK}; ${interruptible}`) } },
    });
    const { id } = await send(machine, "far", "x");
    await far.pid("agent");
    await killEverything(machine);
    far.write("go", "");
    assert.match(await machine.ok(["wait", id]), /^first half\nsecond half\n00[02]2$/);
    await untilNothingIsLeft(far);
  });
}
