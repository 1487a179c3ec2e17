import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as fc from "fast-check";
import { readerFor } from "../../../src/agents/reader_for.ts";
import { AcpDialogue } from "../../../src/agents/readers/acp.ts";
import { ClaudeDialogue } from "../../../src/agents/readers/claude_dialogue.ts";
import { EventStreamReader } from "../../../src/agents/readers/event_stream.ts";
import { parseObject } from "../../../src/base/text/json.ts";
import {
  assertNoFault,
  chunkings,
  damaged,
  nested,
  noise,
  reshaped,
  reshapedJson,
  runs,
} from "../../support/fuzzing.ts";
import { fixture, ROOT } from "../../support/machine.ts";

const line = (value: unknown) => `${JSON.stringify(value)}\n`;
const captured = (name: string) =>
  globSync(`${name}/*.stdout`, { cwd: `${ROOT}/tests/fixtures` }).sort().map(fixture);

const SAMPLES = {
  ...Object.fromEntries(
    ["hermes", "claude", "codex", "gemini", "opencode", "pi", "openclaw"].map((
      name,
    ) => [name, captured(name)]),
  ),
  text: ["Déjà vu 🎉\r\n"],
  ollama: ["You need to be signed in to Ollama\n", "An answer\n"],
  agy: [
    [
      { event: "init" },
      { event: "step_update", step_update: { step_type: "agent_response", text_delta: "Hi" } },
      { event: "result", result: { response: "Hi", conversation_id: "c", usage: { input_tokens: 1 } } },
    ].map(line).join(""),
    line({ status: "ERROR", error: { message: "quota exceeded" }, denied_actions: ["x"] }),
  ],
  goose: [line({
    messages: [{ role: "assistant", content: [{ type: "text", text: "Hi" }] }],
    metadata: { status: "completed", input_tokens: 1 },
  })],
  "json:answer": [`log\n${line({ data: [{ answer: "Hi" }] })}`],
};

/** Real output whose JSON has other shapes, whose bytes are damaged, or whose lines are lost or out of order. */
function outputsLike(sample: string) {
  const document = parseObject(sample);
  const lines = sample.split(/(?<=\n)/);
  const events = lines.map((text) =>
    parseObject(text) ? reshaped(JSON.parse(text), 1).map(line) : fc.constant(text)
  );
  return fc.oneof(
    {
      weight: 4,
      arbitrary: document ? reshapedJson(document) : fc.tuple(...events).map((all) => all.join("")),
    },
    damaged(sample),
    fc.shuffledSubarray(lines).map((some) => some.join("")),
    noise,
  );
}

/** Finishes the reader, and checks that every field has the type that the journal will take it for. */
function conclusion(reader, code = 0) {
  const partial = reader.partial();
  const events = reader.takeEvents();
  for (const { text, tool = "", id = "" } of events) {
    assert.deepEqual([typeof text, typeof tool, typeof id], ["string", "string", "string"]);
  }
  const live = events.map(({ kind, text }) => kind === "text" ? text : "").join("");
  const steps = events.filter(({ kind }) => kind !== "text");
  const reading = reader.finish({ code, stderr: "" });
  const { conversationId, usage, denied = [] } = reader.trace;
  for (const text of [partial, reading.text, reading.remark ?? "", conversationId ?? "", ...denied]) {
    assert.equal(typeof text, "string");
  }
  const failures = ["error", "usage_limit", "overloaded", "signed_out", "cut", "out_of_turns"];
  assert.ok([undefined, ...failures].includes(reading.failure));
  for (const figure of Object.values(usage)) {
    assert.ok(figure === undefined || (figure >= 0 && figure < 1e16));
  }
  assert.equal({}.polluted, undefined);
  assertNoFault(`${reading.remark}\n${reading.text}`);
  return { live, steps, partial, reading, conversationId, usage, denied, isComplete: reader.isComplete() };
}

for (const [parser, samples] of Object.entries(SAMPLES)) {
  Deno.test(`the ${parser} reader makes the same of any output, wherever its pieces break`, async () => {
    const read = (pieces: string[], code: number) => {
      const reader = readerFor(parser);
      for (const piece of pieces) reader.push(piece);
      return conclusion(reader, code);
    };
    await fc.assert(
      fc.property(fc.oneof(...samples.map(outputsLike)), chunkings, fc.nat(1), (output, cut, code) => {
        const [{ live, ...inPieces }, { live: liveAtOnce, ...atOnce }] = [
          read(cut(output), code),
          read([output], code),
        ];
        assert.deepEqual(inPieces, atOnce);
        // A banner is shown for as long as it is not known that events follow.
        assert.ok(live.endsWith(liveAtOnce));
      }),
      runs(100),
    );
  });
}

