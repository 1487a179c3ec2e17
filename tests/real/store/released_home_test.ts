// The last release writes each home here, and the build under test then takes it over.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { startProject } from "../../support/contracts.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { startSession } from "../../support/live_session.ts";
import { gate, HAIL, Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { pageClient, pairClient } from "../../support/pairing.ts";
import { locate, needs } from "../../support/programs.ts";
import { endsWith, filesHolding, startAsking } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { secretMaker } from "../../support/secrets.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { isAlive, until, untilGone } from "../../support/waiting.ts";

const KEY = secretMaker()("ghp_~a36");
const RECORDER = 'cat >>"$HOME/prompts"; echo ran >>"$HOME/runs"';

function releasedMachine() {
  const machine = new Machine();
  machine.program = locate("released_hail")!;
  return machine;
}

const formatOf = (machine: Machine) => machine.query("PRAGMA user_version")[0].user_version;
const send = async (machine: Machine, ...args: string[]) => (await machine.json(["send", ...args]))[0];

Deno.test("a home of the last release opens whole", needs("released_hail", "tmux"), async () => {
  await using machine = releasedMachine();
  machine.agents({
    a: [fakeClaude(), { preset: "claude" }],
    keys: `echo "The key is ${KEY}"`,
    broken: "echo Broken >&2; exit 1",
    worker: `${RECORDER}; echo Deleted`,
  }, { human: { transports: ["local"] } });
  await machine.ok(["a", "Où est la clé ?", "--thread", "t1"]);
  await machine.ok(["note", "t1", "Be careful"]);
  await machine.ok(["stop", "t1"]);
  const [done, failed] = [
    await send(machine, "a", "Two", "--ref", "nightly"),
    await send(machine, "broken", "x"),
  ];
  await Promise.all([done, failed].map(({ id }) => machine.hail(["wait", id])));
  const uncollected = await send(machine, "keys", "Make a key");
  await until(
    "the key is made",
    async () => /completed/.test((await machine.ok(["tasks"])).split(uncollected.id)[1]),
  );
  const server = startMcp(machine, {}, ["--tools", "actions"]);
  const { data: { approval: outdated } } = await server.call("hail_prepare", {
    agent: "broken",
    message: "x",
  });
  const { data: { approval } } = await server.call("hail_prepare", {
    agent: "worker",
    message: "Delete the cache",
  });

  const session = await startSession(machine);
  session.begin("What is left?");
  session.finish("Only the docs.");
  const phone = await pairClient(machine);
  const project = startProject(machine);
  assert.ok((await project.open()).ok);
  // An asker that lives would hold the upgrade off. This one is lost with its question open, as in a power cut.
  const asker = startAsking(machine, "Deploy?");
  await until("it is asked", async () => /Deploy\?/.test(await machine.ok(["human", "pending"])));

  const views = [["log", "-n", "100"], ["tasks"], ["approvals"], ["audit"], ["usage"], ["devices"], [
    "mission",
    "status",
  ]];
  const show = () => Promise.all(views.map((args) => machine.json(args)));
  const before = await show();
  const [oldDaemon] = machine.daemons();
  await machine.ok(["daemon", "stop"]);
  await untilGone(oldDaemon);
  asker.kill();
  await asker.done;

  machine.program = HAIL;
  const after = await show();
  for (const [view, rows] of before.entries()) {
    assert.ok(rows.length > 0, views[view].join(" "));
    assert.partialDeepStrictEqual(after[view], rows);
  }
  assert.match(await machine.ok(["log"]), /Deploy\?[^]*its asker has gone/);
  assert.equal(await machine.ok(["wait", uncollected.id]), `The key is ${KEY}`);
  assert.partialDeepStrictEqual(await send(machine, "a", "Two", "--ref", "nightly"), {
    id: done.id,
    reused: true,
  });
  await machine.fails(
    5,
    ["a", "-c", "More"],
    new RegExp(`from before hail recorded folders: --thread ${done.thread}`),
  );
  for (const isTold of [true, false]) {
    const { stdout, stderr } = await machine.hail(["a", "More", "--thread", done.thread]);
    assert.match(stdout, /^Reply/);
    assert.equal(stderr.includes(`before hail recorded folders, so a runs in ${machine.home}.`), isTold);
  }
  await machine.fails(7, ["a", "More", "--thread", "t1"], /t1 was stopped/);
  assert.equal((await machine.json(["mission", "verify"]))[0].ok, true);

  machine.write(machine.configPath, machine.read(machine.configPath).replace("broken-agent", "worker-agent"));
  await (await openScreen(machine, ["approve", outdated])).shows(/settings of broken have changed[^]*exit=7/);
  const screen = await openScreen(machine, ["approve", approval]);
  await screen.shows(/Delete the cache[^]*Type yes/);
  await screen.press("yes", "Enter");
  await screen.shows(/exit=0/);
  await until("the approved request has run", () => machine.has("runs"));
  assert.deepEqual([machine.lines("runs"), /Delete the cache/.test(machine.read("prompts"))], [
    ["ran"],
    true,
  ]);

  await machine.ok(["daemon", "start"]);
  const [{ page }] = await machine.json(["daemon", "status"]);
  const stream = await pageClient(page, phone.cookie).listen(`session=${encodeURIComponent("shop/fix")}`);
  await until(
    "the phone shows the transcript",
    () => /What is left\?.*Only the docs\./.test(JSON.stringify(stream.frames)),
  );

  // What the last release kept beside its journal is pruned like the rest.
  await machine.ok(["daemon", "stop"]);
  await machine.ok(["prune", "--days", "0"]);
  assert.deepEqual(filesHolding(machine, KEY), []);
});

Deno.test(
  "the upgrade waits for the last release's tasks and questions, and then replaces its daemon",
  needs("released_hail"),
  async () => {
    await using machine = releasedMachine();
    const { telegram, table } = await startTelegram(machine, 100);
    machine.agents({ slow: `${RECORDER}; ${gate()}; echo "Done with ${KEY}"` }, {
      telegram: table,
      tasks: { max_running: 1 },
    });
    const [running, queued] = [
      await send(machine, "slow", "One", "--ref", "one"),
      await send(machine, "slow", "Two"),
    ];
    const asker = startAsking(machine, "Deploy?");
    const post = await telegram.post(/Deploy\?/);
    const [oldDaemon] = machine.daemons();

    machine.program = HAIL;
    const delay = new RegExp(
      `still at work on task ${running.id} \\(process \\d+\\).* question \\w+ \\(process ${asker.pid}\\)`,
    );
    for (const args of [["tasks"], ["send", "slow", "One", "--ref", "one"], ["daemon", "restart"]]) {
      await machine.fails(75, args, delay);
    }
    const waits = [running, queued].map(({ id }) => machine.start(["wait", id]));
    await until("the waits say why", () => waits.every(({ soFar }) => /still at work/.test(soFar.stderr)));
    assert.deepEqual([formatOf(machine), isAlive(oldDaemon)], [7, true]);

    telegram.tap(post, "No");
    await endsWith(asker, 0, "No\n");
    machine.write("go", "");
    for (const wait of waits) await endsWith(wait, 0, `Done with ${KEY}\n`);
    await untilGone(oldDaemon);
    assert.equal((await send(machine, "slow", "One", "--ref", "one")).reused, true);
    assert.deepEqual(machine.lines("runs"), ["ran", "ran"]);

    await until("a new daemon has started", () => machine.daemons().length === 2);
    const next = startAsking(machine, "Again?");
    telegram.tap(await telegram.post(/Again\?/), "Yes");
    await endsWith(next, 0, "Yes\n");
  },
);

Deno.test(
  "a server of the last release that was idle during the upgrade runs nothing afterwards",
  needs("released_hail"),
  async () => {
    await using machine = releasedMachine();
    machine.fake(`${RECORDER}; echo OK`);
    const server = startMcp(machine);
    assert.ok(!(await server.call("hail_ask", { agent: "fake", message: "One" })).isError);
    machine.program = HAIL;
    const before = await machine.json(["log"]);
    for (const tool of ["hail_ask", "hail_send"]) {
      assert.ok((await server.call(tool, { agent: "fake", message: "Two" })).isError);
    }
    assert.deepEqual([machine.lines("runs"), await machine.json(["log"])], [["ran"], before]);
  },
);

Deno.test("a kill in mid-upgrade leaves the old journal whole", needs("released_hail"), async () => {
  await using machine = releasedMachine();
  machine.fake("echo OK");
  const { id } = await send(machine, "fake", "One", "--ref", "one");
  await machine.ok(["wait", id]);
  const path = machine.path(".hail/hail.db");
  {
    // Enough calls for the upgrade to spill into the log long before it commits.
    using database = new DatabaseSync(path);
    database.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
      INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
      SELECT 1000 + i, thread, 1, 'user', 'fake', iif(i % 2, 'ask', 'reply'), 'action', 'x' FROM n, threads;
      INSERT INTO calls (ask, outcome) SELECT id, id + 1 FROM messages WHERE text = 'x' AND kind = 'ask'`);
  }
  const state = () =>
    ["sql FROM sqlite_schema", "* FROM tasks", "count(*), sum(outcome) FROM calls"].map((what) =>
      machine.query(`SELECT ${what}`)
    );
  const before = state();

  const upgrading = machine.spawn(HAIL, ["tasks"]);
  const logSize = () => machine.has(`${path}-wal`) ? Deno.statSync(`${path}-wal`).size : 0;
  for (const deadline = Date.now() + 60_000; logSize() < 100_000;) {
    assert.ok(Date.now() < deadline, "it never wrote");
  }
  upgrading.kill();
  await upgrading.done;

  assert.deepEqual([formatOf(machine), state()], [7, before]);
  assert.equal(await machine.ok(["wait", id]), "OK");
  machine.program = HAIL;
  assert.equal(await machine.ok(["wait", id]), "OK");
  assert.deepEqual(machine.query("PRAGMA integrity_check"), [{ integrity_check: "ok" }]);
});
