// Has hail (HAIL_BIN, or else dist/hail) write a row into every table, and keeps that journal as the fixture of
// its format. A new table needs a step here. Usage: scripts/offline scripts/deno run -A tools/journal_fixture.ts

import assert from "node:assert/strict";
import { startProject } from "../tests/support/contracts.ts";
import { fakeClaude } from "../tests/support/fake_claude.ts";
import { feedAgent } from "../tests/support/feeds.ts";
import { startSession } from "../tests/support/live_session.ts";
import { gate, Machine, ROOT } from "../tests/support/machine.ts";
import { startMcp } from "../tests/support/mcp.ts";
import { makeGitProject } from "../tests/support/mission_project.ts";
import { startMissions } from "../tests/support/missions.ts";
import { pairClient, startPairing } from "../tests/support/pairing.ts";
import { endsWith, startAsking } from "../tests/support/questions.ts";
import { GROUP, OWNER, startTelegram } from "../tests/support/telegram/fake.ts";
import { until } from "../tests/support/waiting.ts";

/** A path that goes into the missions' hash chain cannot be replaced afterwards, so this one is the same anywhere. */
const PROJECT = "/tmp/hail-fixture-project";

await using machine = new Machine();
const { telegram, table } = await startTelegram(machine, 100);

function configure(tables: object = {}): void {
  const inbox = [{ id: "r1", title: "Backups", date: "2026-11-02T03:00:00Z", preview: "Fine" }];
  const { feed_command } = feedAgent(machine, "feed", { inbox, read: { ...inbox[0], text: "Fine" } });
  machine.agents({
    a: [fakeClaude(), { preset: "claude" }],
    b: ["echo Broken >&2; exit 1", { feed_command }],
  }, {
    journal: { retention_days: 90 },
    ...tables,
  });
}

async function calls(): Promise<void> {
  await machine.ok(["a", "Où est la clé ?\nIt's lost.", "--thread", "t1"]);
  await machine.ok(["note", "t1", "Be careful"]);
  await machine.hail(["b", "Two", "--thread", "t2"]);
  await machine.ok(["stop", "t2"], { env: { HAIL_SELF: "a" } });
  await machine.fails(7, ["a", "Three", "--thread", "t2"], /stopped/);
  const [{ id }] = await machine.json(["send", "a", "Four", "--thread", "t3", "--ref", "nightly"]);
  await machine.ok(["wait", id]);
  await machine.ok(["inbox", "read", "b", "r1"]);
  await machine.ok(["a", "Six", "--thread", "t5", "--context", machine.write("notes.md", "Mind the gap")]);
}

async function steering(): Promise<void> {
  machine.agents({ a: [fakeClaude({ before: gate() }), { preset: "claude" }] }, {
    journal: { retention_days: 90 },
  });
  const [{ id }] = await machine.json(["send", "a", "Seven", "--thread", "t6"]);
  await machine.ok(["steer", id, "Faster"]);
  machine.write("go", "");
  await machine.ok(["wait", id]);
  configure();
}

async function worktrees(): Promise<void> {
  await makeGitProject(machine);
  machine.fake("echo more >>README; echo done");
  await machine.ok(["fake", "Eight", "--thread", "t7", "--worktree"], { cwd: machine.path("project") });
  await machine.ok(["fake", "In place", "--thread", "t7-in-place"], { cwd: machine.path("project") });
  configure();
}

async function questions(): Promise<void> {
  configure({ telegram: table });
  const asker = startAsking(machine, "Deploy?");
  telegram.tap(await telegram.post(/Deploy\?/), "Yes");
  await endsWith(asker, 0, "Yes\n");
  await machine.ok(["daemon", "stop"]);
  // Without a token, the mirror's posts stay in the outbox.
  configure({ telegram: { api_base: table.api_base, chat_id: GROUP, question_chat_id: OWNER } });
  await machine.ok(["a", "Five", "--thread", "t4"]);
  configure();
}

