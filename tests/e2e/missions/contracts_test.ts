import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { verifyMissions } from "../../../src/missions/verify.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { Journal } from "../../../src/store/journal.ts";
import { contractHash } from "../../../src/store/missions/contracts.ts";
import { events, has, NO_MISSION, refused, startProject } from "../../support/contracts.ts";
import { Machine } from "../../support/machine.ts";
import { codeFor } from "../../support/owner.ts";

const ON_LAPTOP = { project_id: "parser", device_id: "laptop" };
const sha256 = (text: string) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

Deno.test("a faulty contract comes back with all its faults, and only one mission can be active", async () => {
  await using machine = new Machine();
  const { hai, open, terms, root } = startProject(machine);
  const faulty = await open(
    {
      project_path: "missing",
      project_id: "X",
      allowed_paths: ["/a", "a/../b"],
      max_parallel_sessions: "2",
      time_limit_hours: 0.5,
    },
    {
      objective: "Misc",
      artifact: "",
      owner: " ",
      done_criteria: [{ id: "a" }, { id: "a", description: "d", verifiable: false }],
    },
  );
  refused(faulty, "review_required", { status: "review_required", validation: "review_required" });
  assert.equal(faulty.issues.length, 13, faulty.message);
  has(events(machine, "mission_open_review_required")[0], {
    event_id: faulty.audit_event_id,
    issues: faulty.issues,
  });
  refused(await open({}, { done_criteria: [] }), "review_required");
  refused(
    await open({ project_path: null }, { done_criteria: [{ description: "d", check: "true" }] }),
    "review_required",
  );

  const request = {
    ...terms({ time_limit_hours: 9, stray: 1 }),
    problem: " Fix é ",
    time_limit_hours: 2,
    non_goals: [" UI ", ""],
  };
  const { contract, mission_id, contract_hash } = has(
    await hai("mission_start", { ...request, objective: undefined }),
    {
      status: "active",
    },
  );
  const hashed =
    `{"artifact":"a patch","constraints":{"allowed_paths":[],"capabilities":["read","write","test"],` +
    `"max_parallel_sessions":1,"owner":"sam","project_id":null,"project_path":"${root}","time_limit_hours":2.0},` +
    `"contract_version":1,"created_at":"${contract.created_at}","done_criteria":[` +
    `{"description":"it parses","id":"dc-1","verifiable":true},{"description":"it is described","id":"docs","verifiable":true}],` +
    `"mission_id":"${mission_id}","non_goals":["UI"],"objective":"Fix é","status":"active"}`;
  assert.equal(contract_hash, sha256(hashed));
  refused(await open({}, { objective: "" }), "active_mission_exists", { active_mission_id: mission_id });
});

Deno.test("a recontract is refused for each fault, and shows its difference before the owner agrees", async () => {
  await using machine = new Machine();
  const { open, change } = startProject(machine);
  await open();
  const renamed = { objective: "Fix the lexer" };
  refused(await change(renamed, { mission_id: NO_MISSION }), "mission_not_active");
  refused(await change(renamed, { contract_version: 2 }), "contract_version_mismatch", {
    current_version: 1,
  });
  for (const fault of [{ reason: " " }, { mode: "quiet" }]) {
    refused(await change(renamed, fault), "invalid_args");
  }
  const faults = [
    {},
    { objective: "Fix the parser" },
    { status: "x" },
    { objective: "" },
    { constraints: 3 },
    { constraints: ON_LAPTOP },
    { constraints: { owner: "me", project_path: "/" } },
  ];
  for (const changes of faults) refused(await change(changes), "invalid_args");
  const diff = [{ field: "objective", old: "Fix the parser", new: "Fix the lexer" }];
  refused(await change(renamed, { owner_ack: "true" }), "owner_gate_required", { diff, mode: "normal" });
  const changed = await change(renamed, { mode: "break_glass", break_glass_marker: true });
  has(changed, { status: "approved", contract_version: 2, diff, audit_classification: "break_glass" });
});

Deno.test("a missing break-glass marker is noticed before the owner is troubled", async () => {
  await using machine = new Machine();
  const { open, change } = startProject(machine, {});
  await open();
  refused(await change({ artifact: "x" }, { mode: "break_glass" }), "owner_gate_required", {
    audit_classification: "break_glass_denied",
  });
  assert.deepEqual(events(machine, "owner_challenge_issued"), []);
});

