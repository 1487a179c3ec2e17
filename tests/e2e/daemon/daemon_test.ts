import assert from "node:assert/strict";
import { skippingClock } from "../../support/clock.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { BOT_TOKEN, OWNER, startTelegram } from "../../support/telegram/fake.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

Deno.test("start, status, restart and stop, with an owner-only socket and log", async () => {
  await using machine = new Machine();
  const down = await machine.hail(["human", "daemon", "status", "-o", "json"]);
  assert.deepEqual([down.code, JSON.parse(down.stdout)], [1, {
    running: false,
    socket: machine.path(".hail/daemon.sock"),
  }]);
  assert.equal(await machine.ok(["daemon", "start"]), await machine.ok(["human", "daemon", "start"]));
  const [status] = await machine.json(["daemon", "status"]);
  assert.deepEqual(Object.keys(status), [
    "pid",
    "version",
    "socket",
    "transports",
    "pending",
    "outbox",
    "started_at",
    "uptime",
  ]);
  for (const path of [status.socket, machine.path(".hail/daemon.log")]) {
    assert.equal(Deno.statSync(path).mode! & 0o777, 0o600);
  }
  assert.deepEqual(await machine.hail(["human", "serve"]), { code: 0, stdout: "", stderr: "" });

  await machine.ok(["daemon", "restart"]);
  assert.equal(await machine.ok(["daemon", "stop"]), "stopped");
  assert.equal(machine.daemons().length, 2);
  await untilGone(...machine.daemons());
  assert.equal(await machine.ok(["daemon", "stop"]), "not running");
  assert.ok(!machine.has(".hail/daemon.sock"));
});

Deno.test("in the foreground it serves a deep home, survives nonsense on its socket, and ends on SIGTERM", async () => {
  await using machine = new Machine("d".repeat(100));
  const daemon = machine.start(["daemon", "run"]);
  await until("it has started", () => /started as process/.test(daemon.soFar.stderr));
  const [{ socket: path }] = await machine.json(["daemon", "status"]);
  using connection = await Deno.connect({ transport: "unix", path });
  await connection.write(new TextEncoder().encode('{"op":5}\nnot json\n'));
  assert.equal(await connection.read(new Uint8Array(1)), null);
  await machine.ok(["daemon", "status"]);
  daemon.kill("SIGTERM");
  assert.equal((await daemon.done).code, 0);
});

Deno.test("it listens again when its socket is deleted, and ends when its lock is", async () => {
  await using machine = new Machine();
  await startTelegram(machine, 10);
  await machine.ok(["daemon", "start"]);
  for (const command of ["human notify -t Hi", "daemon status", "daemon restart"]) {
    Deno.removeSync(machine.path(".hail/daemon.sock"));
    await machine.ok(command.split(" "));
    assert.equal(Deno.statSync(machine.path(".hail/daemon.sock")).mode! & 0o777, 0o600);
  }
  assert.equal(machine.daemons().length, 2);
  assert.equal(machine.lines(".hail/daemon.log").filter((line) => /socket was deleted/.test(line)).length, 3);
  Deno.removeSync(machine.path(".hail/daemon.lock"));
  await untilGone(...machine.daemons());
  await machine.ok(["human", "notify", "-t", "Again"]);
});

Deno.test("twenty askers that race start one daemon", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine, 20);
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, i) => machine.hail(["human", "notify", "-t", `Notice ${i}`])),
  );
  assert.deepEqual(results.filter(({ code }) => code !== 0), []);
  assert.deepEqual([
    machine.daemons().length,
    new Set(telegram.posts.map(({ text }) => text)).size,
    telegram.posts.length,
  ], [1, 20, 20]);
});

Deno.test("it ends when idle, but not while a question is open", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  const { telegram, table } = await startTelegram(machine);
  machine.configure({ telegram: table, human: { idle_shutdown: "100ms" } });
  const asker = startAsking(machine, "Wait");
  const message = await telegram.post(/Wait/);
  await until(
    "two seconds have passed",
    async () => /^[2-9]s|\d\ds/.test((await machine.json(["daemon", "status"]))[0].uptime),
  );
  telegram.tap(message, "Yes");
  await endsWith(asker, 0, "Yes\n");
  // It listens for late taps for this long.
  clock.advance(5);
  await untilGone(...machine.daemons());
  assert.deepEqual([machine.daemons().length, telegram.buttons(message)], [1, []]);
});

