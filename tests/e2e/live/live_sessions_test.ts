import assert from "node:assert/strict";
import { skippingClock } from "../../support/clock.ts";
import { auditTrail, startPhone } from "../../support/delegating.ts";
import { ageTranscript, storedTranscript } from "../../support/journal_rows.ts";
import { openWire, said, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { endsWith, filesHolding, openTitles } from "../../support/questions.ts";
import { GROUP, OWNER, STRANGER } from "../../support/telegram/fake.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const stored = (machine: Machine, count: number) =>
  until(`${count} entries are stored`, () => storedTranscript(machine).length >= count);
const listed = async (machine: Machine, ...flags: string[]) =>
  (await machine.json(["sessions", ...flags])).map(({ name, state, shared }) => [name, state, shared]);

async function killDaemon(machine: Machine) {
  const pid = machine.daemons().at(-1)!;
  signal(pid, "SIGKILL");
  await untilGone(pid);
}

Deno.test("a session registers at the usual path, only for the default home, and an old extension is told so", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const { ok, data } = session.wire.frames[0];
  assert.deepEqual([ok, data.accepted, data.have, Object.keys(data).length], [true, true, 0, 4]);
  assert.equal(Deno.statSync(`${machine.env.TMPDIR}/hail`).mode & 0o777, 0o700);

  const old = openWire(machine, machine.path(".hail/daemon.sock"));
  old.send({
    cmd: "session.register",
    args: { sessionId: "s", project: "a", work: "b", extensionVersion: "0.7.12" },
  });
  assert.match(await old.next("error"), /^version_mismatch: daemon \S+ requires extension >= 0.8.0$/);
  await old.closed();

  await using other = new Machine();
  await other.ok(["daemon", "start"], { env: { HAIL_HOME: other.path(".hail/other") } });
  const isListening = other.has("../tmp/hail/daemon.sock");
  await other.ok(["daemon", "stop"], { env: { HAIL_HOME: other.path(".hail/other") } });
  assert.ok(!isListening);
});

Deno.test("a malformed or oversized frame ends that one connection, and an odd one ends nothing", async () => {
  await using machine = new Machine();
  const steady = await startSession(machine);
  for (const frame of ["not json\n", "[1]\n", `{"event":"${"x".repeat(17 * 2 ** 20)}`]) {
    const { wire } = await startSession(machine, "other/one");
    wire.socket.write(frame);
    await wire.closed();
  }
  const stranger = openWire(machine);
  stranger.send({ op: "stop" });
  await stranger.closed();
  for (
    const odd of [
      { future: 1 },
      { event: 7 },
      { event: { type: "message_end", message: { role: "user", content: [null, 3] } }, cursor: -1 },
      { ask: [] },
      { accepted: true },
    ]
  ) steady.send(odd);
  steady.add(said("user", "x".repeat(2 ** 21)));
  await stored(machine, 2);
  assert.deepEqual([await listed(machine), machine.daemons().length], [[["shop/fix", "idle", true]], 1]);
});

Deno.test("names are unique, a newer instance takes over, and only project/work names share themselves", async () => {
  await using machine = new Machine();
  const first = await startSession(machine);
  await startSession(machine, "shop/fix", { sessionId: "second" });
  const plain = await startSession(machine, "my app/zsh", { identity: "fallback" });
  plain.add(said("user", "private"));
  plain.send({ turn: "start" });
  await until("it is busy", async () => (await listed(machine))[0][1] === "busy");
  assert.deepEqual(await listed(machine), [["my-app/zsh", "busy", false], ["shop/fix", "idle", true], [
    "shop/fix-2",
    "idle",
    true,
  ]]);
  await machine.fails(5, ["live:my-app/zsh", "x"], /is not shared.*hail sessions share my-app\/zsh/);
  await machine.fails(5, ["attach", "shop/fxi"], /Did you mean "shop\/fix"/);
  assert.deepEqual(storedTranscript(machine), []);

  plain.send({ connection: "connect" });
  assert.equal(await plain.next("connection"), "connected");
  await stored(machine, 1);
  const newer = await startSession(machine);
  assert.equal(await first.next("superseded"), true);
  newer.send({ exit: { code: 0 } });
  await until("it has ended", async () => (await listed(machine, "--all")).at(-1)[1] === "ended");
});

