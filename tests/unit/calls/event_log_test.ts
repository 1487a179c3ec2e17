import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { withoutEscapes } from "../../../src/base/text/plain_text.ts";
import { CallOutputs } from "../../../src/calls/call_outputs.ts";
import { EventLog } from "../../../src/calls/event_log.ts";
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

Deno.test("however a text is cut into batches, the journal and a follower end with it masked as a whole", () => {
  using logs = openLog();
  const texts = fc.array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 6 });
  const sizes = fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 3, maxLength: 8 });
  fc.assert(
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

Deno.test("large steps are cut at the bound on bytes", () => {
  const log = new EventLog((body) => ({ body }));
  const text = "語 ".repeat(1000);
  for (let i = 0; i < 4500; i++) log.add({ kind: "tool_end", id: "a", tool: "Read", isOk: true, text });
  const events = log.lastBatch("Done.");
  assert.deepEqual(events.at(-1), { kind: "cut", text: "steps" });
  assert.ok(
    events.length > 4000 && Buffer.byteLength(events.map(({ text }) => text).join("")) < 16 * 2 ** 20,
  );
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
