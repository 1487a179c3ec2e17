import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { auditTrail, awaitedApproval, RECORDER, startPhone } from "../../support/delegating.ts";
import { fixture, Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import { codeFiles, gateEvents, refused, STEP_FILE, stepOf } from "../../support/owner.ts";
import { endsWith, idOf, openTitles, startAsking } from "../../support/questions.ts";
import { OWNER, STRANGER } from "../../support/telegram/fake.ts";
import { until, untilGone } from "../../support/waiting.ts";

const EXECUTE = ["fake", "--mode=execute", "Delete the cache"];

Deno.test("a tap approves a request and audits that, though its caller never runs again", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  const caller = machine.start(EXECUTE);
  const message = await telegram.post(/Let fake execute/);
  // Stopped under the write lock, the caller would hold up the tap.
  using database = new DatabaseSync(machine.path(".hail/hail.db"), { timeout: 10_000 });
  database.exec("BEGIN IMMEDIATE");
  caller.kill("SIGSTOP");
  database.exec("ROLLBACK");
  assert.match(await telegram.tap(message, "Approve")(), /passed on/);
  caller.kill("SIGKILL");
  await caller.done;

  const [{ id, status }] = await machine.json(["approvals"]);
  assert.equal(status, "approved");
  assert.deepEqual(await auditTrail(machine), ["prepared user cli", "approved user telegram:42"]);
  assert.ok(!machine.has("runs"));
  assert.equal(await machine.ok(["approve", id]), "done");
  assert.equal(machine.lines("runs").length, 1);
});

Deno.test("a tap that is on its way when the caller is killed counts, but only from an approver", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, { telegram: { ...tables.telegram, answerers: [OWNER, STRANGER] } });
  // Another open question keeps the daemon listening.
  startAsking(machine, "Other");
  const caller = machine.start(EXECUTE);
  const message = structuredClone(await telegram.post(/Let fake execute/));
  caller.kill("SIGKILL");
  await telegram.post(/Withdrawn: its asker has gone/);

  assert.match(await telegram.tap(message, "Approve", STRANGER)(), /only the approvers/);
  assert.match(await telegram.tap(message, "Approve")(), /passed on/);
  assert.match(await telegram.tap(message, "Approve")(), /does not count/);
  assert.deepEqual(await auditTrail(machine), ["prepared user cli", "approved user telegram:42"]);
  assert.equal((await machine.json(["approvals"]))[0].status, "approved");
});

Deno.test("of two approvals in one thread, a tap gives only its own, and an earlier message gives none", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  const killed = machine.start([...EXECUTE, "--thread=t"]);
  const earlier = structuredClone(await telegram.post(/Delete the cache/));
  const id = await awaitedApproval(machine);
  const other = await machine.ok(["fake", "--mode=request-approval", "Wipe the disk", "--thread=t"]);
  await until("the post is recorded", () => machine.query("SELECT 1 FROM posts").length);
  killed.kill("SIGKILL");
  await killed.done;

  const again = machine.start(["approve", id]);
  await telegram.post(/Withdrawn: its asker has gone/);
  const later = await telegram.post(new RegExp(await idOf(machine)));
  assert.match(await telegram.tap(earlier, "Approve")(), /does not count/);
  await telegram.tap(later, "Approve")();
  await endsWith(again, 0, "done\n");
  const open = await machine.json(["approvals"]);
  assert.deepEqual(open.map(({ id, status }) => [id, status]), [[other, "awaiting"]]);

  await machine.ok(["prune", "--days=0"]);
  assert.deepEqual(machine.query("SELECT 1 FROM questions, deliveries UNION SELECT 1 FROM posts"), []);
});

Deno.test("the owner's tap settles a gate with no process but the daemon", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.configure(tables);
  const hai = startMissions(machine);
  const [good, bad] = [stepOf(machine, "Good step"), stepOf(machine, "Bad step")];
  for (const step of [good, bad]) {
    refused(await hai("accept_next_step", step), { status: "pending_owner_code" });
  }
  hai.server.kill("SIGKILL");
  await hai.server.done;

  assert.match(await telegram.tap(await telegram.post(/> Good step/), "Approve")(), /passed on/);
  assert.match(await telegram.tap(await telegram.post(/> Bad step/), "Deny")(), /Declined/);
  await machine.ok(["daemon", "stop"]);
  await untilGone(...machine.daemons());
  assert.equal(gateEvents(machine).at(-1), "challenge_cancelled denied");
  assert.equal(codeFiles(machine).length, 1);

  const retry = startMissions(machine);
  refused(await retry("accept_next_step", bad), { status: "denied" });
  assert.equal((await retry("accept_next_step", good)).owner_gate.via, "telegram:42");
  assert.match(machine.read(STEP_FILE), /^Good step/);
});

Deno.test("a waiting approval, open questions and rows without a question are carried over from format 7", async () => {
  await using current = new Machine();
  await using machine = new Machine();
  const agent = ["echo done", {}, { human: { transports: ["local"] } }] as const;
  machine.fake(...agent);
  // The frozen call's file has had the same form since format 7.
  const env = { HAIL_HOME: current.path("home") };
  const id = await machine.ok(["fake", "--mode=request-approval", "Delete the cache"], { env });
  const frozen = current.read(`home/payloads/approval-${id}`);
  machine.write(`.hail/approvals/${id}`, frozen);
  const subject = { agent: "fake", mode: "execute", thread: "t", approval: id };
  const digest = createHash("sha256").update(frozen).digest("hex");
  const asked = `json_set(request, '$.title', 'Relayed?', '$.transports', json('["local"]'))`;
  {
    using database = new DatabaseSync(machine.path(".hail/hail.db"));
    database.exec(`BEGIN; ${fixture("journals/format_7.sql")};
      INSERT INTO approvals (id, created, expires, sender, subject, status) VALUES
        ('${id}', unixepoch(), unixepoch() + 900, 'user', '${
      JSON.stringify({ ...subject, request_sha256: digest })
    }', 'awaiting');
      INSERT INTO questions (id, thread, hop, sender, request, created, owner)
        SELECT 'aaaaaaaaaaaa', thread, hop, sender, ${asked}, unixepoch(), '1-dead' FROM questions WHERE ended;
      UPDATE owner_challenges SET code_folder = NULL, record = json_set(record, '$.expires_ts', unixepoch() + 900);
      INSERT INTO deliveries (question, transport) VALUES ('bbbbbbbbbbbb', 'telegram');
      INSERT INTO posts VALUES ('telegram', '42', '7', 'cccccccccccc', 1, 0);
      COMMIT`);
  }

  assert.deepEqual(await openTitles(machine), ['Owner gate: Change the contract of "Fix the parser"']);
  await machine.fails(1, ["human", "answer", "aaaaaaaaaaaa", "--choice=yes"], /withdrawn/);
  await machine.ok(["human", "answer", "ffa23fde5d54", "--decline"]);
  assert.equal(gateEvents(machine).at(-1), "challenge_cancelled denied");
  assert.deepEqual(
    machine.query("SELECT count(*) AS n FROM deliveries UNION ALL SELECT count(*) FROM posts"),
    [
      { n: 4 },
      { n: 2 },
    ],
  );

  const { telegram, tables } = await startPhone(machine);
  machine.fake("echo done", {}, tables);
  const approving = machine.start(["approve", id]);
  await telegram.tap(await telegram.post(/> Delete the cache/), "Approve")();
  await endsWith(approving, 0, "done\n");
});
