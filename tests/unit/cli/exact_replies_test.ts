import assert from "node:assert/strict";
import * as fc from "fast-check";
import { plainText, withoutEscapes } from "../../../src/base/text/plain_text.ts";
import { runs } from "../../support/fuzzing.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { assertApplies, makePatch } from "../../support/patches.ts";

const lines = (...events: object[]) => events.map((event) => `${JSON.stringify(event)}\n`).join("");

/** What each program prints for an answer. */
const OUTPUTS = {
  text: (text) => text,
  hermes: (text) => `Warning: Unknown toolsets: hail\n${text}\nsession_id: s\n`,
  ollama: (text) => `${text}\n\n`,
  claude: (result) => lines({ type: "system", subtype: "init" }, { type: "result", result }),
  codex: (text) =>
    lines({ type: "thread.started", thread_id: "s" }, {
      type: "item.completed",
      item: { type: "agent_message", text },
    }, { type: "turn.completed" }),
  gemini: (content) =>
    lines({ type: "init", session_id: "s" }, { type: "message", role: "assistant", content, delta: true }, {
      type: "result",
      status: "success",
    }),
  opencode: (text) =>
    lines(
      { type: "step_start", timestamp: 1, sessionID: "s", part: {} },
      { type: "text", sessionID: "s", part: { text } },
      { type: "step_finish", sessionID: "s", part: { reason: "stop" } },
    ),
  pi: (text) =>
    lines({ type: "session", id: "s", cwd: "/" }, {
      type: "message_end",
      message: { role: "assistant", content: [{ type: "text", text }], stopReason: "stop" },
    }, { type: "agent_settled" }),
  openclaw: (text) => lines({ payloads: [{ text }] }),
  agy: (response) => lines({ response }),
  goose: (text) =>
    lines({ messages: [{ role: "assistant", content: [{ type: "text", text }] }], metadata: {} }),
  "json:answer": (answer) => lines({ answer }),
};

Deno.test("every reader passes on a patch exactly, with a footer or without", async () => {
  await using machine = new InProcessMachine();
  const reply = `\n  \n${await makePatch(machine)}\n\n`;
  const agents = Object.entries(OUTPUTS).flatMap(([parser, outputOf], i) =>
    ["", "cost: 1\n"].map((footer, j) => {
      const command = `cat ${machine.write(`output-${i}-${j}`, outputOf(reply + footer))}`;
      return [`${parser.split(":")[0]}${j}`, { command, parser, footer: "^cost" }];
    })
  );
  machine.configure({ agents: Object.fromEntries(agents) });
  for (let i = 0; i < agents.length; i += 6) {
    const names = agents.slice(i, i + 6).map(([name]) => name);
    const [{ answers }] = await machine.json(["council", "--agents", names.join(), "x"]);
    assert.deepEqual(answers.map(({ agent, reply }) => [agent, reply]), names.map((name) => [name, reply]));
  }
  await assertApplies(machine, "claude1 x");
});

Deno.test("a newline is added only if it is missing, and one that only ends a single line is not in JSON", async () => {
  await using machine = new InProcessMachine();
  machine.fake("cat ~/output");
  for (
    const [output, reply, piped] of [
      ["OK\n", "OK", "OK\n"],
      [" OK\t", " OK\t", " OK\t\n"],
      ["OK\r\n", "OK\r\n", "OK\r\n"],
      ["OK\n\n", "OK\n\n", "OK\n\n"],
      ["10%\r\x1b[Kdone wor\x1b[3D\x1b[K\nworld\n", "done \nworld\n", "done \nworld\n"],
    ]
  ) {
    machine.write("output", output);
    assert.equal((await machine.json(["fake", "x"]))[0].reply, reply);
    assert.equal((await machine.hail(["fake", "x"])).stdout, piped);
  }
  machine.write("output", " \r\n\f\n");
  await machine.fails(6, ["fake", "x"], /gave no answer/);
});

Deno.test("escapes come out of any text, and nothing else does", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."a \t\r\n\f\v\x1a\0\x07\b\x0e\x85\u202e🎉") });
  await fc.assert(
    fc.property(fc.array(text), (parts) => {
      const coloured = parts.join("\x1b[31m");
      assert.equal(withoutEscapes(coloured), parts.join(""));
      assert.doesNotMatch(plainText(coloured), /[^a \t\n🎉]/u);
    }),
    runs(200),
  );
});
