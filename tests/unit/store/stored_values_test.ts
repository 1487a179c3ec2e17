import assert from "node:assert/strict";
import { Journal } from "../../../src/store/journal.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("a value comes back from the journal as it went in", async () => {
  await using machine = new InProcessMachine();
  const journal = new Journal(machine.path(".hail"), machine.clock);
  try {
    journal.execute("CREATE TEMP TABLE samples (name TEXT PRIMARY KEY, is_open, body, count)");
    const body = { text: "a\0b\ufdd0", empty: null };
    journal.insert("samples", { name: "a\0", is_open: false, body, count: 0 });
    journal.run("INSERT INTO samples VALUES (:name, ?, :body, ?)", { name: "b", unused: 1 }, true, undefined);
    assert.deepEqual(journal.all("SELECT name, is_open AS isOpen, body AS bodyJson, count FROM samples"), [
      { name: "a\0", isOpen: false, body, count: 0 },
      { name: "b", isOpen: true, body: undefined, count: undefined },
    ]);
    assert.deepEqual(journal.column("SELECT count FROM samples"), [0, undefined]);
    assert.equal(journal.value("SELECT name FROM samples WHERE is_open = ?", true), "b");
    assert.equal(journal.has("SELECT 1 FROM samples WHERE name = ?", "a"), false);
    assert.throws(() => journal.insert("samples", { name: "b" }), /UNIQUE/);
    assert.equal(journal.insert("samples", { name: "b" }, "IGNORE").changes, 0);
  } finally {
    journal.close();
  }
});

Deno.test("a commit goes to the disk, and on macOS through the drive's cache", async () => {
  await using machine = new InProcessMachine();
  const journal = new Journal(machine.path(".hail"), machine.clock);
  machine.defer(() => journal.close());
  assert.deepEqual([journal.value("PRAGMA synchronous"), journal.value("PRAGMA fullfsync")], [2, 1]);
});