Deno.test("the transcript is masked and has no system prompt, and after a crash it has no gap and no repeat", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  session.add(said("system", "You are a secret persona"));
  session.begin("Use password=hunter2 \x1b[31mnow");
  session.add({
    role: "assistant",
    stopReason: "toolUse",
    content: [{ type: "thinking", thinking: "hm" }, {
      type: "toolCall",
      name: "bash",
      arguments: { command: "ls" },
    }],
  });
  await stored(machine, 2);
  await killDaemon(machine);
  session.add(said("toolResult", "a.txt", { toolName: "bash" }));
  session.finish("One file.");
  await session.connect();
  session.begin("Thanks");
  await stored(machine, 5);
  assert.deepEqual(storedTranscript(machine), [
    "user: Use password=[redacted] now",
    'tool: bash {"command":"ls"}',
    "tool: bash gave:\na.txt",
    "assistant: One file.",
    "user: Thanks",
  ]);
  assert.deepEqual([filesHolding(machine, "hunter2"), filesHolding(machine, "persona")], [[], []]);

  ageTranscript(machine, "tool");
  await machine.ok(["prune", "--days=1"]);
  assert.equal(storedTranscript(machine).length, 3);
});

Deno.test("attach shows the past and the stream, each word once, until the session ends", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  session.begin("Count");
  await stored(machine, 1);
  const follower = machine.start(["attach", "shop/fix"]);
  session.stream("One,");
  await until("the draft shows", () => follower.soFar.stdout.endsWith("One,"));
  session.add(said("user", "Go on"));
  session.stream("One, two.");
  await until("the draft goes on", () => follower.soFar.stdout.endsWith("two."));
  session.finish("One, two.\nuser: \x1b[2Jforged");
  session.send({ exit: { code: 0 } });
  await endsWith(
    follower,
    0,
    "user: Count\nassistant: One,\nuser: Go on\nassistant:  two.\n    user: forged\n",
    /has ended/,
  );
});

Deno.test("a live session is an agent: its exact reply comes back, and the journal has the call", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const asker = machine.start(["live:shop/fix", "Which key?"]);
  assert.match(await session.takePrompt(), /^Which key\?$/);
  await machine.fails(75, ["live:shop/fix", "Me too"], /middle of a turn, so nothing was sent/);
  session.finish("password=hunter2");
  session.begin("What was typed meanwhile");
  await endsWith(asker, 0, "password=hunter2\n");
  session.finish("Not for the asker");
  assert.deepEqual(machine.kinds(), ["ask", "ask", "error", "reply"]);

  await until("it is idle", async () => (await listed(machine))[0][1] === "idle");
  const failing = machine.start(["live:shop/fix", "Again"]);
  await session.takePrompt();
  session.finish("", { stopReason: "error", errorMessage: "overloaded" });
  await endsWith(failing, 6, "", /gave no answer. The model failed: overloaded/);
});

Deno.test("a task from an agent's shell stays that agent's, and for the session that was picked", async () => {
  await using machine = new Machine();
  machine.configure({ policy: { act: { claude: ["live:shop/fix"] } } });
  const session = await startSession(machine);
  const [first] = (await machine.ok(["send", "live:fix", "First"])).split(" ");
  assert.equal(await session.takePrompt(), "First");
  const next = ["send", "live:fix", "--after", first, "Next"];
  const [task] = (await machine.ok(next, { env: { CLAUDECODE: "1" } })).split(" ");
  await startSession(machine, "blog/fix");
  session.finish("One");
  assert.match(await session.takePrompt(), /^\[hail\] from: claude · to: live:shop\/fix/);
  session.finish("Two");
  assert.equal(await machine.ok(["wait", task]), "Two");
});

