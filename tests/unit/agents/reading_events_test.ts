import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { readerFor } from "../../../src/agents/reader_for.ts";
import { AcpDialogue } from "../../../src/agents/readers/acp.ts";
import { ClaudeDialogue } from "../../../src/agents/readers/claude_dialogue.ts";
import { EventStreamReader } from "../../../src/agents/readers/event_stream.ts";
import { fixture } from "../../support/machine.ts";

const lines = (...list) => list.map((event) => `${JSON.stringify(event)}\n`).join("");
const brief = (events) =>
  events.map(({ kind, tool, isOk, text }) => [kind, tool, isOk, text].filter((part) => part !== undefined));

function eventsOf(parser, output: string) {
  const reader = readerFor(parser);
  for (const piece of output.match(/[^]{1,7}/g)!) reader.push(piece);
  return reader.takeEvents();
}

Deno.test("each program's captured tool call is a start and an end with one id, before the answer", () => {
  const notFound = JSON.parse(fixture("gemini/tool_call.stdout").split("\n")[3]).error.message;
  const cases = {
    claude: ["Bash", '{"command":"echo hi"}', true, "hi"],
    codex: ["shell", `{"command":"/bin/bash -lc 'echo hi'"}`, true, "hi\n"],
    gemini: ["run_shell_command", '{"command":"echo hi"}', false, notFound],
    opencode: ["bash", '{"command":"echo hi","description":"A command"}', true, "hi\n"],
    copilot: [
      "bash",
      '{"command":"echo hi","description":"d"}',
      true,
      "hi\n<shellId: 0 completed with exit code 0>",
    ],
    pi: ["bash", '{"command":"echo hi"}', true, "hi\n"],
  };
  for (const [parser, [tool, input, isOk, output]] of Object.entries(cases)) {
    const events = eventsOf(parser, fixture(`${parser}/tool_call.stdout`));
    assert.deepEqual(brief(events), [
      ["tool_start", tool, input],
      ["tool_end", tool, isOk, output],
      ...isOk ? [] : [["denial", tool]],
      ["text", "The answer is 42."],
    ], parser);
    assert.ok(events[0].id !== "" && events[0].id === events[1].id, parser);
  }
});

Deno.test("a file counts as changed once its edit has succeeded, a subagent's too, and never for a read", () => {
  const use = (id: string, name: string, parent_tool_use_id?: string) => ({
    type: "assistant",
    parent_tool_use_id,
    message: { content: [{ type: "tool_use", id, name, input: { file_path: `${id}.ts` } }] },
  });
  const result = (tool_use_id: string, is_error: boolean) => ({
    type: "user",
    message: { content: [{ type: "tool_result", tool_use_id, is_error, content: [] }] },
  });
  const output = lines(use("a", "Edit"), use("b", "Write"), use("c", "Read"), use("d", "Write", "task")) +
    lines(result("d", false), result("c", false), result("b", true), result("a", false));
  const files = eventsOf("claude", output).filter(({ kind }) => kind === "file");
  assert.deepEqual(files.map(({ text }) => text), ["d.ts", "a.ts"]);
});

Deno.test("a banner is taken back once events follow it", () => {
  assert.deepEqual(eventsOf("codex", `Welcome\n${fixture("codex/success.stdout")}`), [
    { kind: "text", text: "Welcome\n" },
    { kind: "text", text: "", at: 0 },
    { kind: "text", text: "The answer is 42." },
  ]);
});

async function converse(dialogue, ...messages: object[]) {
  const reader = new EventStreamReader(dialogue);
  dialogue.begin({ cwd: "/project", send() {}, end() {} });
  for (const message of messages) {
    await nextTurn();
    reader.push(lines(message));
  }
  await nextTurn();
  return brief(reader.takeEvents());
}

Deno.test("an ACP agent's tool calls, changed files and requests for permission are events", async () => {
  const rpc = (message: object) => ({ jsonrpc: "2.0", ...message });
  const update = (update: object) => rpc({ method: "session/update", params: { sessionId: "s", update } });
  const edit = { toolCallId: "e", title: "Edit a.ts", kind: "edit", locations: [{ path: "/project/a.ts" }] };
  const content = [{ type: "diff", path: "/project/a.ts" }, { type: "content", content: { text: "Saved" } }];
  const toolCall = { toolCallId: "r", title: "rm x", kind: "execute", rawInput: { command: "rm x" } };
  const events = await converse(
    new AcpDialogue({ prompt: "Go", attachments: [], isLocal: false }),
    rpc({ id: 0, result: { protocolVersion: 1 } }),
    rpc({ id: 1, result: { sessionId: "s" } }),
    update({ sessionUpdate: "tool_call", ...edit }),
    update({ sessionUpdate: "tool_call_update", toolCallId: "e", status: "in_progress" }),
    update({ sessionUpdate: "tool_call_update", toolCallId: "e", status: "completed", content }),
    rpc({ id: "p", method: "session/request_permission", params: { sessionId: "s", toolCall, options: [] } }),
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done" } }),
    rpc({ id: 2, result: { stopReason: "end_turn" } }),
  );
  assert.deepEqual(events, [
    ["tool_start", "Edit a.ts", "{}"],
    ["tool_end", "Edit a.ts", true, "Saved"],
    ["file", "/project/a.ts"],
    ["permission", "rm x", '{"command":"rm x"}'],
    ["denial", "rm x"],
    ["text", "Done"],
  ]);
});

Deno.test("Claude Code's request for permission, and the no to it, are events", async () => {
  const request = { subtype: "can_use_tool", tool_name: "Bash", input: { command: "ls" } };
  const dialogue = new ClaudeDialogue({ prompt: "Go", attachments: [] });
  assert.deepEqual(await converse(dialogue, { type: "control_request", request_id: "r", request }), [
    ["permission", "Bash", '{"command":"ls"}'],
    ["denial", "Bash"],
  ]);
});
