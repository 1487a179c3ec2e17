import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { feedAgent } from "../../support/feeds.ts";
import { fixture, jsonLines, Machine } from "../../support/machine.ts";

const TABLES = ["messages", "threads", "meta", "inbox_seen"];

function withOldJournal(more = "") {
  const machine = new Machine();
  machine.agents({ claude: ['cat >"$HOME/prompt"; echo OK', { max_calls_per_day: 3 }] });
  Deno.mkdirSync(machine.path(".hail"));
  using database = new DatabaseSync(machine.path(".hail/hail.db"));
  database.exec(`${fixture("hail_agent_journal.sql")}; ${more}`);
  return machine;
}

Deno.test("hail-agent's journal opens whole, and its threads, stops, notes and refs carry on", async () => {
  await using machine = withOldJournal();
  const selects = TABLES.map((table) => {
    const columns = machine.query("SELECT name FROM pragma_table_info(?)", table).map(({ name }) => name);
    return `SELECT ${columns.join(", ")} FROM ${table}`;
  });
  const content = () => selects.map((sql) => machine.query(sql));
  const before = content();
  const messages = await machine.json(["log"]);
  assert.deepEqual(content(), before);
  assert.deepEqual(messages.map(({ text }) => text), before[0].map(({ text }) => text));
  assert.deepEqual(messages[5], {
    id: 6,
    date: "2026-11-02T14:05:20Z",
    thread: "t-old",
    hop: 0,
    sender: "human",
    kind: "human",
    text: "be careful",
  });
  assert.deepEqual((await machine.ok(["thread", "t-old", "--tree"])).split("\n"), [
    "user → claude · action · answered in 12s · job",
    "├─ claude → codex · advice · failed after 2.5s · Où est la clé ?",
    "└─ claude → hermes · refused: no such mode",
    "note: be careful",
  ]);
  assert.deepEqual(await machine.json(["send", "claude", "job", "--ref", "nightly"]), [
    { id: "k-00000001", thread: "t-old", status: "completed", ref: "nightly", reused: true },
  ]);
  await machine.fails(2, ["send", "claude", "other", "--ref", "nightly"], /used for another request/);
  assert.deepEqual(
    (await machine.json(["tasks"])).map((
      { status, title, agent, skill, thread },
    ) => [status, title, agent ?? skill, thread]),
    [["completed", "job", "claude", "t-old"], ["failed", "x", "ops", "t-halted"]],
  );
  assert.match(
    jsonLines((await machine.hail(["status", "k-00000002", "--json"])).stdout)[0].error,
    /^hail-agent had not finished it/,
  );
  await machine.fails(7, ["resume", "t-halted"], /only the person/, { env: { HAIL_SELF: "a" } });
  await machine.ok(["claude", "more", "--thread", "t-old"]);
  assert.match(machine.read("prompt"), /- be careful\n.*\n\[user\] job\n\[claude\] done\n---/);
});

Deno.test("a journal from before hail-agent had refs and an inbox opens too", async () => {
  await using machine = withOldJournal("DROP TABLE task_refs; DROP TABLE inbox_seen");
  assert.equal(await machine.ok(["wait", "k-00000001"]), "done");
});

Deno.test("hail-agent's asks count against a daily cap", async () => {
  await using machine = withOldJournal("UPDATE messages SET ts = unixepoch() - 100 + id");
  await machine.ok(["claude", "x"]);
  await machine.fails(75, ["claude", "x"], /max_calls_per_day/);
});

Deno.test("reports that were read or cleared in hail-agent stay read", async () => {
  await using machine = withOldJournal();
  const inbox = [
    { id: "job/0.md", created: "2026-11-02T15:05:00+01:00" },
    { id: "job/1.md", created: "2026-11-03" },
    { id: "job/2.md", created: "2026-11-02T14:05:01" },
  ];
  machine.configure({ agents: { hermes: feedAgent(machine, "hermes", { inbox }) } });
  assert.deepEqual((await machine.json(["inbox"])).map(({ id }) => id), ["job/2.md"]);
});
