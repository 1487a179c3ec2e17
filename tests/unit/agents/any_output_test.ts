import assert from "node:assert/strict";
import * as fc from "fast-check";
import { maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { plainText, PlainTextStream } from "../../../src/base/text/plain_text.ts";
import { reportSplitter } from "../../../src/runner/reports.ts";
import { awkward, messages, PARSERS, readAll } from "../../support/any_text.ts";
import { runs } from "../../support/fuzzing.ts";
import { fixture } from "../../support/machine.ts";

Deno.test("no output makes a reader throw", async () => {
  const keys = fc.constantFrom(
    ..."type event delta text result item error message content payloads status ok response answer errors usage part stats messages metadata role"
      .split(" "),
  );
  const words = fc.constantFrom(
    ..."result assistant stream_event system item.completed turn.failed agent_message ERROR message message_end step_finish error text"
      .split(" "),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      words,
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(keys, tie("value")),
    ),
  }));
  const event = fc.tuple(words, fc.dictionary(keys, value)).map(([type, rest]) =>
    `${JSON.stringify({ ...rest, type })}\n`
  );
  const captured = fc.constantFrom(
    ...["claude", "codex", "gemini", "opencode", "copilot", "pi"].flatMap((name) =>
      fixture(`${name}/tool_call.stdout`).split(/(?<=\n)/)
    ),
  );
  const output = fc.array(fc.oneof(event, captured, awkward, fc.string({ unit: "binary" })));
  await fc.assert(
    fc.property(
      output,
      (pieces) => PARSERS.every((parser) => typeof readAll(parser, pieces).text === "string"),
    ),
    runs(400),
  );
});

Deno.test("no text keeps a control character, or makes the masking throw", async () => {
  const text = fc.array(
    fc.oneof(
      awkward,
      fc.constantFrom("\x1b[", "\x1b]", "\x9b", "D", "K", "token="),
      fc.string({ unit: "binary" }),
    ),
  );
  await fc.assert(
    fc.property(text, (pieces) => {
      const stream = new PlainTextStream();
      const cleaned = plainText(maskSecrets(pieces.join(""))) +
        pieces.map((piece) => stream.push(piece)).join("");
      assert.doesNotMatch(cleaned, /[^\P{Cc}\n\t]/u);
    }),
    runs(2000),
  );
});

Deno.test("hail's reports are parted from any output, wherever the pieces break", async () => {
  await fc.assert(
    fc.property(messages, messages, fc.integer({ min: 1, max: 30 }), (before, after, size) => {
      let seen = "";
      const push = reportSplitter(
        "mark",
        (text) => seen += text,
        ({ name, details }) => seen += `<${name} ${details[0]}>`,
      );
      const stream = `${before}\x1emarkstart\t\t\n${after}\x1emarkexit\t7\t\n`;
      for (let i = 0; i < stream.length; i += size) push(stream.slice(i, i + size));
      assert.equal(seen, `${before}<start >${after}<exit 7>`);
    }),
    runs(500),
  );
});

Deno.test("the largest reply can be masked, whatever it is made of", () => {
  for (const start of ["sk-", "eyJ", "token=", "Bearer ", "-----BEGIN PRIVATE KEY-----", 'password="']) {
    const masked = maskSecrets(start + "a".repeat(8 * 1024 * 1024));
    assert.equal(masked.includes("[redacted]"), start !== "eyJ");
  }
});
