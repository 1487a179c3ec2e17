import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { FORMAT, FORMATS } from "../../../src/store/upgrade.ts";
import { fakeClaude, historySent } from "../../support/fake_claude.ts";
import { fixture, Machine } from "../../support/machine.ts";

/** A command that reads one kind of row, and what that must print. */
const READERS: [string[], RegExp][] = [
  [["threads", "-n", "50"], /t1[^]*t2|t2[^]*t1/],
  [["thread", "t1"], /Où est la clé \?\n\s*It's lost\.[^]*Reply 1[^]*Be careful/],
  [["send", "a", "Four", "--thread", "t3", "--ref", "nightly"], /already completed/],
  [["usage", "--since", "36500d", "--json"], /"cost_usd": ?(0\.75|1|1\.25),/],
  [["log", "--grep", "Yes"], /answer user → agent: Yes/],
  [["audit"], /prepared[^]*rejected/],
  [["devices"], /Pixel/],
  [["sessions", "--all"], /shop\/fix/],
  [["mission", "status"], /Fix the parser/],
  [["mission", "inbox"], /Buy milk/],
  [["mission", "verify", "--json"], /"ok": ?true/],
];

/** Where today's schema has the rows of a table that format 9 rebuilt, in that table's columns. */
const MOVED_IN_9: Record<string, string> = {
  // No process holds an owner gate's question any more.
  questions: `SELECT *, expires AS lease, holder AS owner FROM questions WHERE kind != 'gate'
    UNION ALL SELECT *, NULL, 'gone' FROM questions WHERE kind = 'gate' ORDER BY created`,
  approvals: `SELECT *, state AS status, holder AS waiter FROM decisions WHERE kind = 'approval'`,
  owner_challenges: `SELECT id, holder AS issuer, code_folder, question, problem, json_set(subject,
    '$.challenge_id', id, '$.status', replace(state, 'awaiting', 'pending'), '$.created_ts', created, '$.expires_ts', expires,
    '$.created_at', strftime('%FT%TZ', created, 'unixepoch'), '$.expires_at', strftime('%FT%TZ', expires, 'unixepoch')
  ) AS record FROM decisions WHERE kind = 'gate'`,
  agent_stops: "SELECT thread FROM threads WHERE is_agents_stop",
  sessions: "SELECT * FROM conversations",
  desk_records: "SELECT * FROM planner_records",
  calls: `SELECT ask, parent, end_message AS outcome, task, holder AS owner, stopping, '' AS partial, seconds,
    input_tokens, output_tokens, cost, is_mirrored, audit, lease, drift, is_checking, host, folder, project,
    folder_project, choices, context, runs_in, iif(has_started, waited, NULL) AS waited,
    CASE outcome WHEN 'answered' THEN 'completed' WHEN 'refused' THEN NULL ELSE outcome END AS ending FROM calls`,
  tasks:
    `SELECT tasks.id, created, updated, coalesce(status, 'completed') AS status, coalesce(result, ends.text) AS result,
    error, json_object('message', asks.text, 'agent', agent, 'skill', skill, 'thread', asks.thread, 'mode', asks.mode,
      'sender', asks.sender, 'hop', asks.hop - 1) AS request
    FROM tasks JOIN calls ON task = tasks.id JOIN messages asks ON asks.id = ask JOIN messages ends ON ends.id = end_message`,
  live_entries: `SELECT seq, session, ts, iif(kind = 'prompt', 'user', 'assistant') AS role, text,
    iif(kind = 'ending' AND details ->> 'isOk', 'reply', NULL) AS ending, key FROM events WHERE session IS NOT NULL`,
  sqlite_sequence: "SELECT iif(name = 'events', 'live_entries', name) AS name, seq FROM sqlite_sequence",
  task_runs: "SELECT id AS task, kind, caller, NULL AS owner, has_worker, cancelling, failure FROM tasks",
  task_refs: "SELECT ref, id AS task, digest FROM tasks WHERE ref IS NOT NULL",
};

const MOVED_IN_10: Record<string, string> = {
  live_sessions: "SELECT *, instance AS conversation FROM live_sessions",
};

function machineWith(format: number, more = "") {
  const machine = new Machine();
  machine.agents({ a: [fakeClaude(), { preset: "claude" }] });
  Deno.mkdirSync(machine.path(".hail"));
  using database = new DatabaseSync(machine.path(".hail/hail.db"));
  database.exec(
    `BEGIN; ${
      fixture(`journals/format_${format}.sql`).replaceAll("'/home/sam'", `'${machine.home}'`)
    }; ${more}; COMMIT`,
  );
  // The reading is of another machine, beside whose uptime this one's would look like a step of the clock.
  database.exec("DELETE FROM meta WHERE key = 'clock'");
  return machine;
}

/** Every definition, without comments and spacing. */
function definitions(rows: Record<string, unknown>[]) {
  return rows.map(({ sql }) => String(sql).replace(/--.*|\s/g, "")).sort();
}

async function carriesOn(machine: Machine) {
  await Promise.all(READERS.map(async ([args, shown]) => assert.match(await machine.ok(args), shown)));
  // This also fails if a step was edited after its fixture was made.
  using fresh = new DatabaseSync(":memory:");
  fresh.exec([...FORMATS.values()].flat().map(({ sql }) => sql).join("\n;"));
  const schema = "SELECT sql FROM sqlite_schema";
  assert.deepEqual(definitions(machine.query(schema)), definitions(fresh.prepare(schema).all()));

  assert.equal(await machine.ok(["wait", (await machine.json(["tasks"]))[0].id]), "Reply 2");
  await machine.fails(7, ["a", "More", "--thread", "t2"], /t2 was stopped/);
  await machine.ok(["a", "More", "--thread", "t3"]);
  assert.deepEqual(historySent(machine), ["[user] Four", "[a] Reply 2"]);
}

Deno.test("a journal of the current format is as its fixture has it", async () => {
  await using machine = machineWith(FORMAT);
  await carriesOn(machine);
});

Deno.test("a journal of a format that was never released is left as it is, with the way on", async () => {
  await using machine = machineWith(7, "PRAGMA user_version = 6");
  await machine.fails(1, ["log"], /format 6, which no release wrote. Open it once with hail 0.8/);
  assert.deepEqual(machine.query("PRAGMA user_version"), [{ user_version: 6 }]);
});

for (const format of [...FORMATS.keys()].slice(1, -1)) {
  Deno.test(`a journal of format ${format} opens whole, and its threads, stops and tasks carry on`, async () => {
    await using machine = machineWith(format);
    assert.deepEqual(machine.query("PRAGMA user_version"), [{ user_version: format }]);
    const selects = machine.query(
      `SELECT 'SELECT ' || group_concat(c.name) || ' FROM ' || t.name AS sql
       FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name`,
    ).map(({ sql }) => String(sql));
    // The fixture's owner gate must not expire between the two looks.
    const isRebuilt = format < 9;
    if (isRebuilt) {
      machine.query(
        "UPDATE owner_challenges SET record = json_set(record, '$.expires_ts', 4102444800, '$.expires_at', '2100-01-01T00:00:00Z')",
      );
      machine.query(
        "UPDATE questions SET owner = 'gone' WHERE id IN (SELECT question FROM owner_challenges)",
      );
    } else {machine.query(
        "UPDATE decisions SET expires = 4102444800, deadline = 4102444800 WHERE kind = 'gate'",
      );}
    // A look at an open decision takes a reading of the clock, and a rebuilt table's counter changes its place.
    const rowsOf = (sql: string) =>
      machine.query(sql.includes("sqlite_sequence") ? `${sql} ORDER BY name` : sql)
        .filter(({ key }) => key !== "clock")
        .map((row) => row.record ? { ...row, record: JSON.parse(String(row.record)) } : row);
    const before = selects.map(rowsOf);
    assert.deepEqual(selects.filter((_, i) => before[i].length === 0), []);

    const messages = await machine.json(["log", "-n", "100"]);
    const moved = { ...isRebuilt && MOVED_IN_9, ...MOVED_IN_10 };
    const now = (sql: string) => sql.replace(/\w+$/, (table) => moved[table] ? `(${moved[table]})` : table);
    assert.deepEqual(selects.map(now).map(rowsOf), before);
    assert.deepEqual(messages.map(({ text }) => ({ text })), machine.query("SELECT text FROM messages"));
    await carriesOn(machine);
  });
}

Deno.test("calls whose costs are unknown do not block a daily cap after the upgrade", async () => {
  await using machine = machineWith(
    7,
    "UPDATE messages SET ts = unixepoch() - 100 + id; UPDATE calls SET seconds = NULL, cost = NULL",
  );
  machine.agents({ a: [fakeClaude(), { preset: "claude", max_cost_per_day: 1 }] });
  const { calls, seconds, cost_usd } = (await machine.json(["usage"])).find(({ agent }) => agent === "a");
  assert.deepEqual([calls, seconds, cost_usd], [3, 3, null]);
  await machine.ok(["a", "More"]);
});
