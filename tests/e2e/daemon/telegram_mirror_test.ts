import assert from "node:assert/strict";
import { gate, Machine } from "../../support/machine.ts";
import { endsWith, openTitles, startAsking } from "../../support/questions.ts";
import { GROUP, OWNER, startTelegram, STRANGER } from "../../support/telegram/fake.ts";
import { Refusal } from "../../support/telegram/rules.ts";
import { until } from "../../support/waiting.ts";

/** A table as hail-agent has it, for the group. */
async function startMirror(machine: Machine, agents = { a: "echo Hello" }, more = {}, speed = 1) {
  const { telegram, table: { mirror: _, ...table } } = await startTelegram(machine, speed);
  machine.agents(agents, { telegram: { ...table, chat_id: GROUP, allowed_users: [OWNER], ...more } });
  const drained = () =>
    until("the outbox is empty", () => machine.query("SELECT 1 FROM outbox").length === 0, 60_000);
  const posted = async () =>
    await drained() &&
    telegram.posts.map(({ text, message_thread_id }) => [telegram.topics.get(message_thread_id)?.name, text]);
  return { telegram, posted };
}

async function startWatching(machine: Machine, telegram) {
  const watcher = machine.start(["telegram", "watch"]);
  await until("the bot is polled", () => telegram.isPolled);
  const order = async (text: string, options = {}) =>
    await telegram.replyTo(telegram.type(text, { chat: GROUP, ...options }));
  return { watcher, order };
}

Deno.test("each thread has a topic with its asks, replies, errors and refusals, masked, and nothing is polled", async () => {
  await using machine = new Machine();
  const { telegram, posted } = await startMirror(machine, {
    a: "echo 'Use password=hunter2, @admins'",
    b: "exit 1",
  });
  await machine.ok(["a", "Hi", "--thread=t1"]);
  await machine.hail(["b", "Fail", "--thread=t2"]);
  await machine.hail(["a", "Act", "--thread=t1", "--mode=action"], { env: { HAIL_SELF: "b" } });
  assert.deepEqual((await posted()).map(([topic, text]) => [topic, text.slice(0, 50)]), [
    ["t1 · user → a", "❓ user → a · hop 1/3 · action\nHi"],
    ["t1 · user → a", "💬 a → user\nUse password=[redacted], @admins"],
    ["t2 · user → b", "❓ user → b · hop 1/3 · action\nFail"],
    ["t2 · user → b", "⚠️ b → user\nb gave no answer (exit code 1). Try it"],
    ["t1 · user → a", "⛔ b → a\n[policy.act] does not let b ask a to act. "],
  ]);
  assert.equal(telegram.count("getUpdates"), 0);
  assert.match(await machine.ok(["telegram", "test"]), /Posted a test message/);
});

Deno.test("a council opens its topic, and mirror = false posts nothing", async () => {
  await using machine = new Machine();
  const { posted } = await startMirror(machine, { a: "echo A", b: "echo B" });
  await machine.ok(["council", "--agents=a,b", "Which?", "--thread=t1"]);
  const posts = await posted();
  assert.deepEqual([posts.length, posts[0]], [5, [
    "t1 · user → council",
    "🏛️ user → council · a, b\nWhich?",
  ]]);

  await using quiet = new Machine();
  await startMirror(quiet, undefined, { mirror: false });
  await quiet.ok(["a", "Hi"]);
  assert.deepEqual([quiet.query("SELECT * FROM outbox"), quiet.has(".hail/daemon.lock")], [[], false]);
});

