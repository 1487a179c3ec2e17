import assert from "node:assert/strict";
import { RECORDER } from "../../support/delegating.ts";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";

Deno.test("an argument that a tool does not take is an error that names the likely one, and nothing runs", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  const { call } = startMcp(machine, {}, ["--tools", "all"]);
  const ask = { agent: "fake", message: "x" };
  const cases: [string, object, RegExp][] = [
    ["hail_ask", { ...ask, context_file: ["a"] }, /"context_file" is not an argument.*mean "context_files"/],
    ["hail_ask", { ...ask, files: ["a"] }, /mean "context_files"/],
    ["hail_ask", { ...ask, thread_id: "t" }, /mean "thread"/],
    ["hail_ask", { agent: "fake", prompt: "x" }, /mean "message"/],
    [
      "hail_ask",
      { ...ask, maxTurns: 3 },
      /"maxTurns" is not an argument of this tool. It takes message, agent/,
    ],
    ["hail_council", { agents: ["fake"], message: "x" }, /mean "question"/],
    ["hail_status", { jobId: "k" }, /mean "task"/],
    ["hail_list", { all: true }, /It takes no arguments/],
  ];
  for (const [tool, input, reason] of cases) await assert.rejects(call(tool, input), reason);
  const { error, message } = JSON.parse((await call("hai_park", { text: "x", tag: ["a"] })).text);
  assert.equal(error, "invalid_args");
  assert.match(message, /"tag" is not an argument.*mean "tags"/);
  assert.deepEqual([machine.has("prompt"), machine.kinds()], [false, []]);
});

Deno.test("an empty argument, and what a client adds by itself, are no error", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  const { call } = startMcp(machine);
  const input = { agent: "fake", message: "x", model: "", cwd: null, wait_for_previous: true };
  assert.equal((await call("hail_ask", input)).data.reply, "OK");
  assert.equal((await call("hail_list", { random_string: "x" })).data.agents[0].name, "fake");
});

Deno.test("hail_council sends its context_files to each member, from the caller's folder only", async () => {
  await using machine = new Machine();
  machine.agents({ a: 'cat >"$HOME/a"; echo A', b: 'cat >"$HOME/b"; echo B' });
  const diff = "+a changed line\n".repeat(30_000);
  machine.write("d.diff", diff);
  const { call } = startMcp(machine);
  const convene = (file: string) =>
    call("hail_council", { question: "x", agents: ["a", "b"], context_files: [file] });
  assert.match((await convene(machine.write("../outside", "x"))).text, /is outside/);
  assert.ok(!machine.has("a"));
  await convene("d.diff");
  for (const member of ["a", "b"]) assert.ok(machine.read(member).includes(diff), member);
});
