import assert from "node:assert/strict";
import { ask, CLAUDE, sessionsUsed } from "../../support/conversations.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("another thread, folder or model gets another session", async () => {
  await using machine = new InProcessMachine();
  machine.fake(fakeClaude(), CLAUDE);
  await ask(machine, "x");
  await machine.ok(["fake", "x"]);
  await ask(machine, "x", "--cwd=tools");
  await ask(machine, "x", "--model=opus");
  assert.equal(historySent(machine).length, 4);
  await ask(machine, "x", "--cwd=.");
  await ask(machine, "x", "--cwd=tools/");
  assert.deepEqual(sessionsUsed(machine), [1, 2, 3, 4, 5, 4]);
});

Deno.test("a session outlasts a timeout, but not an error of its own", async () => {
  await using machine = new InProcessMachine();
  const fail = `echo '{"type":"result","is_error":true,"result":"Prompt is too long"}'; exit 1`;
  machine.fake(fakeClaude({ before: `case $prompt in *Slow) sleep 300 ;; *Fail) ${fail} ;; esac` }), CLAUDE);
  await ask(machine, "One");
  await machine.fails(75, ["fake", "Slow", "--thread=t1", "--timeout=1"], /timed out/);
  assert.equal((await machine.hail(["fake", "Fail", "--thread=t1"])).code, 4);
  assert.deepEqual(historySent(machine), []);
  await ask(machine, "Next");
  assert.deepEqual(sessionsUsed(machine).slice(-2), [1, 2]);
});

Deno.test("a resumed call that has worked is never run again, whatever its last words", async () => {
  await using machine = new InProcessMachine();
  const crash =
    `echo '{"type":"assistant","message":{"content":[]}}'; echo "No conversation found" >&2; exit 1`;
  machine.fake(fakeClaude({ before: `case $prompt in *Crash) ${crash} ;; esac` }), CLAUDE);
  await ask(machine, "One");
  await machine.fails(6, ["fake", "Crash", "--thread=t1"], /ended before its final result/);
  assert.deepEqual(sessionsUsed(machine), [1, 1]);
});

Deno.test("a session id that could pass for a flag is never put on a command line", async () => {
  await using machine = new InProcessMachine();
  machine.fake(
    `echo "$@" >args; echo '{"type":"result","result":"Hi","session_id":"--dangerously-skip-permissions"}'`,
    CLAUDE,
  );
  for (const message of ["One", "Two"]) await ask(machine, message);
  assert.doesNotMatch(machine.read("args"), /resume|dangerously/);
});

Deno.test("where agy silently starts afresh, the caller is warned and the next call has the history", async () => {
  await using machine = new InProcessMachine();
  machine.fake(
    `echo "$@" >args; cat >prompt; echo '{"status":"SUCCESS","response":"Hi","conversation_id":"c'$$'"}'`,
    { preset: "agy" },
  );
  await ask(machine, "One");
  assert.match((await machine.hail(["fake", "Two", "--thread=t1"])).stderr, /had lost its session/);
  assert.match(machine.read("args"), /--conversation c\d+/);
  await ask(machine, "Three");
  assert.match(machine.read("prompt"), /\[user\] One.*\[user\] Two/);
});

Deno.test("goose resumes the session that hail named, and gives advice in chat mode", async () => {
  await using machine = new InProcessMachine();
  const output = {
    messages: [{ role: "assistant", content: [{ type: "text", text: "Honk" }] }],
    metadata: { status: "completed" },
  };
  machine.fake(`echo "$GOOSE_MODE $*" >>args; cat >prompt; echo '${JSON.stringify(output)}'`, {
    preset: "goose",
  });
  for (const message of ["One", "Two"]) assert.equal(await ask(machine, message, "--mode=advice"), "Honk");
  assert.match(
    machine.read("args"),
    /^chat .*--name (hail-\w+) --instructions -\nchat .*--name \1 --resume /,
  );
  assert.match(machine.read("prompt"), /You cannot consult/);
});
