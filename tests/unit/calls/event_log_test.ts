import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { withoutEscapes } from "../../../src/base/text/plain_text.ts";
import { CallOutputs } from "../../../src/calls/call_outputs.ts";
import { EventLog } from "../../../src/calls/events/event_log.ts";
import { maskedStep } from "../../../src/calls/events/masked_step.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { appendCallEvents, lastWordsOf } from "../../../src/store/events.ts";
import { Journal } from "../../../src/store/journal.ts";
import { runs } from "../../support/fuzzing.ts";

/** A log whose batches go to a real journal, and a follower of them. */
function openLog() {
  const home = Deno.makeTempDirSync();
  const journal = new Journal(home, SYSTEM_CLOCK);
  journal.execute("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF");
  let call = 0;
  return {
    next() {
      const [ask, log, outputs] = [++call, new EventLog((body) => ({ body })), new CallOutputs(journal)];
      return {
        log,
        save: () => log.save((events) => journal.transaction(() => appendCallEvents(journal, ask, events))),
        followed: () => outputs.read([ask])[0],
        stored: () => lastWordsOf(journal, ask),
      };
    },
    [Symbol.dispose]() {
      journal.close();
      Deno.removeSync(home, { recursive: true });
    },
  };
}

const PEM = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs8",
  format: "pem",
})
  .toString();
const [BEGIN, ...BODY] = PEM.trimEnd().split("\n");
const END = BODY.pop();
const LONG_BODY = `${BODY.slice(0, -1).join("\n")}\n`.repeat(16);
const PARTS = [
  "Some words about the work, and then some more of them 🎉.\n".repeat(150),
  "One long line, ".repeat(1500),
  `Use ghp_${"a1B2c3D4".repeat(5)} here. `,
  `Mail with ${"0a1b2c3d".repeat(4)}-us12 then. `,
  "\n- name: DB_PASSWORD\n  value: hunter2hunter2\n",
  "a wor\x1b[3D\x1b[K\nword ",
  `\n${PEM}`,
  `\n${BEGIN}\n${LONG_BODY}${END}\n`,
  `\nIts last lines:\n${LONG_BODY}${END}\n`,
];

Deno.test("however a text is cut into batches, the journal and a follower end with it masked as a whole", async () => {
  using logs = openLog();
  const texts = fc.array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 6 });
  const sizes = fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 3, maxLength: 8 });
  await fc.assert(
    fc.property(texts, sizes, (parts, sizes) => {
      const { log, save, followed, stored } = logs.next();
      const text = `${parts.join("")}\nThe end.\n`;
      const characters = [...text];
      for (let at = 0, i = 0; at < characters.length; i++) {
        const size = sizes[i % sizes.length] + (i % 3 === 0 ? 1000 : 0);
        log.add({ kind: "text", text: characters.slice(at, at += size).join("") });
        save();
        if (i % 2 === 0) followed();
      }
      const whole = maskSecrets(withoutEscapes(text));
      assert.ok(stored() === whole && followed().text === whole);
    }),
    runs(20),
  );
});

Deno.test("text that turns out to start a secret is erased from the rows that held it", () => {
  using logs = openLog();
  const { log, save, stored } = logs.next();
  const key = `${"0a1b2c3d".repeat(4)}-us12`;
  for (const text of ["Use ", key.slice(0, 9), key.slice(9, 20), `${key.slice(20)} now.`]) {
    log.add({ kind: "text", text });
    save();
  }
  assert.equal(stored(), "Use [redacted] now.");
});

Deno.test("a batch that could not be written comes again, and usage or silence makes no batch", () => {
  const log = new EventLog((body) => ({ body }));
  const batch = () => {
    let texts;
    log.save((events) => texts = events.map(({ kind, text }) => `${kind} ${text}`));
    return texts;
  };
  log.add({ kind: "text", text: "One, " });
  assert.throws(() => log.save(() => assert.fail("locked")));
  log.add({ kind: "text", text: "two." });
  assert.deepEqual(batch(), ["text One, ", "text two."]);
  log.add({ kind: "usage", text: "", usage: { cost: 1 } });
  assert.deepEqual(batch(), []);
});

Deno.test("once output has used up its room only its ends are kept, and what the agent writes is still whole", () => {
  const log = new EventLog((body) => ({ body }));
  const text = `Start ${"語 ".repeat(9000)}end`;
  for (let i = 0; i < 600; i++) log.add({ kind: "tool_end", id: "a", tool: "Read", isOk: true, text });
  log.add({ kind: "tool_start", id: "b", tool: "Write", text: JSON.stringify({ content: text }) });
  const texts = log.lastBatch("Done.").map(({ text }) => text);
  assert.ok(texts[0] === text && JSON.parse(texts[600]).content === text);
  assert.match(texts[599], /^Start .{194}\n\[hail left out 17609 characters\]\n.{197}end$/);
  assert.ok(Buffer.byteLength(texts.join("")) < 17 * 2 ** 20);
});

Deno.test("a step that is cut keeps no part of a secret, and a cut input is still JSON", () => {
  const key = `ghp_${"a1B2c3D4".repeat(5)}`;
  const words = (units: number) => "some words ".repeat(units).slice(0, units);
  // The key lies across each place where a text is cut, or its reading begins or ends.
  for (const gap of [180, 16_560]) {
    for (const middle of [300, 40_000]) {
      const text = `${words(gap)} ${key} ${words(middle)} ${key} ${words(gap)}`;
      const output = maskedStep({ kind: "tool_end", id: "", tool: "Bash", isOk: false, text }, 400).text;
      const json = JSON.stringify({ content: text, path: "a.txt", password: "hunter2hunter2" });
      const input = maskedStep({ kind: "tool_start", id: "", tool: "Write", text: json }, 400).text;
      assert.doesNotMatch(output + input, /a1B2|c3D4|hunter2/);
      assert.ok(output.length < 450 && input.length < 550 && JSON.parse(input).path === "a.txt");
    }
  }
  const parted = JSON.stringify({ command: `login ${key.slice(0, 9)}\x1b[0m${key.slice(9)}` });
  const { text } = maskedStep({ kind: "tool_start", id: "", tool: "Bash", text: parted }, 400);
  assert.equal(text, '{"command":"login [redacted]"}');
});

Deno.test("a short call that said only its reply has nothing to store", () => {
  const log = new EventLog((body) => ({ body }));
  log.add({ kind: "text", text: "The answer.\n" });
  log.add({ kind: "usage", text: "", usage: { cost: 1 } });
  log.add({ kind: "ending", text: "The answer.", isOk: true });
  assert.deepEqual(log.lastBatch("The answer."), []);
});

Deno.test("a call that is killed after its agent has answered leaves the answer, not the talk before it", () => {
  using logs = openLog();
  const { log, save, stored } = logs.next();
  log.add({ kind: "text", text: "Looking.\n\nThe answer." });
  log.add({ kind: "ending", text: "The answer.", isOk: true });
  save();
  assert.equal(stored(), "The answer.");
});
