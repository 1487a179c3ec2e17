import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";
import { startMissions } from "./missions.ts";

export const ACK = { HAI_OWNER_GATE: "ack_legacy" };
export const NO_MISSION = "M-20200101T000000-00000000";
export const NO_LEASE = "S-20200101T000000-00000000";

/** Asserts that `actual` has these fields, and returns it. */
export function has(actual, fields: object) {
  const found = Object.fromEntries(Object.keys(fields).map((name) => [name, actual[name]]));
  assert.deepEqual(found, fields, `expected ${JSON.stringify(fields)} in ${JSON.stringify(actual)}`);
  return actual;
}

export function refused(result, error: string, fields: object = {}) {
  return has(result, { ok: false, error, ...fields });
}

export function events(machine: Machine, type: string) {
  return machine.query("SELECT body FROM mission_events WHERE body ->> 'event_type' = ? ORDER BY seq", type)
    .map(({ body }) => JSON.parse(String(body)));
}

/** Makes every mission look opened that long ago. */
export function ageMissions(machine: Machine, hours: number) {
  const opened = new Date(Date.now() - hours * 3600_000).toISOString().replace(/\.\d+/, "");
  machine.query("UPDATE missions SET body = json_set(body, '$.created_at', ?)", opened);
}

export function expireLeases(machine: Machine) {
  machine.query("UPDATE mission_leases SET body = json_set(body, '$.expires_at', '2020-01-01T00:00:00Z')");
}

/** A server and a project. Its calls fill in the mission that was last opened, and its current version. */
export function startProject(machine: Machine, env: Record<string, string> = ACK) {
  const root = machine.path("project");
  machine.write("project/src/main.c", "int main;");
  const hai = startMissions(machine, env);
  const current = { mission_id: "", contract_version: 1 };
  function follow(result) {
    if (result.contract) {
      Object.assign(current, { mission_id: result.mission_id, contract_version: result.contract_version });
    }
    return result;
  }
  const terms = (constraints = {}, more = {}) => ({
    objective: "Fix the parser",
    artifact: "a patch",
    done_criteria: [{ description: "it parses" }, { id: "docs", description: "it is described" }],
    owner: "sam",
    constraints: { project_path: root, ...constraints },
    ...more,
  });
  const leaseRequest = (more = {}) => ({
    ...current,
    agent_identity: "coder",
    role: "builder",
    contribution: "the fix",
    expected_result: "a patch",
    duration_minutes: 30,
    criterion_ids: ["dc-1"],
    ...more,
  });
  return {
    hai,
    root,
    current,
    terms,
    leaseRequest,
    open: (constraints?: object, more?: object) => hai("open_mission", terms(constraints, more)).then(follow),
    lease: (more?: object) => hai("authorize_session", leaseRequest(more)),
    change: (changes: object, more = {}) =>
      hai("recontract", { ...current, reason: "plans changed", changes, owner_ack: true, ...more }).then(
        follow,
      ),
    bind: (device_id: string, local_path: string, more = {}) =>
      hai("bind_project", {
        project_id: "parser",
        device_id,
        local_path,
        owner_ack: true,
        reason: "moved",
        ...more,
      }),
    prove: (files: Record<string, string> = {}, more = {}) =>
      hai("proof", {
        ...current,
        outcome_summary: "done",
        evidence: Object.fromEntries(Object.entries(files).map(([id, path]) => [id, { path }])),
        ...more,
      }),
    abandon: (more = {}) =>
      hai("close_mission", {
        ...current,
        closure: "abandoned",
        outcome_summary: "no use",
        owner_ack: true,
        ...more,
      }),
  };
}
