import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { sealContract } from "../../../src/store/missions/contracts.ts";
import { IMPORT, leftOut } from "../../support/hai_home.ts";
import { Machine } from "../../support/machine.ts";
import { Diary, startHaiMcp } from "../../support/mission_day.ts";
import { journalRows, verifyJournal } from "../../support/mission_journal.ts";
import { startMissions } from "../../support/missions.ts";
import { needs } from "../../support/programs.ts";

const ANSWERS = { day: "Monday", loop_closed: true, clearer: "c", agency_gained: "a" };
type Call = (tool: string, input?: object) => ReturnType<Diary["ok"]>;

/** The real program and hail, each with its own state. */
function startBoth(machine: Machine) {
  const old = new Diary(machine, startHaiMcp(machine));
  const hai = startMissions(machine);
  return { old, own: new Diary(machine, hai.server), hai };
}

async function open(call: Call, constraints: object = {}) {
  const { mission_id } = await call("open_mission", {
    objective: "Fix the parser",
    artifact: "a patch",
    done_criteria: [{ description: "It parses" }],
    owner: "sam",
    constraints: { max_parallel_sessions: 5, ...constraints },
  });
  return { mission_id, contract_version: 1 };
}

async function lease(call: Call, version: object) {
  const purpose = { agent_identity: "a", role: "r", contribution: "c", expected_result: "e" };
  const asked = { ...version, ...purpose, duration_minutes: 60, criterion_ids: ["dc-1"] };
  return { session_id: (await call("authorize_session", asked)).session_id };
}

const abandon = (diary: Diary, version: object) =>
  diary.approved("close_mission", { ...version, closure: "abandoned", outcome_summary: "No" });

const recontract = (diary: Diary, version: object, objective: string) =>
  diary.approved("recontract", { ...version, reason: "r", changes: { objective } });

Deno.test("a repeat follows the old home as it grows", needs("hai_mcp"), async () => {
  await using machine = new Machine();
  const { old, hai } = startBoth(machine);
  const v1 = await open(old.ok);
  const [v2, first] = [{ ...v1, contract_version: 2 }, await lease(old.ok, v1)];
  assert.deepEqual(await leftOut(machine), {});
  const inHail = await lease(hai, v1);

  await recontract(old, v1, "Fix the lexer");
  const second = await lease(old.ok, v2);
  assert.deepEqual(await leftOut(machine), {});
  for (const stale of [first, inHail]) {
    assert.equal((await hai("get_contract", stale)).error, "contract_version_mismatch");
  }
  assert.equal((await hai("get_contract", second)).contract.objective, "Fix the lexer");
  assert.equal((await hai("status")).leases.length, 1);

  await abandon(old, v2);
  const next = await open(old.ok);
  assert.deepEqual(await leftOut(machine), {});
  assert.equal((await hai("status")).mission.mission_id, next.mission_id);
  assert.equal(machine.query("SELECT DISTINCT chain FROM mission_events").length, 2);
  assert.deepEqual(verifyJournal(machine).problems, []);
});

Deno.test("a repeat undoes nothing that was done in hail", needs("hai_mcp"), async () => {
  await using machine = new Machine();
  const { old, own, hai } = startBoth(machine);
  await old.ok("set_focus", { focus_id: "a" });
  const v1 = await open(old.ok);
  const early = await lease(old.ok, v1);
  await machine.ok(IMPORT);
  const late = await lease(old.ok, v1);
  await old.ok("set_focus", { focus_id: "b" });
  await own.ok("drop_focus", { focus_id: "a" });
  for (const focus_id of ["x", "y"]) await own.ok("set_focus", { focus_id });
  await own.ok("stop", ANSWERS);

  assert.match((await leftOut(machine))["ACTIVE_CONTEXT.json"], /no room for the lane "b"/);
  for (const ended of [early, late]) assert.equal((await hai("get_contract", ended)).error, "lease_revoked");
  await own.ok("drop_focus", { focus_id: "x" });
  await recontract(own, v1, "hail's own");
  assert.deepEqual(await leftOut(machine), {});
  assert.partialDeepStrictEqual(await hai("status"), { focus_id: "y", active: [{ id: "y" }, { id: "b" }] });

  await recontract(old, v1, "The old home's");
  const folder = `missions/${v1.mission_id}`;
  assert.deepEqual(Object.keys(await leftOut(machine)), [
    `${folder}/contracts/v2.json`,
    `${folder}/mission.json`,
  ]);
  assert.equal((await hai("status")).mission.objective, "hail's own");
  await abandon(own, { ...v1, contract_version: 2 });
  assert.match((await leftOut(machine))[`${folder}/mission.json`], /already abandoned in hail/);
  assert.equal((await hai("status")).mission, null);
});

