import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { fixture, Machine } from "../../support/machine.ts";

const rows = (machine: Machine, sql: string) => machine.query(sql).map((row) => Object.values(row));

Deno.test("the upgrade keeps what belongs to a thread, and pruning the thread removes it", async () => {
  await using machine = new Machine();
  machine.fake("echo OK", {}, { policy: { cli_access: "all" } });
  Deno.mkdirSync(machine.path(".hail"));
  const pageOfMessages = "SELECT rootpage FROM sqlite_schema WHERE name = 'messages'";
  let before;
  {
    using database = new DatabaseSync(machine.path(".hail/hail.db"));
    database.exec(`BEGIN; ${fixture("journals/format_7.sql")};
      INSERT INTO threads (thread, created, stopped) VALUES ('by-agent', 1, 1), ('by-person', 1, 1);
      UPDATE owner_challenges SET record = json_set(record, '$.expires_ts', 4102444800, '$.expires_at', '2100-01-01T00:00:00Z');
      INSERT INTO agent_stops VALUES ('by-agent'), ('gone');
      INSERT INTO messages VALUES (101, 5, 'rowless', 1, 'user', 'a', 'ask', 'action', 'Hi'),
        (102, 6, 'rowless', 1, 'a', 'user', 'reply', 'action', 'Hello'),
        (103, 7, 'by-person', 1, 'user', 'a', 'ask', 'action', 'Hi');
      INSERT INTO calls (ask, outcome) VALUES (101, 102);
      INSERT INTO sessions VALUES ('rowless', 'a', 'action', 's', 'kept', 101, 1, 2, 0.5),
        ('rowless', 'b', 'action', 's', 'of a pruned ask', 99, 1, 2, 0.5);
      INSERT INTO outbox VALUES (901, 'rowless', 'One', 102, NULL, 1), (902, 'rowless', 'Two', 99, NULL, 0),
        (903, 'only-posted', 'Three', NULL, 'Text', 0);
      COMMIT`);
    before = database.prepare(pageOfMessages).get().rootpage;
  }
  const listed = async () => (await machine.json(["threads"])).map(({ thread, agents }) => [thread, agents]);
  assert.deepEqual((await listed()).slice(-2), [["rowless", ["a"]], ["by-person", ["a"]]]);
  assert.deepEqual(rows(machine, pageOfMessages), [[before]], "the messages were not copied");
  assert.deepEqual(rows(machine, "SELECT name FROM sqlite_schema WHERE type = 'trigger'"), []);
  const owned = () =>
    [
      "SELECT last, unread FROM thread_activity WHERE thread IN ('rowless', 'by-person') ORDER BY last",
      "SELECT name FROM thread_members WHERE thread IN ('rowless', 'by-person')",
      "SELECT id, ask, seen, cost FROM conversations WHERE thread = 'rowless'",
      "SELECT heading, message, text, sends_done FROM outbox WHERE id > 900",
    ].map((sql) => rows(machine, sql));
  assert.deepEqual(owned(), [
    [[102, 102], [103, null]],
    [["a"], ["a"]],
    [["kept", 101, 101, 0.5]],
    [["One", 102, null, 1], ["Two", null, null, 0], ["Three", null, "Text", 0]],
  ]);

  const asAgent = { env: { HAIL_SELF: "fake" } };
  await machine.ok(["resume", "by-agent"], asAgent);
  await machine.fails(7, ["resume", "by-person"], /only the person can resume/, asAgent);

  await machine.ok(["prune", "--days=1"]);
  assert.deepEqual(owned(), [[], [], [], [["Three", null, "Text", 0]]]);
  await machine.fails(7, ["fake", "Hi", "--thread=by-person"], /was stopped/);
  assert.deepEqual((await listed()).at(-1), ["by-person", ["fake"]]);
});