Deno.test("a prompt that loses a race with the terminal never gets the other prompt's reply", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const asker = machine.start(["live:shop/fix", "Mine"]);
  session.send({ accepted: await session.next("prompt") });
  session.begin("Typed first");
  session.finish("For the terminal");
  await endsWith(asker, 6, "", /never began the prompt/);
});

Deno.test("an ask outlives the daemon, and is not sent twice", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const asker = machine.start(["live:shop/fix", "Work"]);
  await session.takePrompt();
  await stored(machine, 1);
  await killDaemon(machine);
  session.finish("Done meanwhile");
  await session.connect();
  await endsWith(asker, 0, "Done meanwhile\n");
  assert.ok(!session.wire.frames.some(({ prompt }) => prompt));
});

Deno.test("daemon stop returns once that daemon has gone, and says that an ask starts the next", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const asker = machine.start(["live:shop/fix", "Work"]);
  await session.takePrompt();
  await stored(machine, 1);
  await endsWith(machine.start(["daemon", "stop"]), 0, "stopped\n", /starts again at once, for 1 ask of/);
  session.finish("Done meanwhile");
  await session.connect();
  await endsWith(asker, 0, "Done meanwhile\n");
  assert.equal((await machine.hail(["daemon", "stop"])).stderr, "");
});

Deno.test("a timeout, or the asker's death, stops the session's turn", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  const late = machine.start(["live:shop/fix", "Work", "--timeout=2"]);
  await session.takePrompt();
  assert.equal(await session.next("ctl"), "stop");
  session.finish("Half", { stopReason: "aborted" });
  await endsWith(late, 75, "", /timed out after 2 s. Allow more with --timeout.\n.*reply so far is kept/);

  const killed = machine.start(["live:shop/fix", "More"]);
  await session.takePrompt();
  killed.kill();
  assert.equal(await session.next("ctl"), "stop");
});

Deno.test("another agent needs a grant or an approval, and nobody gets read-only advice from it", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure({ ...tables, policy: { act: { granted: ["live:shop/fix"] } } });
  const session = await startSession(machine);
  const as = (HAIL_SELF: string) => ({ env: { HAIL_SELF } });
  await machine.fails(7, ["live:shop/fix", "x"], /has all its tools/, as("granted"));
  await machine.fails(7, ["live:shop/fix", "x", "--mode=plan"], /has all its tools/);
  await machine.fails(7, ["live:shop/fix", "x", "--mode=action"], /\[policy.act\]/, as("other"));
  await machine.fails(2, ["live:shop/fix", "x", "--model=m"], /running already/);

  const granted = machine.start(["live:shop/fix", "First", "--mode=action"], as("granted"));
  assert.match(await session.takePrompt(), /First$/);
  session.finish("One");
  await endsWith(granted, 0, "One\n");
  const approved = machine.start(["live:shop/fix", "Second", "--mode=execute"], as("other"));
  telegram.tap(await telegram.post(/Let live:shop\/fix execute/), "Approve");
  assert.match(await session.takePrompt(), /Second$/);
  session.finish("Two");
  await endsWith(approved, 0, "Two\n");
});

Deno.test("a permission prompt has buttons, and one that is settled in the terminal is withdrawn unanswered", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure(tables);
  const session = await startSession(machine, "shop/fix", { dir: "/srv/shop" });
  const ask = (requestId: string) => {
    session.send({ ask: { requestId, title: "Run bash?", message: `rm ${requestId}`, toolName: "bash" } });
    return telegram.post(new RegExp(`in /srv/shop\\b[^]*shop/fix: Allow bash\\?[^]*> rm ${requestId}`));
  };
  telegram.tap(await ask("a"), "Allow");
  assert.deepEqual(await session.next("answer"), { requestId: "a", value: "allow" });
  telegram.tap(await ask("b"), "Decline");
  assert.deepEqual(await session.next("answer"), { requestId: "b", value: "deny" });
  const late = structuredClone(await ask("c"));
  session.send({ askDone: { requestId: "c", outcome: "denied", by: "mac" } });
  await ask("d");
  assert.match((await machine.hail(["approvals"])).stderr, /a permission prompt waits/);
  session.wire.socket.destroy();
  await until("both are withdrawn", async () => (await openTitles(machine)).length === 0);
  assert.match(await telegram.tap(late, "Allow")(), /does not count/);
  assert.deepEqual(await auditTrail(machine), ["approved user telegram:42", "rejected user telegram:42"]);
  assert.equal(telegram.posts.length, 4);
});

