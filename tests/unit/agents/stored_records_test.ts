// Endings of Copilot CLI, Hermes and OpenClaw that are too slow, or too rare, to get from the real programs.

import assert from "node:assert/strict";
import { readerFor } from "../../../src/agents/reader_for.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { fixture } from "../../support/machine.ts";

async function ending(machine: InProcessMachine, ...flags: string[]) {
  const { stdout, stderr } = await machine.hail(["fake", "x", "--json", ...flags]);
  return JSON.parse(stdout || stderr.trim().split("\n").at(-1)!);
}

Deno.test("what Hermes says in the model's place is no answer, although it exits 0", () => {
  const note = "⚠️ No reply: streaming stopped early and only a partial response was recovered.";
  const limit = "⚠️  Reached maximum iterations (8). Requesting summary...\n";
  const cases = [
    [`HALF\n\n${note}`, "cut", "HALF"],
    ["(empty)", undefined, ""],
    ["Response truncated due to output length limit", "cut", ""],
    ["⚠️ **Thinking Budget Exhausted**\n\nThe model used all its output tokens", "cut", ""],
    [`${limit}I reached the iteration limit and couldn't generate a summary.`, "out_of_turns", ""],
    ["I stopped retrying terminal because it hit the tool-call guardrail (x) after 5", "out_of_turns"],
    ["I apologize, but I encountered repeated errors: boom", "error"],
    ["Stream repeatedly dropped mid tool-call (network); the tool was not executed", "error"],
    [`It prints:\n\n${note}\n\nand then ${limit}That is all.`, undefined],
  ];
  for (const [output, failure, text = output] of cases) {
    const reader = readerFor("hermes");
    reader.push(`${output}\n`);
    const reading = reader.finish({ code: 0, stderr: "" });
    assert.deepEqual([reading.failure, reading.text], [failure, text]);
  }
});

Deno.test("a subagent that Hermes ends at its exit leaves the reply cut", () => {
  const reader = readerFor("hermes");
  reader.push("↩ Background task running\r\n[subagent-0] ⚡ Interrupted during API call.\r\nStarted.\n");
  const content = JSON.stringify({ status: "dispatched", delegation_id: "deleg_1" });
  reader.record!.takeRecord(JSON.stringify({ role: "tool", content, tool_name: "delegate_task" }));
  const { text, failure } = reader.finish({ code: 0, stderr: "" });
  assert.deepEqual([text, failure], ["Started.", "cut"]);
});

Deno.test("the caller is told of a question that Hermes put to nobody", () => {
  const reader = readerFor("hermes");
  const tool_calls = JSON.stringify([{ id: "a", function: { name: "clarify", arguments: "{}" } }]);
  reader.record!.takeRecord(JSON.stringify({ role: "assistant", content: "", tool_calls }));
  assert.match(reader.trace.warning!, /went on without an answer/);
});

Deno.test("Copilot's answer is kept when its background work outlasts the time limit", async () => {
  await using machine = new InProcessMachine();
  machine.write("output", fixture("copilot/tool_call.stdout").replace(/^\{"type":"result".*\n/m, ""));
  machine.fake("cat output; sleep 300", { preset: "copilot" });
  const { outcome, reply, error } = await ending(machine, "--timeout=1");
  assert.deepEqual([outcome, reply], ["cut", "The answer is 42."]);
  assert.match(error, /time limit, and did not finish its background work/);
});

Deno.test("OpenClaw's subagent that never reports, or cannot be followed, leaves the reply cut", async () => {
  await using machine = new InProcessMachine();
  const run = JSON.parse(fixture("openclaw/gateway_success.stdout"));
  Object.assign(run.result.meta, {
    toolSummary: { calls: 1 },
    systemPromptReport: { sessionKey: "agent:main:a" },
  });
  run.result.acceptedSessionSpawns = [{ runId: "child", expectsCompletionMessage: true }];
  machine.write("output", JSON.stringify(run));
  machine.fake('if [ "$1" = gateway ]; then cat "$HOME/history"; else cat "$HOME/output"; fi', {
    preset: "openclaw",
  });
  const busy = JSON.stringify({ messages: [], sessionInfo: { hasActiveSubagentRun: true } });
  for (
    const [history, seconds, says] of [[busy, 1, /time limit, and did not/], [
      "",
      60,
      /^fake did not/,
    ]] as const
  ) {
    machine.write("history", history);
    const { outcome, reply, error } = await ending(machine, `--timeout=${seconds}`);
    assert.deepEqual([outcome, reply], ["cut", "Mock reply OK"]);
    assert.match(error, says);
  }
});