/** Plays the lines to a dialogue, each after hail has had its turn. The person says no to everything. */
async function converse(open, lines: string[], cut) {
  const sent = [];
  const dialogue = open((prompt) => {
    assert.deepEqual([typeof prompt.tool, typeof prompt.details], ["string", "string"]);
    return Promise.resolve(false);
  });
  const reader = new EventStreamReader(dialogue);
  dialogue.begin({ cwd: "/project", send: (text) => sent.push(text), end() {} });
  for (const text of lines) {
    await nextTurn();
    for (const piece of cut(`${text}\n`)) reader.push(piece);
  }
  await nextTurn();
  assert.doesNotMatch(sent.join(), /"behavior":"allow"/);
  // Damage can give the id "yes" to the option that rejects.
  if (lines.join().includes('"yes","name":"Yes","kind":"allow_once"')) {
    assert.doesNotMatch(sent.join(), /"selected","optionId":"yes"/);
  }
  return { sent: sent.map((line) => line.replace(/"uuid":"[^"]+"/, "")), ...conclusion(reader) };
}

const update = (update) => ({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } });
const toolCall = {
  toolCallId: "t",
  title: "Edit",
  kind: "edit",
  locations: [{ path: "/etc/x" }],
  rawInput: {},
};
const ACP = [
  { jsonrpc: "2.0", id: 0, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } },
  { jsonrpc: "2.0", id: 1, result: { sessionId: "s" } },
  update({ sessionUpdate: "tool_call", ...toolCall }),
  {
    ...{ jsonrpc: "2.0", id: "p", method: "session/request_permission" },
    params: {
      ...{ sessionId: "s", toolCall },
      options: [
        { optionId: "yes", name: "Yes", kind: "allow_once" },
        { optionId: "no", name: "No", kind: "reject_once" },
      ],
    },
  },
  { jsonrpc: "2.0", method: "$/cancel_request", params: { requestId: "p" } },
  update({ sessionUpdate: "usage_update", cost: { amount: 1, currency: "USD" } }),
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done" } }),
  { jsonrpc: "2.0", id: 2, result: { stopReason: "end_turn", usage: { inputTokens: 1 } } },
];
const ACP_ERROR = {
  jsonrpc: "2.0",
  id: 2,
  error: { code: -32000, message: "No", data: { details: "Sign in" } },
};
const request = { subtype: "can_use_tool", tool_name: "Bash", input: { command: "ls" } };
const CLAUDE = [
  { type: "system", subtype: "init", session_id: "s" },
  { type: "control_request", request_id: "r", request },
  { type: "control_cancel_request", request_id: "r" },
  { type: "result", subtype: "success", result: "Done", permission_denials: [{ tool_name: "Bash" }] },
];

const withResult = (i: number, result: unknown) =>
  ACP.with(i, { ...ACP[i], result }).map((at) => JSON.stringify(at));
const DIALOGUES = {
  "an ACP agent": {
    open: (ask) =>
      new AcpDialogue({ prompt: "Go", attachments: [], permissions: { edits: true, ask }, isLocal: false }),
    scripts: [ACP, ACP.with(-1, ACP_ERROR)],
    findings: [
      ...[0, 1, 7].map((i) => withResult(i, null)),
      withResult(0, { protocolVersion: { toString: 1 } }),
      withResult(1, { sessionId: ["s"] }),
      withResult(7, { stopReason: "constructor" }),
    ],
  },
  "Claude Code": {
    open: (ask) => new ClaudeDialogue({ prompt: "Go", attachments: [], permissions: { edits: true, ask } }),
    scripts: [CLAUDE],
    findings: [CLAUDE.map((event) => JSON.stringify(event).replace('"ls"', nested(100_000)))],
  },
};

for (const [agent, { open, scripts, findings }] of Object.entries(DIALOGUES)) {
  Deno.test(`nothing that ${agent} says breaks the dialogue or wins a permission`, async () => {
    const whole = (text) => [text];
    const { reading, denied } = await converse(open, scripts[0].map((event) => JSON.stringify(event)), whole);
    assert.deepEqual([reading, denied.length], [{ text: "Done" }, 1]);

    const lines = fc.constantFrom(...scripts).chain((script) =>
      fc.oneof(
        {
          weight: 4,
          arbitrary: reshaped(script).map((events) => events.map((event) => JSON.stringify(event))),
        },
        fc.shuffledSubarray(script.map((event) => JSON.stringify(event))),
        damaged(script.map(line).join("")).map((text) => text.split("\n")),
      )
    );
    await fc.assert(
      fc.asyncProperty(lines, chunkings, async (lines, cut) => {
        assert.deepEqual(await converse(open, lines, cut), await converse(open, lines, whole));
      }),
      runs(200, findings.map((lines) => [lines, whole])),
    );
  });
}
