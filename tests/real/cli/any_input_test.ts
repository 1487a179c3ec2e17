import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readerFor } from "../../../src/agents/reader_for.ts";
import { maskCutSecret, maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { plainText, PlainTextStream } from "../../../src/base/text/plain_text.ts";
import { reportSplitter } from "../../../src/runner/reports.ts";
import { runs } from "../../support/fuzzing.ts";
import { fixture, Machine, messageIn } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";

const PARSERS = [
  "text",
  "hermes",
  "claude",
  "codex",
  "gemini",
  "opencode",
  "pi",
  "openclaw",
  "agy",
  "goose",
  "ollama",
  "json:answer",
] as const;

const awkward = fc.constantFrom(
  ..."'\"\\$`!{}\n\r\t -%*\x01\x1b\x1e\x7f\x81\u2028",
  "$(id)",
  "{message}",
  "\n---\n",
  "$&",
  "ぁ",
);
const messages = fc.array(fc.oneof(awkward, fc.string({ unit: "binary" })), {
  minLength: 8,
  maxLength: 60,
  size: "max",
})
  .map((parts) => parts.join("").replaceAll("\0", ""))
  .filter((message) => message.trim() !== "" && !message.startsWith("\ufeff"));

for (const isRemote of [false, true]) {
  Deno.test(
    `any message arrives byte for byte (${isRemote ? "over SSH" : "local"})`,
    isRemote ? needs("sshd") : {},
    async () => {
      await using machine = new Machine();
      const host = isRemote ? (await startSshd(machine)).far : machine;
      const where = { ...(isRemote && { host: "box" }) };
      const bin = host.script("agent", 'for last; do :; done; printf %s "$last" >"$HOME/got"; echo OK');
      machine.configure({
        agents: {
          stdin: { ...where, command: 'cat >"$HOME/got"; echo OK' },
          argument: { ...where, preset: "hermes", bin },
        },
        policy: { rate_per_minute: 10_000 },
      });
      const property = fc.asyncProperty(
        messages,
        fc.constantFrom("stdin", "argument"),
        fc.boolean(),
        async (message, agent, isPiped) => {
          await (isPiped ? machine.ok([agent], { stdin: message }) : machine.ok([agent, "--", message]));
          assert.equal(messageIn(host.read("got")), message);
        },
      );
      await fc.assert(property, runs(30));
    },
  );
}

function readAll(parser, pieces) {
  const reader = readerFor(parser);
  for (const piece of pieces) reader.push(piece);
  reader.isComplete();
  reader.partial();
  return reader.finish({ code: 1, stderr: "" });
}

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
    ...["claude", "codex", "gemini", "opencode", "pi"].flatMap((name) =>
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

Deno.test("no repeated pattern makes a reader, the cleaning or the masking crawl", async () => {
  // Not a speed goal: at this size linear work takes milliseconds, and quadratic work would take hours.
  const size = 1_000_000;
  const units = [
    ...[
      "{",
      '{"',
      '{"a":',
      '{"a":[',
      '{"answer"}',
      '{"type"\n',
      '{"a":"\\',
      "{ ",
      " ",
      "\n",
      "\r\n",
      "┊\r\n",
      "a",
    ],
    ...[
      "eyJ-",
      "eyJaaaaaaaa.",
      "sk-",
      "1",
      "12345678:",
      "token",
      'token="',
      "token='",
      "token= ",
      "Bearer ",
      "://a:",
      "://",
      'token=\\"',
      "\\neyJ",
      "%20eyJ",
      "[0m",
      "AKIA",
    ],
    ...[
      "-----BEGIN PRIVATE KEY-----",
      "-----BEGIN ",
      "\x1b",
      "\x1b[",
      "\x1b]",
      "\x1b[1;",
      "x\b",
      "x\x1b[99999D",
      "hit your ",
    ],
  ];
  const pairs = await fc.sample(fc.tuple(fc.constantFrom(...units), fc.constantFrom(...units)), runs(25));
  for (const unit of [...units, ...pairs.map((pair) => pair.join(""))]) {
    const text = unit.repeat(size / unit.length);
    const start = Deno.cpuUsage().user;
    maskSecrets(maskCutSecret(text));
    for (const parser of PARSERS) readAll(parser, text.match(/[^]{1,4096}/g));
    assert.ok(Deno.cpuUsage().user - start < 30e6, JSON.stringify(unit));
  }
});

Deno.test("the largest reply can be masked, whatever it is made of", () => {
  for (const start of ["sk-", "eyJ", "token=", "Bearer ", "-----BEGIN PRIVATE KEY-----", 'password="']) {
    const masked = maskSecrets(start + "a".repeat(8 * 1024 * 1024));
    assert.equal(masked.includes("[redacted]"), start !== "eyJ");
  }
});