Deno.test("an ask never waits for Telegram, and an outage loses nothing and keeps the order", async () => {
  await using machine = new Machine();
  const { telegram, posted } = await startMirror(machine, { a: "tail -n 1" });
  telegram.mishap = () => "hang";
  await machine.ok(["a", "One", "--thread=t1"]);
  await until("a request hangs", () => telegram.calls.length > 0);
  await machine.ok(["a", "Two", "--thread=t1"]);
  telegram.mishap = () => "cut";
  await machine.ok(["daemon", "restart"]);
  await until(
    "status fails",
    async () =>
      /PROBLEM mirror: Telegram cannot be reached/.test((await machine.hail(["daemon", "status"])).stdout),
  );
  await machine.ok(["a", "Three", "--thread=t1"]);
  let requests = 0;
  telegram.mishap = () =>
    [new Refusal(429, "Too Many Requests: retry after 1", { retry_after: 1 }), undefined, "502"][requests++];
  assert.deepEqual((await posted()).map(([, text]) => text.split("\n")[1]), [
    "One",
    "One",
    "Two",
    "Two",
    "Three",
    "Three",
  ]);
  assert.equal(telegram.topics.size, 1);
});

Deno.test("a question goes ahead of the mirror's backlog, which leaves it room in the group's limit", async () => {
  await using machine = new Machine();
  const { telegram } = await startMirror(machine);
  for (let i = 0; i < 11; i++) await machine.ok(["a", "Hi", "--thread=t1"]);
  await until("the minute's posts are made", () => telegram.posts.length === 15);
  const asker = startAsking(machine, "Urgent");
  telegram.tap(await telegram.post(/Urgent/), "Yes");
  await endsWith(asker, 0, "Yes\n");
  assert.equal(telegram.posts.length, 16);
});

Deno.test("a long reply is split or attached, and never cut", async () => {
  await using machine = new Machine();
  const { telegram, posted } = await startMirror(machine, { a: "cat reply" });
  const replies = [`x${"😀".repeat(4000)}`, "line\n".repeat(20_000).trim()];
  for (const reply of replies) {
    machine.write("reply", reply);
    await machine.ok(["a", "Hi"]);
  }
  const parts = (await posted()).flatMap(([, text]) => /^💬 .* \(\d\/3\)\n(.*)/.exec(text ?? "")?.[1] ?? []);
  assert.deepEqual([parts.join(""), telegram.posts.at(-1).document.bytes.toString()], replies);
});

Deno.test("a deleted topic is replaced once, a closed one is reopened, and a chat without topics gets a prefix", async () => {
  await using machine = new Machine();
  const { telegram, posted } = await startMirror(machine, { a: "tail -n 1" });
  const ask = async (message: string, thread = "t1") => {
    await machine.ok(["a", message, "--thread", thread]);
    return (await posted()).slice(-2);
  };
  await ask("One");
  telegram.topics.clear();
  assert.deepEqual((await ask("Two")).map(([topic, text]) => [topic, text[0]]), [["t1 · user → a", "❓"], [
    "t1 · user → a",
    "💬"[0],
  ]]);
  const [[id, topic]] = telegram.topics;
  assert.deepEqual(machine.query("SELECT topic_id FROM threads"), [{ topic_id: id }]);

  topic.isClosed = true;
  await ask("Three");
  // Somebody else reopens it first.
  telegram.failNext("sendMessage", new Refusal(400, "Bad Request: TOPIC_CLOSED"));
  assert.deepEqual((await ask("Four")).map(([name]) => name), [topic.name, topic.name]);
  assert.deepEqual([
    telegram.count("createForumTopic"),
    telegram.count("reopenForumTopic"),
    telegram.posts.length,
  ], [2, 2, 8]);

  telegram.chats.set(GROUP, { type: "supergroup" });
  assert.deepEqual((await ask("Five", "t2")).at(-1), [undefined, "[t2] 💬 a → user\nFive"]);
});