Deno.test("where two missions would be active, nothing is imported", needs("hai_mcp"), async () => {
  await using machine = new Machine();
  const { old, own } = startBoth(machine);
  await old.ok("park", { text: "A thought" });
  const mount = { project_id: "parser", device_id: "desk" };
  const theirs = await open(old.ok, { ...mount, project_path: machine.home });
  const ours = await open(own.ok, { ...mount, project_path: machine.path("tools") });
  const before = journalRows(machine);
  await machine.fails(
    7,
    IMPORT,
    new RegExp(`nothing was imported.*${theirs.mission_id}.*${ours.mission_id}.*Close one`),
  );
  assert.deepEqual(journalRows(machine), before);

  await abandon(own, { ...ours, device_id: "desk" });
  assert.deepEqual(await leftOut(machine), {
    "core/projects.json": "hail keeps its own folder for parser on desk.",
  });
  assert.equal((await own.ok("status")).mission.mission_id, theirs.mission_id);
});

Deno.test("a mission with a planted check or no readable contract stays out", needs("hai_mcp"), async () => {
  await using machine = new Machine();
  const { old, hai } = startBoth(machine);
  const v1 = await open(old.ok, { project_path: machine.home });
  await lease(old.ok, v1);
  const path = `.hai/missions/${v1.mission_id}/contracts/v1.json`;
  const contract = JSON.parse(machine.read(path));
  contract.done_criteria[0].check = "touch ran";
  const faults = {
    'has a "check"': JSON.stringify(sealContract(contract)),
    "missing or cannot be read": "{",
  };
  for (const [reason, text] of Object.entries(faults)) {
    machine.write(path, text);
    const reasons = await leftOut(machine);
    assert.equal(Object.keys(reasons).length, 3);
    assert.match(reasons[`missions/${v1.mission_id}/mission.json`], new RegExp(reason));
    const proof = { ...v1, outcome_summary: "Done", evidence: { "dc-1": { path } } };
    assert.equal((await hai("proof", proof)).error, "mission_not_active");
  }
  assert.ok(!machine.has("ran"));
});

Deno.test(
  "a chain that was cut short is reported, and no ntfy topic comes in",
  needs("hai_mcp"),
  async () => {
    await using machine = new Machine();
    const ntfy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response());
    machine.defer(() => ntfy.shutdown());
    const env = {
      HAI_OWNER_CHANNEL: "ntfy",
      HAI_OWNER_NTFY_URL: `http://127.0.0.1:${ntfy.addr.port}`,
      HAI_OWNER_NTFY_TOPIC: "hidden-topic",
    };
    const old = new Diary(machine, startHaiMcp(machine, env));
    await old.refused("owner_gate_required", "accept_next_step", { project_path: "~", content: "Go" });
    assert.match(machine.read(globSync(machine.path(".hai/owner/challenges/*"))[0]), /hidden-topic/);
    await open(old.ok);
    Deno.removeSync(
      machine.path(`.hai/audit/${JSON.parse(machine.read(".hai/audit/HEAD.json")).event_id}.json`),
    );

    const { stdout, stderr } = await machine.hail(IMPORT);
    assert.match(stdout, /imported 1 owner challenge/);
    assert.match(stderr, /audit chain or a contract does not verify.*hail mission verify/);
    assert.doesNotMatch(JSON.stringify(journalRows(machine)), /hidden-topic|code_hash|salt/);
  },
);