async function approvals(): Promise<void> {
  const server = startMcp(machine, {}, ["--tools", "actions", "--as", "b"]);
  const { data } = await server.call("hail_prepare", { agent: "a", message: "Delete it" });
  await machine.ok(["reject", data.approval]);
}

async function liveSessions(): Promise<void> {
  const session = await startSession(machine);
  session.begin("What is left?");
  session.finish("Only the docs.");
  await until(
    "the turn is stored",
    () => machine.query("SELECT 1 FROM events WHERE session IS NOT NULL").length === 2,
  );
  const phone = await pairClient(machine);
  await Promise.all([
    phone.post("prompt", { session: "shop/fix", text: "Write them", ref: "r" }),
    session.takePrompt(),
  ]);
  await startPairing(machine);
  await machine.ok(["daemon", "stop"]);
}

async function missions(): Promise<void> {
  Deno.mkdirSync(PROJECT);
  machine.defer(() => Deno.removeSync(PROJECT, { recursive: true }));
  const { hai, open, lease, current } = startProject(machine);
  const done = async (call: Promise<{ ok: boolean }>) =>
    assert.ok((await call).ok, JSON.stringify(await call));
  await done(open({ project_path: PROJECT, project_id: "parser", device_id: "laptop" }));
  const origin = {
    mission_id: current.mission_id,
    origin_session_id: (await lease({ device_id: "laptop" })).session_id,
  };
  await done(
    hai("park_item", { ...origin, idea: "A new lexer", trigger_event: "A slow test", rationale: "Later" }),
  );
  await machine.ok(["mission", "park", "Buy milk"]);
  const change = { ...current, reason: "More", changes: { objective: "Fix it all" } };
  await startMissions(machine)("recontract", change);
  machine.write(
    `${PROJECT}/.hai/ACTIVE_CONTEXT.json`,
    '{"version": 1, "focus_id": "a", "active": [{"id": "a", "label": "A"}]}',
  );
  await machine.ok(["import", "hai"], { env: { HAI_HOME: `${PROJECT}/.hai` } });
}

/** The journal as SQL, with nothing of this machine in it. */
function dump(format: number): string {
  const objects = machine.query(
    "SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY type != 'table'",
  );
  // Rows come last, since a foreign key may name a later table.
  const isRow = (statement: string): boolean => statement.startsWith("INSERT");
  const statements = objects.flatMap(({ type, name, sql }) => {
    const definition = String(sql).replace(/--.*/g, "").replace(/\s+/g, " ");
    if (type !== "table") return [definition];
    const values = machine.query("SELECT name FROM pragma_table_info(?)", String(name))
      .map(({ name }) => `quote("${name}")`).join(" || ',' || ");
    const rows = machine.query(`SELECT ${values} AS row FROM ${name}`).map(({ row }) =>
      `INSERT INTO ${name} VALUES (${row})`
    );
    assert.ok(rows.length > 0, `${name} is empty. Add a step that makes hail write to it.`);
    return name === "sqlite_sequence" ? [] : [definition, ...rows];
  });
  return [
    "PRAGMA defer_foreign_keys = ON",
    ...statements.toSorted((a, b) => Number(isRow(a)) - Number(isRow(b))),
    `PRAGMA user_version = ${format}`,
    "",
  ].join(";\n")
    .replaceAll(machine.home, "/home/sam")
    .replace(/"boot":"[^"]*"/, '"boot":"first"')
    .replaceAll(`"${Deno.hostname()}"`, '"laptop"');
}

configure();
await calls();
const format = Number(machine.query("PRAGMA user_version")[0]!.user_version);
// Questions come last, since a daemon that finds their outbox reports a problem.
for (const step of [steering, worktrees, approvals, liveSessions, missions, questions]) await step();
const path = `${ROOT}tests/fixtures/journals/format_${format}.sql`;
// A fixture is never written again: it stands for the files that people have.
Deno.writeTextFileSync(path, dump(format), { createNew: true });
console.log(`Wrote ${path}`);
