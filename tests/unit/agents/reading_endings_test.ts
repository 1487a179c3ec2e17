// Variations on the endings that the real Gemini CLI, OpenCode and pi go through in tests/real.

import assert from "node:assert/strict";
import { readerFor } from "../../../src/agents/reader_for.ts";

function read(parser, events: object[], stderr = "") {
  const reader = readerFor(parser);
  reader.push(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  const isComplete = reader.isComplete();
  const { denied, usage } = reader.trace;
  return { ...reader.finish({ code: 0, stderr }), isComplete, denied, usage };
}

const at = (second: number) => `2026-01-01T00:00:0${second}.000Z`;
const gemini = (...events: object[]) => read("gemini", [{ type: "init", session_id: "s" }, ...events]);
const says = (second: number, content: string) => ({
  type: "message",
  role: "assistant",
  timestamp: at(second),
  content,
});
const log = (name: string, second: number, more = {}) => ({
  type: "log",
  attributes: { "session.id": "s", "event.name": name, "event.timestamp": at(second), role: "main", ...more },
});
const [REQUEST, RESPONSE] = ["gemini_cli.api_request", "gemini_cli.api_response"];
const [SUCCESS, LOG_END] = [{ type: "result", status: "success" }, { type: "log_end" }];

Deno.test("Gemini's answer leaves out each response that it threw away, and no other", () => {
  const answerAfter = (...records: object[]) =>
    gemini(says(1, "One"), says(5, "Two"), SUCCESS, log(REQUEST, 0), ...records, log(REQUEST, 4), LOG_END)
      .text;
  assert.equal(answerAfter(), "One\n\nTwo");
  assert.equal(answerAfter(log("gemini_cli.network_retry_attempt", 2)), "Two");
  assert.equal(answerAfter(log("loop_detected", 2)), "Two");
  const ofUtility = log(REQUEST, 2, { role: "utility_next_speaker" });
  assert.equal(answerAfter(ofUtility, log("gemini_cli.chat.content_retry", 3)), "One\n\nTwo");
});

Deno.test("only the last response of Gemini's own conversation can cut its answer", () => {
  const failureAfter = (...records: object[]) => gemini(says(1, "One"), SUCCESS, ...records, LOG_END).failure;
  const capped = { finish_reasons: ["stop", "length"] };
  assert.equal(failureAfter(log(RESPONSE, 2, capped)), "cut");
  assert.equal(failureAfter(log(RESPONSE, 2, { ...capped, role: "subagent" })), undefined);
  assert.equal(failureAfter(log(RESPONSE, 2, { ...capped, "session.id": "nested" })), undefined);
  assert.equal(
    failureAfter(log(RESPONSE, 0, capped), log(RESPONSE, 2, { finish_reasons: ["stop"] })),
    undefined,
  );
});

Deno.test("Gemini's failed tool is a denial only if it was not allowed", () => {
  const cases = [
    ["mcp_docs_search", "tool_not_registered", 'Tool "mcp_docs_search" not found.', true],
    ["made_up", "tool_not_registered", 'Tool "made_up" not found.', false],
    ["write_file", "execution_failed", "Tool execution blocked: Not here", true],
    ["write_file", "path_not_in_workspace", "Path not in workspace: /etc/x", true],
    ["read_file", "file_not_found", "File not found", false],
  ];
  for (const [tool_name, type, message, isDenied] of cases) {
    const { denied } = gemini(
      { type: "tool_use", tool_id: "t", tool_name },
      { type: "tool_result", tool_id: "t", status: "error", error: { type, message } },
    );
    assert.deepEqual(denied, isDenied ? [tool_name] : undefined, `${message}`);
  }
});

Deno.test("Gemini's answer is cut if its last retry breaks too", () => {
  const error = { type: "error", severity: "error", message: "Model stream ended without a finish reason." };
  const { text, failure } = gemini(says(1, "One"), error, { type: "result", status: "error" });
  assert.deepEqual([text, failure], ["One", "cut"]);
});

const openCode = (...events: object[]) =>
  read("opencode", events.map((event) => ({ sessionID: "s", timestamp: 0, ...event })));
const STEP = { type: "step_start" };
const text = (text: string, more = {}) => ({ type: "text", part: { id: text, text, ...more } });
const finish = (reason: string) => ({ type: "step_finish", part: { reason } });
const error = (name: string, message: string) => ({ type: "error", error: { name, data: { message } } });

Deno.test("OpenCode is not over while it summarizes its context", () => {
  const overflow = error("ContextOverflowError", "Too long");
  const summary = [STEP, text("Summary"), finish("stop")];
  const goOn = text("Continue", { synthetic: true, metadata: { compaction_continue: true } });
  for (const events of [[overflow], [overflow, ...summary], [...summary, goOn]]) {
    const { isComplete, failure } = openCode(...events);
    assert.deepEqual([isComplete, failure], [false, "error"]);
  }
  // In a resumed conversation it repeats the prompt instead, and shows nothing of that.
  assert.equal(openCode(overflow, ...summary, STEP, text("Answer"), finish("stop")).text, "Answer");
});

Deno.test("OpenCode's answer keeps a start that its model went on from, but not a failed attempt", () => {
  const rest = [STEP, text("Two"), finish("stop")];
  assert.equal(openCode(STEP, text("One"), finish("unknown"), ...rest).text, "One\n\nTwo");
  assert.equal(openCode(STEP, text("One"), ...rest).text, "Two");
  assert.equal(openCode(STEP, text("One"), finish("error")).failure, "cut");
});

Deno.test("OpenCode is out of turns when it stops a loop", () => {
  const rejected = error("UnknownError", "The user rejected permission to use this specific tool call.");
  assert.equal(openCode(STEP, rejected).failure, "out_of_turns");
});

const SESSION = { type: "session", cwd: "/" };
const pi = (...events: object[]) => read("pi", [SESSION, { type: "agent_start" }, ...events]);
const message = (text: string, stopReason: string, more = {}) => ({
  type: "message_end",
  message: { role: "assistant", content: [{ type: "text", text }], stopReason, ...more },
});

Deno.test("pi's cut answer is replaced if pi asks again, and joined if an extension goes on", () => {
  const [cut, rest] = [message("One", "length"), [{ type: "agent_start" }, message("Two", "stop")]];
  assert.equal(pi(cut, { type: "compaction_end", willRetry: true }, ...rest).text, "Two");
  assert.equal(pi(cut, ...rest).text, "One\n\nTwo");
});

Deno.test("pi's failed tool is a denial only if it was turned off or blocked", () => {
  const denied = (output: string, ofEnd = {}, ofMessage: object = { durationMs: 1 }) =>
    pi(message("", "toolUse", ofMessage), {
      type: "tool_execution_end",
      toolName: "bash",
      isError: true,
      result: { content: output },
      ...ofEnd,
    }).denied;
  assert.deepEqual(denied("Tool bash not found"), ["bash"]);
  assert.deepEqual(denied("Not today."), ["bash"]);
  assert.equal(denied("Command exited with code 1", { durationMs: 1 }), undefined);
  assert.equal(denied('Validation failed for tool "bash"'), undefined);
  // Before 1.1, pi gave no durations at all.
  assert.equal(denied("Command exited with code 1", {}, {}), undefined);
});

Deno.test("pi's usage has its summaries, its subagents and the message that is still coming", () => {
  const { usage } = pi(
    { type: "compaction_end", result: { usage: { input: 1 } } },
    { type: "message_end", message: { role: "toolResult", usage: { input: 20 } } },
    {
      type: "message_update",
      usage: { input: 300, totalTokens: 300 },
      assistantMessageEvent: { type: "text_start" },
    },
  );
  assert.equal(usage.inputTokens, 321);
});

Deno.test("a command of a pi extension needs no model, and fails if it throws", () => {
  assert.equal(read("pi", [SESSION]).failure, undefined);
  const { text, failure } = read("pi", [SESSION], "Extension error (command:deploy): No such host\n");
  assert.deepEqual([text, failure], ["Extension error (command:deploy): No such host", "error"]);
});