Deno.test("a constraint that a recontract leaves out keeps its value, and a missing folder can be added", async () => {
  await using machine = new Machine();
  const { open, change, prove, root } = startProject(machine);
  const narrow = { allowed_paths: ["src"], capabilities: ["read"], time_limit_hours: 2 };
  await open({ ...narrow, project_path: null });
  const files = { "dc-1": "src/main.c", docs: "src/main.c" };
  has(await prove(files), { status: "incomplete" });
  const constrain = async (constraints: object) => (await change({ constraints })).contract.constraints;
  has(await constrain({ project_path: root, allowed_paths: null }), { ...narrow, project_path: root });
  const wide = { allowed_paths: [], capabilities: ["read", "write"], time_limit_hours: null };
  has(await constrain({ ...wide, project_path: "/" }), { ...wide, project_path: root });
  has(await prove(files), { status: "completed" });
});

Deno.test("completing needs a readable file of the project for each criterion", async () => {
  await using machine = new Machine();
  const { hai, open, lease, prove, abandon, current, root } = startProject(machine);
  await open();
  const { session_id } = await lease();
  refused(await prove({}, { contract_version: 2 }), "contract_version_mismatch", { current_version: 1 });
  refused(await prove({}, { outcome_summary: "" }), "invalid_args");
  for (const closure of ["paused", "completed"]) {
    refused(await hai("close_mission", { ...current, closure, outcome_summary: "x" }), "invalid_args");
  }
  refused(await abandon({ owner_ack: false }), "owner_gate_required");

  Deno.symlinkSync(machine.write("outside", "text"), `${root}/link`);
  await machine.spawn("mkfifo", [`${root}/pipe`]).done;
  Deno.utimeSync(machine.write("project/old-and-empty", ""), 1, 1);
  const faults = {
    path_outside_root: ["link", "../outside"],
    invalid_args: ["", "absent", "src", "pipe", "old-and-empty"],
  };
  for (const [error, paths] of Object.entries(faults)) {
    for (const path of paths) {
      const result = has(await prove({ docs: path }), {
        ok: true,
        status: "incomplete",
        missing_criteria: ["dc-1"],
      });
      has(result.invalid_evidence[0], { criterion_id: "docs", error });
    }
  }
  const guide = machine.write("project/guide", "words");
  has(await prove({ "dc-1": "src/main.c", docs: guide }), {
    status: "completed",
    verified_criteria: {
      "dc-1": { path: `${root}/src/main.c`, sha256: sha256("int main;") },
      docs: { path: guide, sha256: sha256("words") },
    },
    revoked_sessions: [session_id],
  });
  refused(await prove(), "mission_not_active");
});

Deno.test("weak evidence is accepted, with warnings that stay on record", async () => {
  await using machine = new Machine();
  const { open, prove } = startProject(machine);
  await open({ allowed_paths: ["src"] }, {
    done_criteria: [1, 2, 3].map((id) => ({ id, description: "d" })),
  });
  machine.write("project/lint.log", "");
  Deno.utimeSync(machine.path("project/src/main.c"), 1, 1);
  const { evidence_warnings } = has(await prove({ 1: "lint.log", 2: "src/main.c", 3: "src/main.c" }), {
    status: "completed",
  });
  assert.deepEqual(evidence_warnings.map(({ criterion_id, warning }) => `${criterion_id} ${warning}`), [
    "1 empty",
    "1 outside_allowed_paths",
    "2 predates_mission",
    "3 predates_mission",
    "3 shared",
  ]);
  has(events(machine, "mission_completed")[0], { evidence_warnings });
});

Deno.test("a project has a folder on each device, and opening a mission moves one only on record", async () => {
  await using machine = new Machine();
  const { hai, open, lease, bind, prove, abandon, root } = startProject(machine);
  has((await open(ON_LAPTOP)).contract.constraints, { project_id: "parser", project_path: null });
  for (const call of [lease, (more) => prove({}, more), abandon]) {
    refused(await call({}), "invalid_args");
    refused(await call({ device_id: "tower" }), "device_mount_required");
  }
  const copy = machine.path("copy");
  refused(await bind("tower", copy), "missing_project");
  machine.write("copy/proof", "text");
  refused(await bind("tower", copy, { project_id: "other" }), "invalid_args");
  for (const fault of [{ owner_ack: false }, { reason: "" }]) {
    refused(await bind("tower", copy, fault), "owner_gate_required");
  }
  has((await bind("tower", copy)).mount, { path: copy });
  const { session_id } = await lease({ device_id: "tower" });
  has(await hai("get_contract", { session_id }), { mount_path: copy });
  has(await prove({ "dc-1": "proof", docs: "proof" }, { device_id: "tower" }), { status: "completed" });

  assert.match((await open({ ...ON_LAPTOP, project_path: copy })).warnings[0], /moved from/);
  has(events(machine, "project_mount_bound")[1], { device_id: "laptop", previous_path: root, path: copy });
});

