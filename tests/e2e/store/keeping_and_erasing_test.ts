import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { awaitedApproval, connectClient, RECORDER, YES } from "../../support/delegating.ts";
import { ageHistory, secondsLeftOfResult, storedTranscript } from "../../support/journal_rows.ts";
import { largeDiff } from "../../support/large_diff.ts";
import { startSession } from "../../support/live_session.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { filesHolding, idOf, startAsking } from "../../support/questions.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

Deno.test("a result that went into head can still be collected exactly", async () => {
  await using machine = new Machine();
  const result = `First line\nghp_${"aB3".repeat(12)}\n`;
  machine.fake(`cat '${machine.write("result", result)}'`);
  const [{ id }] = await machine.json(["send", "fake", "x"]);
  assert.equal(
    (await machine.spawn("sh", ["-c", `${HAIL} wait ${id} | head -1`]).done).stdout,
    "First line\n",
  );
  assert.equal((await machine.hail(["wait", id])).stdout, result);
  const left = 1000 * secondsLeftOfResult(machine, id);
  assert.ok(left > 500_000 && left <= 600_000, String(left));
});

for (const way of ["prune", "retention_days"]) {
  Deno.test(`after ${way}, deleted text is in no file of hail's, and its space is given back`, async () => {
    await using machine = new Machine();
    machine.fake("cat");
    await machine.ok(["fake", "x"]);
    // As a daemon does, this keeps the log from being folded into the file at every exit.
    using other = new DatabaseSync(machine.path(".hail/hail.db"));
    other.exec("SELECT 1 FROM messages");
    for (let i = 0; i < 5; i++) {
      const [{ id }] = await machine.json(["send", "fake", `Private ${i}`, "--thread=t1"], {
        stdin: largeDiff(200_000, `Private${i}`),
      });
      await machine.ok(["wait", id]);
    }
    ageHistory(machine, 3 * 86400);
    const size = () =>
      ["", "-wal"].reduce((sum, end) => sum + Deno.statSync(machine.path(`.hail/hail.db${end}`)).size, 0);
    const before = size();
    machine.fake("echo Kept", {}, way === "prune" ? {} : { journal: { retention_days: 2 } });
    await machine.ok(["fake", "x", "--thread=t2"]);
    if (way === "prune") await machine.ok(["prune", "--days=2"]);
    assert.deepEqual(filesHolding(machine, "Private"), []);
    assert.ok(size() < before / 3, `${size()} of ${before}`);
    assert.match(await machine.ok(["thread", "t2"]), /Kept/);
  });
}

Deno.test("a retry with the same ref shares the approval, and is given its task", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  const request = ["send", "fake", "Deploy", "--mode=request-approval", "--ref=r1"];
  const id = await machine.ok(request);
  assert.equal(await machine.ok(request), id);
  await machine.fails(2, request.with(2, "Other"), /ref "r1" was used for another request/);
  const { call } = await connectClient(machine, () => YES);
  const { task } = await call("hail_approve", { approval: await awaitedApproval(machine) });
  assert.match(await machine.ok(request), new RegExp(`^${task} .* already completed`));
  assert.deepEqual([await machine.json(["approvals"]), machine.lines("runs").length], [[], 1]);
});

Deno.test("hail_list offers no session of a daemon that was killed", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  await startSession(machine);
  const { call } = await connectClient(machine);
  assert.equal((await call("hail_list")).live.length, 1);
  const [daemon] = machine.daemons();
  signal(daemon, "SIGKILL");
  await untilGone(daemon);
  assert.equal((await call("hail_list")).live, undefined);
});

Deno.test("a live session's message that could not be stored is stored when the session is back", async () => {
  await using machine = new Machine();
  const session = await startSession(machine);
  machine.query(
    `CREATE TRIGGER fail AFTER INSERT ON events WHEN new.text = 'One'
     BEGIN SELECT RAISE(FAIL, 'disk I/O error'); END`,
  );
  session.begin("One");
  session.finish("Two");
  await session.wire.closed();
  await until(
    "it is offline",
    () => machine.query("SELECT 1 FROM live_sessions WHERE state = 'offline'").length,
  );
  machine.query("DROP TRIGGER fail");
  await session.connect();
  await until("it has caught up", () => storedTranscript(machine).includes("assistant: Two"));
  assert.deepEqual(storedTranscript(machine), ["user: One", "assistant: Two"]);
});

Deno.test("pruning beside other writers loses none of their rows, and changes none that it keeps", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  await machine.ok(["fake", "x"]);
  machine.query("INSERT INTO meta VALUES ('odd', CAST(x'61ff0062' AS TEXT)), ('empty', ''), ('count', '0')");
  const kept = () =>
    [
      "SELECT key, hex(value) FROM meta WHERE key != 'count'",
      "SELECT * FROM calls",
      "SELECT * FROM messages",
      "SELECT * FROM thread_activity",
      "SELECT * FROM sqlite_sequence",
      "SELECT sql FROM sqlite_schema ORDER BY name",
      "PRAGMA user_version",
      "PRAGMA journal_mode",
      "PRAGMA integrity_check",
    ].map((sql) => machine.query(sql));
  const before = kept();
  let [isPruning, writes] = [true, 0];
  const pruning = Promise.all([1, 2, 3, 4, 5].map(async () => {
    for (let i = 0; i < 4; i++) await machine.ok(["prune", "--days=1"]);
  })).finally(() => isPruning = false);
  await until("the prunes have ended", () => {
    machine.query("UPDATE meta SET value = value + 1 WHERE key = 'count'");
    writes++;
    return !isPruning;
  }, 80_000);
  await pruning;
  assert.deepEqual(machine.query("SELECT value FROM meta WHERE key = 'count'"), [{ value: String(writes) }]);
  assert.deepEqual(kept(), before);
});

Deno.test("a prune of 0 days also deletes today's text, and that of a question whose asker was killed", async () => {
  await using machine = new Machine();
  machine.fake("cat", {}, { human: { transports: ["local"], channel: "messenger" } });
  await machine.ok(["fake", "Private words"], { stdin: "Private context" });
  const asker = startAsking(machine, "Private question");
  await idOf(machine, "Private question");
  asker.kill();
  await asker.done;
  await machine.ok(["prune", "--days=0"]);
  assert.deepEqual(filesHolding(machine, "Private"), []);
});
