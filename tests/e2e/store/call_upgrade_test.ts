import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { fixture, Machine } from "../../support/machine.ts";

async function upgraded(journal: string, more: string) {
  const machine = new Machine();
  machine.fake("echo OK");
  Deno.mkdirSync(machine.path(".hail"));
  {
    using database = new DatabaseSync(machine.path(".hail/hail.db"));
    database.exec(`BEGIN; ${fixture(journal)}; ${more}; COMMIT`);
  }
  await machine.ok(["log"]);
  return machine;
}

/** Each row is the id, hop, sender, recipient, kind and text of a message in the thread `t9`. */
function messages(...rows: [number, number, string, string, string, string?][]) {
  return `INSERT INTO threads (thread, created) VALUES ('t9', 1); INSERT INTO messages VALUES ${
    rows.map(([id, hop, sender, recipient, kind, text = "x"]) =>
      `(${id}, ${id}, 't9', ${hop}, '${sender}', '${recipient}', '${kind}', 'action', '${text}')`
    )
  }`;
}

function rows(machine: Machine, sql: string) {
  return machine.query(sql).map((row) => Object.values(row));
}

Deno.test("the upgrade reads each call's outcome, reason and partial reply out of its error, once", async () => {
  await using machine = await upgraded(
    "journals/format_7.sql",
    `${
      messages(
        [101, 1, "user", "a", "ask"],
        [102, 1, "a", "user", "error", "the task was cancelled.\n\nThe reply so far:\nÉtape 1"],
        [103, 1, "user", "a", "ask"],
        [104, 1, "a", "user", "error", "thread t9 was stopped. Do not retry."],
        [105, 1, "user", "a", "ask"],
        [106, 1, "a", "user", "error", "It said: the task was cancelled."],
        [107, 1, "user", "a", "ask"],
      )
    };
    INSERT INTO calls (ask, outcome) VALUES (101, 102), (103, 104), (99, 100);
    INSERT INTO calls (ask, outcome, parent, task, audit) VALUES (105, 106, 99, 'k-gone', 999);
    INSERT INTO calls (ask, owner, partial) VALUES (107, '1-dead', 'Half')`,
  );
  const [cancelled, stopped, other, killed] = rows(
    machine,
    "SELECT state, outcome, reason, partial_reply FROM calls WHERE ask > 90",
  );
  assert.deepEqual([cancelled, stopped, other], [
    ["ended", "cancelled", "the task was cancelled.", "Étape 1"],
    ["ended", "stopped", "thread t9 was stopped. Do not retry.", ""],
    ["ended", "unknown", "It said: the task was cancelled.", ""],
  ]);
  assert.deepEqual(killed.toSpliced(2, 1), ["ended", "interrupted", "Half"]);
  assert.deepEqual(machine.query("PRAGMA foreign_key_check"), []);
});

Deno.test("each of hail-agent's asks becomes a call, with its ending and its parent", async () => {
  await using machine = await upgraded(
    "hail_agent_journal.sql",
    messages(
      [100, 1, "a", "user", "reply", "Its ask was pruned"],
      [101, 1, "user", "a", "ask"],
      [102, 1, "user", "a", "ask"],
      [103, 1, "user", "a", "refused"],
      [104, 2, "a", "b", "ask"],
      [105, 1, "a", "user", "reply"],
      [106, 1, "a", "user", "error"],
    ),
  );
  assert.deepEqual(rows(machine, "SELECT ask, end_message, parent, outcome FROM calls"), [
    [1, 5, null, "answered"],
    [2, 3, 1, "unknown"],
    [4, null, 1, "refused"],
    [7, null, null, "unknown"],
    [101, 106, null, "unknown"],
    [102, 105, null, "answered"],
    [103, null, null, "refused"],
    [104, null, 102, "unknown"],
  ]);
});

Deno.test("the upgrade keeps every task and ref, and ends those whose worker has died", async () => {
  await using machine = await upgraded(
    "journals/format_7.sql",
    `${messages([101, 1, "user", "a", "ask", "Killed"])};
    INSERT INTO tasks VALUES ('k-killed', 1, 1, 'working', '{"message":"Killed","thread":"t9"}', '', ''),
      ('k-pruned', 2, 2, 'cancelled', '{"message":"Pruned","agent":"a","thread":"t8"}', 'Some', 'Why'),
      ('k-broken', 3, 3, 'completed', 'not JSON', 'All', '');
    INSERT INTO task_runs VALUES ('k-killed', 'sent', 'user', '1-dead', 1, 0, NULL),
      ('k-pruned', 'sent', 'user', NULL, 1, 1, 'interrupted'), ('k-gone', 'sent', 'user', NULL, 1, 0, NULL);
    INSERT INTO calls (ask, task, owner, partial) VALUES (101, 'k-killed', '1-dead', 'Half');
    INSERT INTO task_refs VALUES ('lonely', 'k-gone', 'digest')`,
  );
  const shown = await Promise.all(["k-killed", "k-pruned", "k-broken"].map(async (id) => {
    const { status, title, thread, result, error } = JSON.parse(
      (await machine.hail(["status", id, "--json"])).stdout,
    );
    return [status, title || undefined, thread || undefined, result, error?.slice(0, 15)];
  }));
  assert.deepEqual(shown, [
    ["failed", "Killed", "t9", "Half", "its worker died"],
    ["cancelled", "Pruned", "t8", "Some", "Why"],
    ["completed", undefined, undefined, "All", undefined],
  ]);
  await machine.fails(2, ["send", "fake", "x", "--ref=lonely"], /used for another request/);
});

Deno.test("a task stores nothing again that its call has", async () => {
  await using machine = new Machine();
  machine.agents({ good: "echo OK", bad: "echo Half; exit 1" });
  const ends = await Promise.all(["good", "bad"].map(async (agent) => {
    const [{ id }] = await machine.json(["send", agent, "x"]);
    const { code, stdout } = await machine.hail(["wait", id]);
    return [code, stdout];
  }));
  assert.deepEqual(ends, [[0, "OK\n"], [4, "Half\n"]]);
  assert.deepEqual(
    rows(machine, "SELECT DISTINCT coalesce(thread, message, status, result, error) FROM tasks"),
    [[null]],
  );
});

Deno.test("an answer that the last release left in a file is recorded after the upgrade", async () => {
  await using machine = await upgraded("journals/format_8.sql", messages([101, 1, "user", "a", "ask"]));
  machine.query("UPDATE calls SET state = 'running', outcome = NULL, holder = '1-dead' WHERE ask = 101");
  Deno.mkdirSync(machine.path(".hail/pending"));
  machine.write(".hail/pending/101-101000.outcome", '{"ending":"completed","text":"Done","used":{}}');
  assert.match(await machine.ok(["thread", "t9", "--tree"]), /answered/);
});

Deno.test("a call's outcome is a word, whatever its error's text says", async () => {
  await using machine = new Machine();
  machine.agents({
    slow: "echo Half; sleep 30",
    liar: "echo 'the task was cancelled.'; exit 1",
    gone: ["echo OK", { command: "/nonexistent/agent" }],
  });
  await Promise.all(
    [["slow", "x", "--timeout=1"], ["liar", "x"], ["gone", "x"]].map((args) => machine.hail(args)),
  );
  assert.deepEqual(
    rows(machine, "SELECT recipient, outcome, partial_reply FROM calls JOIN messages ON id = ask ORDER BY 1"),
    [["gone", "not_started", ""], ["liar", "failed", "the task was cancelled."], [
      "slow",
      "timed_out",
      "Half",
    ]],
  );
});
