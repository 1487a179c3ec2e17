import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { Machine } from "../../support/machine.ts";
import { filesHolding } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

Deno.test("a slow search shows its progress and holds up no ask, and the daemon then keeps the index up", async () => {
  await using machine = new Machine();
  machine.fake("cat");
  await machine.ok(["fake", "An apple", "--thread=t1"]);
  assert.match(await machine.ok(["search", "apple"]), /^t1 {2}An apple /);
  await machine.ok(["fake", "A pear", "--thread=t2"]);
  {
    using holder = new DatabaseSync(machine.path(".hail/search-index/first.db"));
    holder.exec("BEGIN IMMEDIATE");
    const search = machine.start(["search", "pear"]);
    await until("it shows progress", () => search.soFar.stderr.includes("indexing the journal: 50%"));
    await machine.ok(["fake", "Zanzibar", "--thread=t3"]);
    holder.exec("ROLLBACK");
    assert.match((await search.done).stdout, /^t2 {2}A pear /);
  }
  await machine.ok(["fake", "Quagga", "--thread=t4"]);
  assert.deepEqual(filesHolding(machine, "quagga"), []);
  await machine.ok(["daemon", "start"]);
  await until("the daemon has indexed it", () => filesHolding(machine, "quagga").length > 0);
  await machine.ok(["prune", "--days=0"]);
  assert.deepEqual(filesHolding(machine, "uagga"), []);
});
