import assert from "node:assert/strict";
import { gate, type Machine } from "./machine.ts";
import { idOf } from "./questions.ts";

/** Calls each tool that the server lists, and checks what it gives. */
export async function driveEveryTool(machine: Machine, client) {
  machine.script(
    "feed",
    `case $HAIL_FEED_ARGS in *read*) echo '{"text": "All fine"}' ;; *) echo '[{"id": "one"}]' ;; esac`,
  );
  machine.agents({ a: ["echo from a", { feed_command: "feed" }], b: "echo from b", slow: gate() }, {
    human: { transports: ["local"] },
  });
  const called = new Set();
  async function call(name: string, input: object) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input });
    assert.ok(!isError && content[0].text, content[0].text);
    called.add(name);
    return structuredContent;
  }
  assert.deepEqual((await call("hail_list", {})).agents.map(({ name }) => name), ["a", "b", "slow"]);
  assert.equal(
    (await call("hail_ask", { agent: "a", message: "x", thread: "t1", from: "me", hop: 1 })).hop,
    2,
  );
  assert.match(
    (await call("hail_thread", { thread: "t1" })).messages,
    /^h2 ask me->a: x\nh2 reply a->me: from a$/,
  );
  assert.equal(
    (await call("hail_council", { question: "x", agents: ["a", "b"], synth: "b" })).synthesis.reply,
    "from b",
  );
  const { task } = await call("hail_send", { agent: "b", message: "x", ref: "r" });
  assert.equal((await call("hail_wait", { task })).result, "from b");
  assert.equal((await call("hail_status", { task })).ref, "r");
  const slow = await call("hail_send", { agent: "slow", message: "x" });
  const [next] = (await call("hail_steer", { task: slow.task, message: "y" })).steered;
  assert.equal((await call("hail_cancel", { task: next.task })).status, "cancelled");
  assert.equal((await call("hail_cancel", { task: slow.task })).status, "cancelled");
  assert.equal((await call("hail_notify", { title: "Done" })).status, "delivered");
  const asked = call("hail_ask_human", { title: "Go?", choices: ["Yes", "No"] });
  await machine.ok(["human", "answer", await idOf(machine, "Go?"), "--choice=no"]);
  assert.equal((await asked).text, "No");
  assert.deepEqual((await call("hail_jobs", { all: true })).jobs, [{ id: "one", enabled: true, agent: "a" }]);
  assert.equal((await call("hail_inbox", { agent: "a" })).items[0].id, "one");
  assert.equal((await call("hail_inbox_read", { agent: "a", id: "one" })).text, "All fine");
  assert.deepEqual(called, new Set((await client.listTools()).tools.map(({ name }) => name)));
}
