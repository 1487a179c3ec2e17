import assert from "node:assert/strict";
import { footerSplitter } from "../../../src/agents/footer.ts";
import { readerFor } from "../../../src/agents/reader_for.ts";
import { plainText, PlainTextStream } from "../../../src/base/text/plain_text.ts";
import { fromPython } from "../../../src/base/text/python_pattern.ts";
import { fixture } from "../../support/machine.ts";

/** Feeds the output in small pieces, as a slow pipe would. */
function read(parser, output, code = 0, stderr = "") {
  const reader = readerFor(parser);
  for (const piece of output.match(/[^]{1,7}/g) ?? []) reader.push(piece);
  const live = reader.takeEvents().map(({ kind, text }) => kind === "text" ? text : "").join("");
  const reading = reader.finish({ code, stderr });
  return { ...reading, text: plainText(reading.text).trim(), live };
}

const events = (...list) => list.map((event) => `${JSON.stringify(event)}\n`).join("");

Deno.test("captured successes give the answer alone", () => {
  const cases = {
    claude: ["success", "tool_call"],
    codex: ["success", "tool_call"],
    gemini: ["tool_call"],
    opencode: ["tool_call"],
    copilot: ["tool_call"],
    pi: ["tool_call"],
    hermes: ["success", "reasoning", "reasoning_one_line", "file_write", "unknown_toolset", "risky_command"],
  };
  for (const [parser, names] of Object.entries(cases)) {
    for (const name of names) {
      const { text, failure, live } = read(parser, fixture(`${parser}/${name}.stdout`));
      assert.deepEqual([text, failure], ["The answer is 42.", undefined], `${parser}/${name}`);
      assert.equal(live, parser === "hermes" ? "" : text);
    }
  }
  assert.equal(
    read("hermes", fixture("hermes/reasoning_long.stdout")).text,
    "The answer is 42.\nSecond line.",
  );
  for (const name of ["gateway_success", "local_success"]) {
    assert.deepEqual(read("openclaw", `[plugins] up\n${fixture(`openclaw/${name}.stdout`)}`), {
      text: "Mock reply OK",
      live: "",
    });
  }
});

