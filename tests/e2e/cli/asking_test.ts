import assert from "node:assert/strict";
import { HAIL, Machine, messageIn } from "../../support/machine.ts";

const RECORD = 'cat >"$HOME/prompt"; echo OK';

Deno.test("a pipe gets the reply alone, and the journal gets the ask and the reply", async () => {
  await using machine = new Machine();
  machine.fake("cat >/dev/null; echo noise >&2; printf '\\nline one\\nline two\\n\\n'");
  const { code, stdout, stderr } = await machine.hail(["fake", "how", "are you?"]);
  assert.deepEqual([code, stdout], [0, "\nline one\nline two\n\n"]);
  assert.match(stderr, /^hail: thread t-[0-9a-f]{8} · hop 1\n$/);
  const logged = (await machine.messages()).map(({ id: _id, date: _date, thread: _thread, ...rest }) => rest);
  assert.deepEqual(logged, [
    { sender: "user", recipient: "fake", kind: "ask", mode: "action", hop: 1, text: "how are you?" },
    {
      sender: "fake",
      recipient: "user",
      kind: "reply",
      mode: "action",
      hop: 1,
      text: "\nline one\nline two\n\n",
    },
  ]);
});

Deno.test("--json prints one object in hail-agent's spelling, and nothing on stderr", async () => {
  await using machine = new Machine();
  machine.fake("echo 'café'");
  assert.deepEqual(await machine.hail(["ask", "fake", "hi", "--json", "--thread=t1"]), {
    code: 0,
    stdout:
      '{"agent": "fake", "reply": "café", "ok": true, "outcome": "answered", "thread": "t1", "hop": 1}\n',
    stderr: "",
  });
});

Deno.test("the agent gets a header, the message once, and its place in variables", async () => {
  await using machine = new Machine();
  machine.fake('cat >"$HOME/prompt"; echo "$HAIL_SELF $HAIL_THREAD $HAIL_HOP"');
  assert.equal(await machine.ok(["fake", "--thread", "t1", "--mode", "advice", "unique words"]), "fake t1 1");
  const prompt = machine.read("prompt");
  assert.match(prompt, /^\[hail\] from: user · to: fake · thread: t1 · hop 1\/3 · mode: advice\n/);
  assert.match(prompt, /thread="t1", from="fake", hop=1.*\n- Give advice only.*\n---\nunique words$/);
  assert.equal(prompt.match(/unique words/g)!.length, 1);
});

Deno.test("the agent's stdin is closed, and a wrong name fails before any wait for hail's own", async () => {
  await using machine = new Machine();
  machine.fake("cat >/dev/null; echo OK");
  assert.equal(await machine.ok(["fake", "hi"]), "OK");
  await machine.fails(5, ["fkae", "hi"], /Did you mean "fake"/, { stdin: null });
  await machine.fails(5, ["fkae"], /Did you mean "fake"/, { stdin: null });
});

Deno.test("with no words, the message is stdin, whether UTF-8 or marked UTF-16", async () => {
  await using machine = new Machine();
  machine.fake(RECORD);
  await machine.ok(["fake"], { stdin: "--- hi\n  indented\n" });
  assert.equal(messageIn(machine.read("prompt")), "--- hi\n  indented\n");
  await machine.ok(["fake"], { stdin: new Uint8Array([0xff, 0xfe, 0xe9, 0]) });
  assert.equal(messageIn(machine.read("prompt")), "é");
  await machine.fails(2, ["fake"], /not UTF-8/, { stdin: new Uint8Array([0x63, 0xe9, 0x63]) });
});

Deno.test("--cwd and path reach the agent, and hail's tokens do not", async () => {
  await using machine = new Machine();
  machine.script("extra/helper", 'echo "$PWD|${HAIL_TELEGRAM_TOKEN-unset}|${MY_BOT-unset}|$OTHER"');
  machine.fake("helper", { path: ["~/extra"] }, {
    telegram: { chat_id: 1, token_env: "MY_BOT", mirror: false },
  });
  const env = { HAIL_TELEGRAM_TOKEN: "a", MY_BOT: "b", OTHER: "kept" };
  assert.equal(
    await machine.ok(["fake", "x", "--cwd", "extra"], { env }),
    `${machine.path("extra")}|unset|unset|kept`,
  );
});

Deno.test("a large message reaches a stdin agent, and is refused before an argument would overflow", async () => {
  await using machine = new Machine();
  const stdin = "你".repeat(50_000);
  machine.fake(RECORD, { max_chars: 60_000 });
  await machine.ok(["fake"], { stdin });
  assert.equal(messageIn(machine.read("prompt")), stdin);
  for (const where of [{}, { host: "box" }]) {
    machine.fake("echo OK", { preset: "hermes", max_chars: 60_000, ...where });
    await machine.fails(2, ["fake"], /is 150\d{3} bytes.*allows 131071 bytes/, { stdin });
  }
});

Deno.test("with no agents file, the person reaches a preset's program on PATH, and an agent does not", async () => {
  await using machine = new Machine();
  await machine.fails(3, ["goose", "hi"], /goose is not on PATH, and there is no agents file/);
  machine.script("goose", "echo OK");
  assert.equal(await machine.ok(["goose", "hi"]), "OK");
  await machine.fails(3, ["goose", "hi"], /no agents file/, { env: { HAIL_SELF: "bot" } });
  machine.fake("echo OK");
  await machine.fails(5, ["goose", "hi"], /hail add goose$/m);
});

Deno.test("a reader that closes the pipe early is no failure", async () => {
  await using machine = new Machine();
  machine.fake("seq 200000");
  const { stdout, stderr } = await machine.spawn("sh", [
    "-c",
    '{ "$0" fake x; echo $? >&2; } | head -n 1',
    HAIL,
  ]).done;
  assert.equal(stdout, "1\n");
  assert.match(stderr, /hop 1\n0\n$/);
});
