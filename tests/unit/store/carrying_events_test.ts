import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { entryOf } from "../../../src/live/transcript.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { EventFollower, lastWordsOf } from "../../../src/store/events.ts";
import { Journal } from "../../../src/store/journal.ts";
import { fixture, Machine } from "../../support/machine.ts";

const ENTRIES = [
  ["tool", 'bash {"command":"echo gave:"}', null, "tool_start"],
  ["tool", "bash gave:\n  a.txt\nb.txt", null, "tool_end"],
  ["tool", "bash failed:", null, "tool_end"],
  ["assistant", "gave: up", null, "text"],
  ["notice", "Left out: 2 messages.", null, "notice"],
  ["notice", "The turn was stopped.", "problem", "ending"],
  ["assistant", "Done.", "reply", "ending"],
];

Deno.test("the upgrade makes events of each kind of live entry, a dangling one, and a call's reply so far", async () => {
  await using machine = new Machine();
  {
    using old = new DatabaseSync(machine.write(".hail/hail.db", "", 0o600));
    old.exec(`PRAGMA synchronous = OFF; ${fixture("journals/format_7.sql")}`);
    const add = old.prepare(
      "INSERT INTO live_entries (session, ts, role, text, ending) VALUES (?, 1, ?, ?, ?)",
    );
    for (const [role, text, ending] of ENTRIES) add.run("shop/fix", role, text, ending);
    add.run("gone", "user", "Anybody?", null);
    old.exec(`UPDATE sqlite_sequence SET seq = 500 WHERE name = 'live_entries';
      UPDATE calls SET owner = '1-dead', partial = 'Half of it' WHERE ask = 6`);
  }
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  machine.defer(() => journal.close());
  const read = (source, after = 0) => new EventFollower(journal, source, after).read();
  assert.deepEqual(
    read({ session: "shop/fix" }).map((event) => {
      const { seq, role, text, ending = null } = entryOf(event);
      return [seq, role, text, ending, event.kind];
    }),
    [
      ["user", "What is left?", null, "prompt"],
      ["assistant", "Only the docs.", "reply", "ending"],
      ...ENTRIES,
    ]
      .map((entry, i) => [i + 1, ...entry]),
  );
  assert.deepEqual(read({ session: "gone" }).map(({ text }) => text), ["Anybody?"]);
  assert.deepEqual([lastWordsOf(journal, 6), read({ call: 6 })[0].seq], ["Half of it", 501]);
});