Deno.test("from Telegram, the person asks, lists, leaves a note, stops and resumes", async () => {
  await using machine = new Machine();
  const { telegram } = await startMirror(
    machine,
    { a: `cat >"$HOME/prompt"; ${gate()}; echo "Done in $PWD"` },
    {},
    10,
  );
  const { watcher, order } = await startWatching(machine, telegram);
  const started = await order("/ASK@hail_test_bot a Fix it\nnow", { message_thread_id: 1 });
  assert.equal(started.message_thread_id, undefined);
  const [, thread] = /^Asking a in thread (\S+)/.exec(started.text)!;
  const { message_thread_id: topic } = await telegram.post(/❓ user → a .* action\nFix it\nnow/);
  assert.match((await order("/threads")).text, new RegExp(`^${thread} · `));
  assert.match((await order("/stop")).text, /^Commands: /);
  assert.match((await order("/ask nobody x")).text, /no agent "nobody"/);

  const noted = await order("hello", { topic });
  assert.deepEqual([noted.message_thread_id, noted.text.slice(0, 5)], [topic, "Noted"]);
  assert.match((await order("/stop", { topic })).text, /is stopped, with 1 running call/);
  await telegram.post(/⚠️ a → user\n.*was stopped/);
  await machine.fails(7, ["a", "x", "--thread", thread], /was stopped/);
  await order("/resume", { topic });
  machine.write("go", "");
  await machine.ok(["a", "x", "--thread", thread]);
  assert.match(machine.read("prompt"), /Notes from the person.*\n- hello\n/);

  watcher.kill("SIGINT");
  assert.equal((await watcher.done).code, 0);
  await until("polling ends", () => !telegram.isPolled);
});

Deno.test("strangers, answerers, anonymous admins, other bots' commands and old orders are not obeyed", async () => {
  await using machine = new Machine();
  const { telegram, posted } = await startMirror(machine, undefined, { answerers: [STRANGER] });
  await machine.ok(["a", "Hi", "--thread=t1"]);
  await posted();
  const [topic] = telegram.topics.keys();
  const { order } = await startWatching(machine, telegram);
  for (const from of [STRANGER, 99]) {
    for (const text of ["/stop", "/ask a x", "a note"]) telegram.type(text, { chat: GROUP, topic, from });
  }
  telegram.type("/stop@other_bot", { chat: GROUP, topic });
  telegram.type("/ask a from another chat");
  assert.match(
    (await order("/stop", { topic, from: 1087968824, sender_chat: { id: GROUP } })).text,
    /anonymously/,
  );
  assert.match((await order("/ask a x", { date: 1_700_000_000 })).text, /not listening when you sent this/);
  const stopped = (await machine.json(["threads"])).map((thread) => thread.stopped);
  assert.deepEqual([machine.kinds(), stopped, telegram.posts.length], [
    ["ask", "reply"],
    [false],
    6,
  ]);
  assert.equal(telegram.posts.filter(({ text }) => /^Nothing was done/.test(text)).length, 2);
});

Deno.test("a note or a command in a shared group never answers a question", async () => {
  await using machine = new Machine();
  const { telegram, posted } = await startMirror(machine);
  await machine.ok(["a", "Hi", "--thread=t1"]);
  await posted();
  const [topic] = telegram.topics.keys();
  startAsking(machine, "Open");
  const message = await telegram.post(/Open/);
  await telegram.replyTo(telegram.type("Yes", { chat: GROUP, topic }));
  await telegram.replyTo(telegram.type("/threads", { chat: GROUP, replyTo: message }));
  assert.deepEqual([await openTitles(machine), machine.kinds().at(-1)], [["Open"], "human"]);
});

Deno.test("watch refuses to start where nobody may give commands", async () => {
  await using machine = new Machine();
  await machine.fails(3, ["telegram", "test"], /no \[telegram\] table/);
  await startMirror(machine, undefined, { allowed_users: [], answerers: [OWNER] });
  await machine.fails(3, ["telegram", "watch"], /Add allowed_users/);
});

Deno.test("/ask honours a leading --mode, and takes no other flag for text", async () => {
  await using machine = new Machine();
  const { telegram } = await startMirror(machine, undefined, {}, 20);
  const { order } = await startWatching(machine, telegram);
  for (const text of ["a --model x hi", "a --mode advise hi", "a --mode advice -c hi", "--json a hi"]) {
    assert.match((await order(`/ask ${text}`)).text, /^Nothing was asked/);
  }
  for (const text of ["a --mode advice one", "—mode=advice a two"]) await order(`/ask ${text}`);
  assert.deepEqual((await machine.messages("ask")).map(({ mode, text }) => ({ mode, text })), [
    { mode: "advice", text: "one" },
    { mode: "advice", text: "two" },
  ]);
});
