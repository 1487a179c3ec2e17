// What shows only in a journal that is large, pruned meanwhile, or kept open for days.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { DAY_SECONDS } from "../../../src/base/clock.ts";
import { readRecap } from "../../../src/calls/recap/read_recap.ts";
import { createQuestion, requestOf } from "../../../src/decisions/open_question.ts";
import { markStarted } from "../../../src/store/calls.ts";
import { followClock } from "../../../src/store/clock.ts";
import { nextPostToSettle, questionAt, recordPost } from "../../../src/store/deliveries.ts";
import { Journal } from "../../../src/store/journal.ts";
import { ensureThread } from "../../../src/store/messages.ts";
import { expirePayloadIn, hasPayload, recordPayload, writePayload } from "../../../src/store/payloads.ts";
import { reap } from "../../../src/store/reap.ts";
import { closeQuestion } from "../../../src/store/settle.ts";
import { callsInLastDay, spendingOf, waitForRoom } from "../../../src/store/spending.ts";
import { readLatestTasks } from "../../../src/store/tasks.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { addStaleButtons } from "../../support/stale_buttons.ts";

function openJournal(machine: InProcessMachine): Journal & Disposable {
  const journal = new Journal(machine.path(".hail"), machine.clock);
  return Object.assign(journal, { [Symbol.dispose]: () => journal.close() });
}

/** The SQL of each statement that `work` prepares. */
function preparedBy(work: () => void): string[] {
  const { prepare } = DatabaseSync.prototype;
  const prepared: string[] = [];
  DatabaseSync.prototype.prepare = function (sql) {
    prepared.push(sql);
    return prepare.call(this, sql);
  };
  try {
    work();
  } finally {
    DatabaseSync.prototype.prepare = prepare;
  }
  return prepared;
}

function scansOf(journal: Journal, sql: string): string[] {
  return journal.all<{ detail: string }>(`EXPLAIN QUERY PLAN ${sql}`).map(({ detail }) => detail)
    .filter((detail) => /^SCAN \w+$/.test(detail));
}

Deno.test("a process that looks at the guards all night keeps no new statement for each look", async () => {
  await using machine = new InProcessMachine();
  machine.fake("echo OK");
  await machine.ok(["fake", "x"]);
  using journal = openJournal(machine);
  const look = (): void => {
    machine.clock.advance(1);
    assert.ok(waitForRoom(journal, 1, DAY_SECONDS, { to: "fake" }, 1)! > 0);
    assert.equal(callsInLastDay(journal, "fake"), 1);
    assert.equal(spendingOf(journal, "fake").ended.length, 1);
    assert.equal(markStarted(journal, 1), false);
  };
  assert.notDeepEqual(preparedBy(look), []);
  assert.deepEqual(preparedBy(look), []);
});

Deno.test("deleting a row scans no table for the rows that refer to it", async () => {
  await using machine = new InProcessMachine();
  using journal = openJournal(machine);
  // The audit is never pruned.
  const parents = journal.all<{ parent: string; key: string }>(
    `SELECT DISTINCT keys."table" AS parent, coalesce(keys."to", 'id') AS key
     FROM sqlite_schema, pragma_foreign_key_list(name) AS keys WHERE type = 'table' AND parent != 'audit'`,
  );
  assert.ok(parents.some(({ parent }) => parent === "threads"));
  for (const { parent, key } of parents) {
    assert.deepEqual(scansOf(journal, `DELETE FROM ${parent} WHERE ${key} = 1`), [], parent);
  }
});

Deno.test("listing the latest tasks finds the unfinished ones by their index", async () => {
  await using machine = new InProcessMachine();
  using journal = openJournal(machine);
  const [sql] = preparedBy(() => readLatestTasks(journal, 20));
  // That of the latest ones, which stops at its limit.
  assert.deepEqual(scansOf(journal, sql.replace("?", "20")), ["SCAN tasks"]);
});

Deno.test("a message that is posted after its question was pruned is no fault", async () => {
  await using machine = new InProcessMachine();
  using journal = openJournal(machine);
  const content = { title: "Ship?", body: "", choices: [], uploads: [] };
  const request = requestOf({ ...content, kind: "question", allowsText: true }, 0, {});
  const [key, asker] = [
    { question: "0123456789ab", transport: "telegram" },
    { thread: "t1", hop: 0, sender: "a" },
  ] as const;
  createQuestion(journal, { id: key.question, request, uploads: [], forChats: content, asker });
  const [first, second] = [{ chat: "1", message: "1" }, { chat: "1", message: "2" }];
  recordPost(journal, key, first, true);
  assert.equal(questionAt(journal, "telegram", first), key.question);

  closeQuestion(journal, key.question, { status: "canceled", reason: "it was cancelled" });
  machine.clock.advance(2 * DAY_SECONDS);
  await machine.ok(["prune", "--days", "1"]);
  recordPost(journal, key, second, true);
  assert.equal(questionAt(journal, "telegram", second), undefined);
});

Deno.test("buttons that are still to be taken off leave no payload for each sweep to look at", async () => {
  await using machine = new InProcessMachine();
  using journal = openJournal(machine);
  addStaleButtons(journal, Array.from({ length: 200 }, (_, i) => ({ chat: "1", message: String(i) })));
  reap(journal);
  assert.deepEqual([...Deno.readDirSync(machine.path(".hail/payloads"))], []);
  assert.equal(journal.value("SELECT count(*) FROM payloads"), 0);

  machine.clock.advance(3600);
  const statements = preparedBy(() => assert.ok(nextPostToSettle(journal, "telegram")));
  assert.notDeepEqual(statements, []);
  for (const sql of statements) {
    const plan = journal.all<{ detail: string }>(`EXPLAIN QUERY PLAN ${sql.replaceAll("?", "1")}`);
    assert.doesNotMatch(plan.map(({ detail }) => detail).join(), /SCAN|TEMP B-TREE/);
  }
});

Deno.test("an exact text that is collected under another program's lock still expires early", async () => {
  await using machine = new InProcessMachine();
  const payload = { kind: "context", id: "t1" } as const;
  {
    using journal = openJournal(machine);
    followClock(journal);
    ensureThread(journal, "t1");
    writePayload(journal, payload, "exact");
    recordPayload(journal, payload);
    using other = openJournal(machine);
    other.transaction(() => expirePayloadIn(journal, payload, 600));
  }
  using journal = openJournal(machine);
  const isKeptAfter = (seconds: number): boolean => {
    machine.clock.advance(seconds);
    reap(journal);
    return hasPayload(journal, payload);
  };
  assert.deepEqual([isKeptAfter(599), isKeptAfter(2)], [true, false]);
});

Deno.test("a recap scans no table", async () => {
  await using machine = new InProcessMachine();
  using journal = openJournal(machine);
  const statements = preparedBy(() => readRecap(journal, 0, "user")).filter((sql) => /^\s*SELECT/.test(sql));
  assert.ok(statements.some((sql) => sql.includes("ended_tasks")));
  for (const sql of statements) assert.deepEqual(scansOf(journal, sql.replace(/\?\d*|:\w+/g, "1")), [], sql);
});
