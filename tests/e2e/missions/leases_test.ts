import assert from "node:assert/strict";
import {
  ACK,
  ageMissions,
  events,
  expireLeases,
  has,
  NO_LEASE,
  NO_MISSION,
  refused,
  startProject,
} from "../../support/contracts.ts";
import { Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";

const minutesOf = ({ session_lease: { granted_at, expires_at } }) =>
  (Date.parse(expires_at) - Date.parse(granted_at)) / 60_000;

const sessionOf = ({ session_id }: { session_id: string }) => ({ session_id });

Deno.test("a lease is refused for each fault in its request, and otherwise shows its contract", async () => {
  await using machine = new Machine();
  const { hai, open, lease, change } = startProject(machine);
  await open();
  const { contract } = await change({ objective: "Fix the lexer" });
  const faults: [object, string, object?][] = [
    [{ mission_id: "M-1" }, "invalid_args"],
    [{ mission_id: NO_MISSION }, "mission_not_active"],
    [{ contract_version: "2" }, "invalid_args"],
    [{ contract_version: 0 }, "invalid_args"],
    [{ contract_version: 1 }, "contract_version_mismatch", { current_version: 2, status: "denied" }],
    [{ contract_version: 3 }, "contract_version_mismatch", { current_version: undefined }],
    [{ role: " " }, "invalid_args", { status: "denied" }],
    [{ duration_minutes: 0 }, "invalid_args"],
    [{ criterion_ids: [] }, "invalid_args", { clause: "authorize_session.criterion_ids" }],
    [{ criterion_ids: ["dc-1", "other"] }, "invalid_args", { clause: "authorize_session.criterion_ids" }],
    [{ capabilities: ["push"] }, "invalid_args", { clause: "constraints.capabilities" }],
    [{ harness_id: "Bad Name" }, "invalid_args", { status: "denied" }],
  ];
  for (const [fault, error, fields] of faults) refused(await lease(fault), error, fields);

  const granted = has(await lease({ duration_minutes: 9999, criterion_ids: '["docs"]' }), {
    status: "granted",
  });
  has(granted.session_lease, { capabilities: ["read", "test", "write"], criterion_ids: ["docs"] });
  assert.equal(minutesOf(granted), 1440);
  const shown = has(await hai("get_contract", sessionOf(granted)), {
    contract,
    mount_path: null,
    device_id: null,
  });
  assert.ok(shown.remaining_seconds > 86_000);
  refused(await lease(), "parallel_session_denied", { clause: "constraints.max_parallel_sessions" });
  for (const session_id of ["x", NO_LEASE]) {
    refused(await hai("get_contract", { session_id }), "invalid_args");
  }
});

Deno.test("a lease that no longer holds says why, and its expiry is recorded once", async () => {
  await using machine = new Machine();
  const { hai, open, lease, change, abandon } = startProject(machine);
  const ended = async ({ session_id }, error: string) => {
    refused(await hai("get_contract", { session_id }), error, { required_action: "pause" });
    refused(await hai("renew_session", { session_id, duration_minutes: 5 }), error);
    refused(await hai("check_activity", { session_id, activity_step: "x" }), error, {
      classification: "unclear",
    });
  };
  await open();
  const expired = await lease();
  expireLeases(machine);
  await ended(expired, "lease_expired");
  assert.equal(events(machine, "lease_expired").length, 1);

  const released = await lease();
  has(await hai("release_session", sessionOf(released)), { status: "released" });
  has(await hai("release_session", sessionOf(released)), { status: "already_ended", audit_event_id: null });
  await ended(released, "lease_revoked");

  const stale = await lease();
  has(await change({ artifact: "two patches" }), { revoked_sessions: [stale.session_id] });
  await ended(stale, "contract_version_mismatch");

  const last = await lease();
  has(await abandon(), { status: "abandoned", revoked_sessions: [last.session_id], next_mission: null });
  await ended(last, "mission_not_active");
});

Deno.test("no lease outlasts the time limit, which a recontract can raise and which does not prevent closing", async () => {
  await using machine = new Machine();
  const { hai, open, lease, change, prove } = startProject(machine);
  await open({ time_limit_hours: 2 });
  const first = await lease({ duration_minutes: 5 });
  const renewed = has(await hai("renew_session", { ...sessionOf(first), duration_minutes: 600 }), {
    status: "renewed",
  });
  assert.ok(minutesOf(renewed) > 119 && minutesOf(renewed) <= 120);

  ageMissions(machine, 2.5);
  refused(await hai("get_contract", sessionOf(first)), "time_limit_reached", { required_action: "pause" });
  refused(await lease(), "time_limit_reached", { status: "denied" });
  await change({ constraints: { time_limit_hours: 3 } });
  const capped = minutesOf(await lease({ duration_minutes: 600 }));
  assert.ok(capped > 29 && capped <= 30);

  ageMissions(machine, 4);
  has(await prove({ "dc-1": "src/main.c", docs: "src/main.c" }), { status: "completed" });
});

Deno.test("twenty processes that race for one lease get one", async () => {
  await using machine = new Machine();
  const { open, leaseRequest } = startProject(machine);
  await open();
  const rivals = Array.from({ length: 20 }, () => startMissions(machine));
  await Promise.all(rivals.map((hai) => hai("get_contract", { session_id: NO_LEASE })));
  const results = await Promise.all(rivals.map((hai) => hai("authorize_session", leaseRequest())));
  assert.deepEqual(results.map(({ error, status }) => error ?? status).sort(), [
    "granted",
    ...Array(19).fill("parallel_session_denied"),
  ]);
  assert.equal(events(machine, "session_authorized").length, 1);
});

Deno.test("an idea is parked from any lease of its mission, even a dead one", async () => {
  await using machine = new Machine();
  const { hai, open, lease, abandon } = startProject(machine);
  const { mission_id } = await open();
  const { session_id } = await lease();
  await abandon();
  const idea = {
    idea: " a cache ",
    origin_session_id: session_id,
    trigger_event: "slow",
    mission_id,
    rationale: "later",
  };
  for (const fault of [{ rationale: "" }, { mission_id: NO_MISSION }, { origin_session_id: NO_LEASE }]) {
    refused(await hai("park_item", { ...idea, ...fault }), "invalid_args");
  }
  const { record, parking_id } = has(await hai("park_item", idea), { status: "parked" });
  has(record, { idea: "a cache", actionable: false, parking_id });
  has(events(machine, "item_parked")[0], { parking_id, mission_id });
});

const dirty = (count: number, override_reason?: string) => ({
  git_hygiene: { uncommitted_files: Array.from({ length: count }, (_, i) => `file${i}`), override_reason },
});

Deno.test("uncommitted files are rated, and by default never stop work", async () => {
  await using machine = new Machine();
  const { hai, open, lease } = startProject(machine);
  for (const [count, status] of [[7, "clean"], [8, "warn"], [14, "warn"], [15, "pause"]] as const) {
    has(await hai("check_git_hygiene", dirty(count)), { ok: true, status, uncommitted_count: count });
  }
  has(await hai("check_git_hygiene", { uncommitted_files: ["a", "a", " "] }), { uncommitted_count: 1 });
  has(await hai("check_git_hygiene"), { ok: true, status: "not_reported" });
  has((await open({}, dirty(20))).git_hygiene, { status: "pause", overridden: false });
  has(await lease(), { status: "granted", git_hygiene: undefined });
  has(await startMissions(machine, { HAI_GIT_HYGIENE: "off" })("check_git_hygiene", dirty(20)), {
    status: "off",
  });
});

Deno.test("where hygiene is required, work needs a report, and a pause needs a recorded reason", async () => {
  await using machine = new Machine();
  const limits = { HAI_GIT_WARN_UNCOMMITTED: "2", HAI_GIT_PAUSE_UNCOMMITTED: "1" };
  const { open, lease } = startProject(machine, { ...ACK, HAI_GIT_HYGIENE: "required", ...limits });
  for (const [start, record] of [[(more) => open({}, more), "contract"], [lease, "session_lease"]] as const) {
    refused(await start({}), "git_hygiene_required");
    refused(await start(dirty(3, " ")), "git_hygiene_pause");
    has((await start(dirty(3, "generated")))[record].git_hygiene, {
      override_reason: "generated",
      pause_threshold: 3,
    });
  }
});
