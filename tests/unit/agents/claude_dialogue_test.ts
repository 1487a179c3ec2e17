import assert from "node:assert/strict";
import { ClaudeDialogue } from "../../../src/agents/readers/claude_dialogue.ts";
import { EventStreamReader } from "../../../src/agents/readers/event_stream.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { messageIn } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

const INIT = { type: "system", subtype: "init" };
const result = (text: string, more = {}) => ({ type: "result", subtype: "success", result: text, ...more });
const state = (state: string) => ({ type: "system", subtype: "session_state_changed", state });

function begin(turn = {}, shortened = {}) {
  const waits = {
    firstEventMs: 60_000,
    interruptMs: 60_000,
    commandMs: 60_000,
    hookMs: 60_000,
    ...shortened,
  };
  const dialogue = new ClaudeDialogue({ prompt: "Go", attachments: [], isLocal: true, ...turn }, waits);
  const reader = new EventStreamReader(dialogue);
  const input = { sent: [], hasEnded: false };
  dialogue.begin({
    cwd: "/",
    send: (line) => input.sent.push(JSON.parse(line)),
    end: () => input.hasEnded = true,
  });
  const hear = (...events: object[]) =>
    reader.push(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  return { dialogue, reader, input, hear };
}

Deno.test("Claude Code's input ends once every message has had its turn, and no other is queued", async () => {
  const { dialogue, reader, input, hear } = begin();
  assert.equal(await dialogue.steer("Before it listens"), false);
  hear(state("running"), INIT);
  for (const text of ["Joins the turn", "Comes too late for it"]) assert.ok(await dialogue.steer(text));
  const [first, joined, late] = input.sent.map(({ uuid }) => uuid);
  hear(result("One", { user_message_uuids: [first, joined] }), state("idle"));
  assert.deepEqual([reader.isComplete(), input.hasEnded], [false, false]);
  hear(state("running"), INIT, result("Two", { user_message_uuids: [late] }));
  assert.deepEqual([reader.isComplete(), input.hasEnded], [true, false]);
  hear(state("idle"));
  assert.deepEqual([input.hasEnded, dialogue.result], [true, { text: "One\n\nTwo" }]);
});

Deno.test("a release of Claude Code that names no messages is not waited for, and both answers count", async () => {
  const { dialogue, input, hear } = begin();
  hear(INIT);
  await dialogue.steer("More");
  hear(result("One"));
  assert.ok(input.hasEnded);
  hear(INIT, result("Two"));
  assert.deepEqual(dialogue.result, { text: "One\n\nTwo" });
});

Deno.test("a later turn does not make up for one that ran out of turns", () => {
  const { dialogue, hear } = begin();
  hear(INIT, { type: "result", subtype: "error_max_turns" }, INIT, result("The build passed."));
  assert.deepEqual([dialogue.result.text, dialogue.result.failure], ["The build passed.", "out_of_turns"]);
});

Deno.test("a wrapper that reads all its input before it starts Claude Code is given the end of it", async () => {
  const { input } = begin({}, { firstEventMs: 1 });
  await until("the input ends", () => input.hasEnded);
  assert.equal(input.sent.length, 1);
});

Deno.test("a hook of Claude Code's that never reports its end does not hold the call", async () => {
  const { reader, input, hear } = begin({}, { hookMs: 1 });
  hear(INIT, { type: "system", subtype: "hook_started", hook_id: "h", hook_event: "Stop" }, result("One"));
  assert.deepEqual([reader.isComplete(), input.hasEnded], [false, false]);
  await until("the input ends", () => input.hasEnded && reader.isComplete());
});

Deno.test("Claude Code gets attachments before the text, and its structured output is the reply", () => {
  const attachments = ["image/png", "application/pdf"].map((mediaType) => ({ mediaType, base64: "AA==" }));
  const { dialogue, input, hear } = begin({ attachments });
  assert.deepEqual(input.sent[0].message.content, [
    { type: "image", source: { type: "base64", media_type: "image/png", data: "AA==" } },
    { type: "document", source: { type: "base64", media_type: "application/pdf", data: "AA==" } },
    { type: "text", text: "Go" },
  ]);
  hear(INIT, result("Here it is.", { structured_output: { ok: true } }));
  assert.deepEqual(dialogue.result, { text: '{"ok":true}' });
});

Deno.test("a Claude Code without stream input is told to upgrade, and a command of one's own gets plain text", async () => {
  await using machine = new InProcessMachine();
  const old = `echo "error: unknown option '--input-format'" >&2; exit 1`;
  machine.agents({ old: [old, { preset: "claude" }], own: [fakeClaude(), { parser: "claude" }] });
  await machine.fails(6, ["old", "x"], /does not know the switch --input-format.*Upgrade it/);
  assert.equal(await machine.ok(["own", "Plain"]), "Reply 1");
  assert.equal(messageIn(machine.read("prompt")), "Plain");
  await machine.fails(2, ["own", "x", "--permissions=ask"], /"ask"/);
});
