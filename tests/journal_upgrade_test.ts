import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { fakeClaude, historySent } from "./support/fake_claude.ts";
import { fixture, Machine } from "./support/machine.ts";

Deno.test("a journal of format 1 opens whole, with its old costs unknown, and its threads carry on", async () => {
  await using machine = new Machine();
  machine.agents({ a: [fakeClaude(), { preset: "claude", max_cost_per_day: 1 }] });
  Deno.mkdirSync(machine.path(".hail"));
  {
    using database = new DatabaseSync(machine.path(".hail/hail.db"));
    database.exec(
      `${fixture("journal_format_1.sql")}; UPDATE messages SET ts = ts - 1798213880 + unixepoch()`,
    );
  }
  const tables = machine.query("SELECT name FROM sqlite_schema WHERE type = 'table'").map(({ name }) => name);
  const columns = tables.map((table) =>
    machine.query("SELECT name FROM pragma_table_info(?)", table).map(({ name }) => name)
  );
  const content = () => tables.map((table, i) => machine.query(`SELECT ${columns[i]} FROM ${table}`));
  const before = content();

  const [{ calls, seconds, cost_usd }] = await machine.json(["usage"]);
  assert.deepEqual([calls, seconds, cost_usd], [2, 0.097, null]);
  assert.deepEqual(content(), before);
  assert.equal(await machine.ok(["wait", "k-bd45c04b"]), "Hello");
  await machine.ok(["a", "More", "--thread=t1"]);
  assert.deepEqual(historySent(machine), ["[user] One", "[a] Hello"]);
});