Deno.test("captured failures tell a usage limit from other errors", () => {
  const cases = [
    ["claude/usage_limit", "usage_limit", /resets 5pm/],
    ["claude/rate_limited", "usage_limit", /429/],
    ["claude/unauthorized", "signed_out", /Invalid API key/],
    ["claude/not_signed_in", "error", /Not logged in/],
    ["codex/usage_limit", "usage_limit", /try again at/],
    ["codex/usage_limit_later_day", "usage_limit", /Dec 29th/],
    ["codex/rate_limited", "usage_limit", /429/],
    ["codex/unauthorized", "error", /401/],
    ["codex/not_signed_in", "error", /401/],
    ["gemini/unauthorized", "error", /who are you/],
    ["opencode/unauthorized", "signed_out", /who are you/],
    ["copilot/unauthorized", "signed_out", /HTTP 401/],
    ["copilot/rate_limited", "usage_limit", /slow down/],
    ["pi/unauthorized", "signed_out", /who are you/],
    ["hermes/rate_limited", "usage_limit", /429/],
    ["hermes/unauthorized", "error", /401/],
    ["hermes/not_signed_in", "error", /isn't configured/],
    ["openclaw/timeout", "error", /^tick0.*\n\nRequest timed out/],
    ["openclaw/no_reply", undefined, /^$/],
    ["openclaw/gateway_down", "error", /Gateway not reachable/],
  ];
  for (const [name, kind, words] of cases) {
    const { failure, text } = read(name.split("/")[0], fixture(`${name}.stdout`), 1);
    assert.equal(failure, kind, name);
    assert.match(text, words);
  }
});

Deno.test("talk before a tool call is live text, but not the answer", () => {
  const say = (text) => ({ type: "item.completed", item: { type: "agent_message", text } });
  const output = events({ type: "thread.started" }, say("Looking."), say("a\u2028b"), {
    type: "turn.completed",
  });
  assert.deepEqual(read("codex", `motd\n${output}`.replaceAll("\n", "\r\n")).text, "a\u2028b");
  assert.equal(read("codex", output).live, "Looking.\n\na\u2028b");
});

Deno.test("talk before a tool call is not the answer of Gemini, OpenCode or pi either", () => {
  const say = {
    gemini: (content) => ({ type: "message", role: "assistant", content }),
    opencode: (text) => ({ type: "text", part: { text } }),
    pi: (delta) => ({ type: "message_update", assistantMessageEvent: { type: "text_delta", delta } }),
  };
  for (const [parser, event] of Object.entries(say)) {
    const output = fixture(`${parser}/tool_call.stdout`).replace("\n", `\n${events(event("Looking."))}`);
    const { text, live } = read(parser, output);
    assert.deepEqual([text, live], ["The answer is 42.", "Looking.\n\nThe answer is 42."], parser);
  }
});

Deno.test("pi's closing copy of a long run does not count against the limit on one event", () => {
  const reader = readerFor("pi");
  const [before, after] = fixture("pi/tool_call.stdout").split('{"type":"agent_end",');
  reader.push(`${before}{"type":"agent_end","images":"`);
  for (let mebibytes = 0; mebibytes < 20; mebibytes++) reader.push("x".repeat(2 ** 20));
  reader.push(`",${after}`);
  assert.deepEqual([reader.isOverLimit, reader.isComplete()], [false, true]);
});

Deno.test("one refused sign-in may be a token that is then renewed, and a second is final", () => {
  const retry = { type: "system", subtype: "api_retry", error_status: 401 };
  const reader = readerFor("claude");
  reader.push(events(retry, { type: "stream_event", event: { type: "message_start" } }, retry));
  assert.equal(reader.isHopeless, false);
  reader.push(events(retry));
  assert.equal(reader.isHopeless, true);
});

Deno.test("Claude's cost is this call's, whether it reports the session's total or not", () => {
  for (const [outputTokens, total_cost_usd] of [[30, 3], [10, 2]]) {
    const reader = readerFor("claude", { outputTokens: 20, cost: 1 });
    reader.push(
      events({
        type: "result",
        total_cost_usd,
        usage: { output_tokens: 10 },
        modelUsage: { m: { outputTokens } },
      }),
    );
    assert.equal(reader.trace.usage.cost, 2);
  }
});

Deno.test("goose's last message is the answer only if it is the assistant's, and its status decides", () => {
  const say = (role, text) => ({ role, content: [{ type: "text", text }] });
  const messages = [say("assistant", "Old"), say("user", "Again")];
  const failed = read("goose", JSON.stringify({ messages, metadata: { status: "error" } }));
  assert.deepEqual([failed.text, failed.failure], ["", "error"]);
  assert.equal(
    read("goose", JSON.stringify({ messages: [...messages, say("assistant", "New")], metadata: {} })).text,
    "New",
  );
  assert.equal(read("goose", "Plain").text, "Plain");
});

Deno.test("an event stream that breaks off is a failure that keeps its text", () => {
  const { text, failure } = read("claude", fixture("claude/success.stdout").trimEnd().slice(0, -20));
  assert.deepEqual([text, failure], ["The answer is 42.", "error"]);
});

Deno.test("Claude and Codex accept plain output, even with JSON in it", () => {
  const plain = 'It prints:\n{"type":"result","result":"no"}\n{"type":"turn.completed"}\nand stops.';
  for (const parser of ["claude", "codex"]) {
    assert.equal(read(parser, plain).text, plain);
    assert.equal(read(parser, '{"type":"invoice"}').text, '{"type":"invoice"}');
  }
  assert.equal(
    read("codex", "", 1, "user\nping\nERROR: last status: 429 Too Many Requests\n").failure,
    "usage_limit",
  );
  assert.equal(read("codex", "", 1, "user\nam I at my usage limit?\nERROR: no route\n").failure, "error");
});

Deno.test("Hermes' notices go from the edges, and the same words stay inside an answer", () => {
  const answer = "Set this:\nsession_id: abc\nand go on.";
  assert.equal(
    read("hermes", `session_id: 2026_1\n${answer}\n\ngpt [▰▰▱] 3%\nsession_id: 2026_1\n`).text,
    answer,
  );
  assert.equal(read("hermes", "one\r\ntwo\n").text, "one\ntwo");
});

Deno.test("agy's status decides, in both of its formats", () => {
  const result = { status: "SUCCESS", response: "hi" };
  assert.equal(read("agy", JSON.stringify(result)).text, "hi");
  const step = { event: "step_update", step_update: { step_type: "agent_response", text_delta: "hi" } };
  const { text, live } = read("agy", `log\n${events({ event: "init" }, step, { event: "result", result })}`);
  assert.deepEqual([text, live], ["hi", "hi"]);
  assert.equal(
    read("agy", JSON.stringify({ status: "ERROR", response: "", error: "quota" })).failure,
    "error",
  );
});

Deno.test("json:KEY finds the first text under its key, past false starts", () => {
  const cases = [
    ['{"a": {"k": "deep"}, "k": "own"}', "own"],
    ['{"k": 1, "list": [{"k": "nested"}]}', "nested"],
    ['log: {"unclosed\n{"k": "after"}', "after"],
    ['{"cut":\n{"k": "inside"}', "inside"],
    ['{"k": "quote \\" and }"}', 'quote " and }'],
  ];
  for (const [output, expected] of cases) assert.equal(read("json:k", output).text, expected);
});

Deno.test("a footer pattern means what it means in Python", async () => {
  const cases: [string, string, boolean][] = [
    [String.raw`^cost: \$[\d.]+ · balance: `, "cost: $0.025 · balance: $4.49", true],
    [String.raw`(?i)^COST(?P<n>\s\d+)\Z`, "cost\u00a0٣", true],
    [String.raw`^\w+\: [^]\W]{,3}$`, "coût: é", true],
    [String.raw`(?a)^\w+$`, "coût", false],
    [String.raw`(?x) ^ cost \ \u00b7 # a comment`, "cost ·", true],
    [String.raw`^{cost}\-(?!free)`, "{cost}-1", true],
    [String.raw`^{cost}\-(?!free)`, "{cost}-free", false],
    [String.raw`^(?P<mark>[*_])cost(?P=mark)`, "*cost*", true],
    ["^(a+)+$", `${"a".repeat(400)}!`, false],
    ["^(?=a)(a+)+$", `${"a".repeat(400)}!`, false],
    ["^cost", `cost${"x".repeat(500)}`, false],
  ];
  for (const [pattern, line, isFooter] of cases) {
    const split = await footerSplitter(fromPython(pattern));
    assert.equal(split(`the answer.\n${line}`).footer, isFooter ? line : undefined, pattern);
  }
  assert.equal((await footerSplitter(fromPython("^f")))("f\n".repeat(7)).body, "f\nf\n");
});

Deno.test("escapes are carried out without losing text", () => {
  const cases = [
    ["a\r\nb\rc", "a\nb\nc"],
    ["working 10%\r\x1b[Kdone", "done"],
    ["one\ntwo\x1b[9D\x1b[K2", "one\n2"],
    ["😀x\b\bok", "ok"],
    ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"],
    ["\x1b]0;never closed\nanswer", "\nanswer"],
    ["\x9b31mred\x1b(B\x00\tend", "red\tend"],
  ];
  for (const [raw, expected] of cases) assert.equal(plainText(raw), expected);
  const stream = new PlainTextStream();
  assert.equal(
    [..."a\x1b[31mb\x1b]0;title\x1b\\c\r\nd"].map((piece) => stream.push(piece)).join(""),
    "abc\nd",
  );
});