Deno.test("with the mirror on, a shared session has a topic, and text there is a prompt", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure({
    telegram: { ...tables.telegram, chat_id: GROUP, mirror: true, allowed_users: [OWNER] },
    policy: { act: { codex: ["live:shop/fix"] } },
  });
  const session = await startSession(machine);
  session.begin("Fix it");
  session.stream("Wor");
  session.add(said("assistant", "Looking.", { stopReason: "toolUse" }));
  session.finish("Fixed, token=abcdef123456");
  const { message_thread_id: topic } = await telegram.post(/Fixed/);
  assert.equal(telegram.topics.get(topic).name, "shop/fix");
  assert.deepEqual(telegram.posts.map(({ text }) => text), [
    "❓ user → shop/fix\nFix it",
    "💬 shop/fix → user\nFixed, token=[redacted]",
  ]);

  for (const [env, port] of [[{}, "8731"], [{ HAIL_SELF: "codex" }, "8732"]] as const) {
    const asker = machine.start(["live:shop/fix", "--mode=action", "Which port?"], { env });
    await session.takePrompt();
    session.finish(port);
    assert.equal((await asker.done).stdout, `${port}\n`);
    await telegram.post(new RegExp(port));
  }
  await until("all is posted", () => machine.query("SELECT 1 FROM outbox").length === 0);
  assert.equal(telegram.posts.length, 6, "each ask and its reply are posted once");

  const type = (text: string, more = {}) => telegram.type(text, { chat: GROUP, topic, ...more });
  type("From a stranger", { from: STRANGER });
  type("Now test it");
  assert.equal(await session.takePrompt(), "Now test it");
  await telegram.post(/Now test it/);
  for (const [typed, when] of [["And more", /next step/], ["/queue And more", /turn is over/]] as const) {
    const message = type(typed);
    const { text, requestId } = await session.next("prompt");
    session.send({ accepted: { requestId } });
    assert.equal(text, "And more");
    assert.match((await telegram.replyTo(message)).text, when);
  }
  type("/queue Never run");
  const prompt = await session.next("prompt");
  session.send({ accepted: prompt });
  session.send({ refused: { ...prompt, error: "No API key" } });
  await telegram.post(/did not run the prompt: No API key\s+Never run/);
  assert.match((await telegram.replyTo(type("/queue"))).text, /\/queue TEXT waits/);
  type("/stop");
  assert.equal(await session.next("ctl"), "stop");
});

Deno.test("the daemon stays while a session is shared or a setting would share one, and no longer", async () => {
  await using machine = new Machine();
  const clock = await skippingClock(machine);
  machine.configure({ human: { idle_shutdown: "2s" } });
  const session = await startSession(machine);
  clock.advance(2);
  await until(
    "its idle time is over",
    async () => /^[4-9]s$/.test((await machine.json(["daemon", "status"]))[0].uptime),
  );
  machine.configure({ human: { idle_shutdown: "2s" }, live: { share: true } });
  const plain = await startSession(machine, "blog/pi", { identity: "fallback" });
  const sharedNames = async () => (await listed(machine)).flatMap(([name, , shared]) => shared ? name : []);
  await until("the setting shares it", async () => (await sharedNames()).includes("blog/pi"));
  for (const each of [session, plain]) each.send({ connection: "disconnect" });
  await until("none is shared", async () => (await sharedNames()).length === 0);
  clock.advance(3);
  await machine.fails(5, ["attach", "blog/pi"], /not shared/);
  assert.ok(machine.daemons().every(isAlive));
  machine.configure({ human: { idle_shutdown: "2s" } });
  clock.advance(2);
  await untilGone(...machine.daemons());
});
