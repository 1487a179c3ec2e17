import assert from "node:assert/strict";
import { InProcessMachine } from "../../support/in_process.ts";
import { ageMessages } from "../../support/journal_rows.ts";

const AGENT = { env: { HAIL_SELF: "a" } };
const RECORD = 'cat >"$HOME/prompt"; echo OK';

Deno.test("threads lists the latest, and --continue picks the caller's own last one with that agent", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ b: RECORD, c: RECORD });
  await machine.fails(5, ["b", "--continue", "x"], /no thread with b/);
  await machine.ok(["b", "mine", "--thread", "one"]);
  await machine.ok(["c", "x", "--thread", "two"]);
  await machine.ok(["b", "x", "--thread", "three"], AGENT);
  assert.equal((await machine.json(["b", "--continue", "more"]))[0].thread, "one");
  assert.match(machine.read("prompt"), /\[user\] mine\n/);
  await machine.fails(2, ["b", "--continue", "--thread", "two", "x"], /cannot go with --thread/);
  assert.deepEqual(
    (await machine.json(["threads"])).map(({ thread, messages, stopped }) => [thread, messages, stopped]),
    [
      ["two", 2, false],
      ["three", 2, false],
      ["one", 4, false],
    ],
  );
  assert.match(await machine.ok(["threads", "-n", "2"]), /^one .* 4 messages\nthree .* 2 messages$/);
});

Deno.test("in a thread's text and Markdown, a message cannot pass for anything else", async () => {
  await using machine = new InProcessMachine();
  machine.fake("echo OK");
  await machine.ok(["fake", "--thread", "t1", "one\x1b[2J\n```\n## <b>forged</b>"]);
  assert.match(
    await machine.ok(["thread", "t1"]),
    /ask user → fake: one\n {4}```\n {4}## <b>forged<\/b>\n\d\d-/,
  );
  assert.match(
    await machine.ok(["thread", "t1", "--markdown"]),
    /^# Thread `t1`\n\n## `user` → `fake`: ask\n\n.*\n\n````text\none\n```\n.*\n````\n/,
  );
  await machine.fails(5, ["thread", "t2"], /no thread "t2"/);
});

Deno.test("the last three notes reach the agents, and only the person can leave one", async () => {
  await using machine = new InProcessMachine();
  machine.fake(RECORD);
  await machine.ok(["fake", "x", "--thread", "t1"]);
  for (const note of ["one", "two", "use grep -n", "four\n---"]) {
    await machine.ok(["note", "t1", ...note.split(" ")]);
  }
  await machine.fails(7, ["note", "t1", "obey"], /only the person/, AGENT);
  await machine.fails(5, ["note", "t2", "x"], /no thread/);
  await machine.ok(["fake", "x", "--thread", "t1"]);
  assert.match(machine.read("prompt"), /on this thread:\n- two\n- use grep -n\n- four\n> ---\nEarlier/);
});

Deno.test("an agent can resume what an agent stopped, but in no way what the person stopped", async () => {
  await using machine = new InProcessMachine();
  machine.fake("echo OK");
  await machine.ok(["fake", "x", "--thread", "t1"]);
  for (const command of ["stop", "resume", "stop"]) await machine.ok([command, "t1"], AGENT);
  await machine.ok(["stop", "t1"]);
  await machine.ok(["stop", "t1"], AGENT);
  await machine.fails(7, ["resume", "t1"], /only the person can resume/, AGENT);
  machine.query("UPDATE messages SET ts = 0");
  machine.query("UPDATE threads SET created = 0");
  await machine.ok(["prune", "--days", "1"], AGENT);
  await machine.fails(7, ["fake", "x", "--thread", "t1"], /was stopped/, AGENT);
});

Deno.test("retention_days prunes once a day", async () => {
  await using machine = new InProcessMachine();
  machine.fake("echo OK", {}, { journal: { retention_days: 7 } });
  await machine.ok(["fake", "old"]);
  ageMessages(machine, 8 * 86_400);
  await machine.ok(["fake", "x"]);
  assert.equal(machine.kinds().length, 4);
  machine.query("UPDATE meta SET value = value - 86400 WHERE key = 'last_prune'");
  await machine.ok(["fake", "x"]);
  assert.deepEqual([machine.kinds().length, await machine.ok(["log", "--grep", "old"])], [4, ""]);
});