Deno.test("a daemon that an agent starts is neither that agent nor in its folder, and outlives its call", async () => {
  await using machine = new Machine();
  const { telegram, table } = await startTelegram(machine);
  const env = { CLAUDECODE: "1", HERDR_PANE_ID: "p1", HAIL_CONFIG: "../agents.toml", HAIL_HOME: "../.hail" };
  machine.agents({
    starter: `"$HAIL" human notify -t Hi; sleep 300`,
    other: 'echo "$PWD $CLAUDECODE$HERDR_PANE_ID"; head -n 1',
  }, { telegram: { ...table, allowed_users: [OWNER] } });
  Deno.renameSync(machine.configPath, machine.path("agents.toml"));
  const call = machine.start(["starter", "x"], { cwd: machine.path("tools"), env: { ...env, HAIL } });
  await telegram.post(/🔔 starter/);
  call.kill("SIGINT");
  await call.done;
  assert.ok(isAlive(machine.daemons()[0]));

  machine.start(["telegram", "watch"], { env: { HAIL_CONFIG: "agents.toml" } });
  telegram.type("/ask other Where?");
  const { text } = await telegram.post(/💬 other/);
  assert.match(text, new RegExp(`\n${machine.home} \n\\[hail\\] from: user .* hop 1/3 · mode: action`));
  assert.equal(machine.daemons().length, 1);
});

Deno.test("a question survives a restart and a crash, and a stop is not undone by its asker", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const asker = startAsking(machine, "Durable");
  const message = await telegram.post(/Durable/);
  await machine.ok(["daemon", "restart"]);
  await until("the asker is back", async () => (await machine.json(["daemon", "status"]))[0].uptime !== "0s");
  signal(machine.daemons()[1], "SIGKILL");
  await until("the asker starts another", () => machine.daemons().length === 3 && telegram.isPolled);
  await machine.ok(["daemon", "stop"]);
  await until("the asker is warned", () => /the daemon was stopped/.test(asker.soFar.stderr));
  telegram.tap(message, "Yes");
  assert.equal((await machine.hail(["daemon", "status"])).code, 1);
  await machine.ok(["daemon", "start"]);
  await endsWith(asker, 0, "Yes\n");
  assert.equal(telegram.posts.length, 1);
});

Deno.test("the phone shows a question as withdrawn when its asker is killed, and as answered from the terminal", async () => {
  await using machine = new Machine();
  const { telegram } = await startTelegram(machine);
  const killed = startAsking(machine, "Killed");
  await telegram.post(/Killed/);
  killed.kill();
  await telegram.post(/Withdrawn: its asker has gone/);
  const asker = startAsking(machine, "Here");
  await telegram.post(/Here/);
  await machine.ok(["human", "answer", await idOf(machine, "Here"), "--choice", "no"]);
  await endsWith(asker, 0, "No\n");
  await telegram.post(/Answered by \w+: No/);
});

Deno.test("a token that is only in a variable works, is kept from agents, and earns a warning", async () => {
  await using machine = new Machine();
  const { telegram, table: { token_file: _, ...table } } = await startTelegram(machine);
  machine.agents({ a: "env | grep -c made-up-token; :" }, { telegram: table });
  for (const name of ["HAIL_TELEGRAM_TOKEN", "HITL_TELEGRAM_BOT_TOKEN", "TELEGRAM_BOT_TOKEN"]) {
    const env = { [name]: BOT_TOKEN };
    assert.equal(await machine.ok(["a", "x"], { env }), "0");
    const risk = new RegExp(`only in ${name}, so a daemon that an agent starts will not have it`);
    assert.match(await machine.ok(["human", "doctor"], { env }), risk);
    assert.match((await machine.hail(["doctor"], { env })).stderr, risk);
  }
  await machine.fails(1, ["human", "notify", "-t", "x"], /there is no telegram token/);
  await machine.ok(["daemon", "restart"], { env: { HAIL_TELEGRAM_TOKEN: BOT_TOKEN } });
  await machine.ok(["human", "notify", "-t", "From an agent"], { env: { HAIL_SELF: "a" } });
  assert.equal(telegram.posts.length, 1);
});

Deno.test("a unit runs this hail for this home, and holds no token", async () => {
  await using machine = new Machine("a <b> & 100%");
  const env = { HAIL_TELEGRAM_TOKEN: BOT_TOKEN };
  const [systemd, launchd] = await Promise.all(
    ["--systemd", "--launchd"].map((flag) => machine.ok(["daemon", "unit", flag], { env })),
  );
  assert.match(systemd, /^Environment="HAIL_HOME=.*100%%\/\.hail"$/m);
  assert.match(launchd, /<key>HAIL_HOME<\/key><string>.*a &#60;b&#62; &#38; 100%\/\.hail<\/string>/);
  assert.doesNotMatch(systemd + launchd, /made-up/);
  const [program, ...args] = /^ExecStart=(.*)$/m.exec(systemd)![1].match(/"[^"]*"/g)!.map((word) =>
    JSON.parse(word).replaceAll("%%", "%")
  );
  const daemon = machine.spawn(program, args);
  await until("it has started", () => /started as process/.test(daemon.soFar.stderr));
});