Deno.test("a binding that could move a mission's folder needs the owner's code", async () => {
  await using machine = new Machine();
  const { open, bind, abandon, root } = startProject(machine, {});
  await open(ON_LAPTOP);
  has(await bind("laptop", root), { ok: true });
  for (const device of ["laptop", "tower"]) {
    const owner_code = codeFor(machine, refused(await bind(device, "~"), "owner_gate_required"));
    refused(await bind(device, "/", { owner_code }), "owner_gate_required", {
      detail: "no_pending_challenge",
    });
    has((await bind(device, "~", { owner_code })).mount, { path: machine.home });
  }
  const owner_code = codeFor(machine, await abandon({ device_id: "tower" }));
  has(await abandon({ device_id: "tower", owner_code }), { status: "abandoned" });
  has(await bind("tablet", root), { ok: true });
  refused(await bind("tablet", "~"), "owner_gate_required");
});

Deno.test("with gate_open, a code opens exactly the contract that the owner saw", async () => {
  await using machine = new Machine();
  machine.configure({ missions: { gate_open: true } });
  const { open } = startProject(machine, {});
  const narrow = { allowed_paths: ["src"] };
  const owner_code = codeFor(
    machine,
    refused(await open(narrow, { owner_ack: true, reason: "x" }), "owner_gate_required"),
  );
  refused(await open({}, { owner_code }), "owner_gate_required", { detail: "no_pending_challenge" });
  has((await open(narrow, { owner_code })).owner_gate, { gate: "nonce" });
});

Deno.test("an altered contract gives no right to work, and its mission can still be abandoned", async () => {
  await using machine = new Machine();
  const { hai, open, lease, change, prove, abandon } = startProject(machine);
  await open({ allowed_paths: ["src"] });
  const { session_id } = await lease();
  machine.query(
    "UPDATE mission_contracts SET body = json_set(body, '$.constraints.allowed_paths', json('[]'))",
  );
  for (
    const result of [
      await hai("get_contract", { session_id }),
      await lease(),
      await change({ artifact: "x" }),
      await prove(),
    ]
  ) {
    refused(result, "contract_altered");
  }
  has(await abandon(), { status: "abandoned" });
});

Deno.test("verifying finds an edited, removed or cut-off event, and an edited or removed contract", async () => {
  await using machine = new Machine();
  const { open, lease, change } = startProject(machine);
  const { contract } = await open({ time_limit_hours: 2 });
  await lease();
  await change({ constraints: { time_limit_hours: 3 } });
  await lease();
  const journal = new Journal(machine.path(".hail"), SYSTEM_CLOCK);
  machine.defer(() => journal.close());
  const kinds = () => verifyMissions(journal).problems.map(({ kind }) => kind);
  const forged = { ...contract, objective: "Anything" };
  const resealed = JSON.stringify({ ...forged, contract_hash: contractHash(forged) });
  const damage = [
    ["UPDATE mission_events SET body = json_set(body, '$.at', 'then') WHERE seq = 2", "event_altered"],
    ["DELETE FROM mission_events WHERE seq = 1", "chain_broken"],
    ["DELETE FROM mission_events WHERE seq = 2", "chain_broken"],
    ["DELETE FROM mission_events WHERE seq > 2", "chain_truncated"],
    ["DELETE FROM mission_events", "chain_truncated"],
    ["DELETE FROM mission_chain_heads", "chain_truncated"],
    ["UPDATE mission_contracts SET body = 'torn' WHERE version = 2", "contract_altered"],
    [`UPDATE mission_contracts SET body = '${resealed}' WHERE version = 1`, "contract_altered"],
    ["DELETE FROM mission_contracts WHERE version = 1", "contract_missing"],
  ];
  for (const [sql, kind] of damage) {
    journal.run("BEGIN");
    journal.run(sql);
    assert.deepEqual(kinds(), [kind], sql);
    journal.run("ROLLBACK");
  }
  has(verifyMissions(journal), { contracts: 2, problems: [] });

  journal.run("DELETE FROM mission_events WHERE seq = (SELECT max(seq) FROM mission_events)");
  await change({ artifact: "x" });
  assert.deepEqual(kinds(), ["chain_broken"], "a later event does not hide the cut");
});
