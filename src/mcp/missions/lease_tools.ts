// The tools of an agent that works under a contract.

import * as z from "zod";
import type { JsonObject } from "../../base/text/json.ts";
import { checkActivity } from "../../missions/activity.ts";
import { rootOf } from "../../missions/contracts/agreement.ts";
import { requireHygiene } from "../../missions/git_hygiene.ts";
import { grantLease, releaseLease, renewLease, validLease } from "../../missions/leases.ts";
import { parkItem } from "../../missions/planner/inbox.ts";
import { type LeaseChange, secondsLeft } from "../../store/missions/leases.ts";
import type { ToolTable } from "../tool.ts";
import {
  CURRENT_CONTRACT,
  defineMissionTool,
  flag,
  hygieneReport,
  record,
  text,
  texts,
} from "./mission_tool.ts";

const minutes = z.int().describe("From now. Cut to a day, and to the mission's time limit.");

function leaseResult(status: string, { lease, eventId }: LeaseChange): JsonObject {
  return { status, session_id: lease.session_id, session_lease: lease, audit_event_id: eventId };
}

const activityTool = defineMissionTool({
  description:
    "Hold a step against the contract and your lease. Do what required_action says: ok is true even for drift.",
  effect: "records",
  input: {
    session_id: text,
    activity_step: text.describe("What you are about to do, or have done."),
    criterion_id: text.optional().describe("The criterion that the step serves."),
    affected_paths: texts.optional(),
    trace_events: z.array(record).optional().describe('Each is {action}, as in "write" or "git push".'),
    activity_kind: text.optional(),
    evidence: record.optional(),
    declares_blocker: flag,
  },
  run: checkActivity,
});

export const LEASE_TOOLS: ToolTable = {
  hai_authorize_session: defineMissionTool({
    description: "Take a lease: the right to work on some criteria of the current contract, for a time.",
    effect: "records",
    input: {
      ...CURRENT_CONTRACT,
      agent_identity: text,
      role: text,
      contribution: text,
      expected_result: text,
      duration_minutes: minutes,
      criterion_ids: texts,
      capabilities: texts.optional().describe("By default, all that the contract has."),
      device_id: text.optional().describe("Needed if the contract has a project_id."),
      harness_id: text.optional(),
      git_hygiene: hygieneReport,
    },
    run(input, { journal, environment }) {
      const hygiene = requireHygiene(input.git_hygiene, environment.variables);
      return { ...leaseResult("granted", grantLease(journal(), input, hygiene)), git_hygiene: hygiene };
    },
  }),
  hai_renew_session: defineMissionTool({
    description: "Set a new end for a lease that still holds.",
    effect: "records",
    input: { session_id: text, duration_minutes: minutes },
    run: ({ session_id, duration_minutes }, { journal }) =>
      leaseResult("renewed", renewLease(journal(), session_id, duration_minutes)),
  }),
  hai_release_session: defineMissionTool({
    description: "Give a lease back when you stop working, so that another agent can take one.",
    effect: "changes",
    input: { session_id: text },
    run({ session_id }, { journal }) {
      const change = releaseLease(journal(), session_id);
      return leaseResult(change.eventId ? "released" : "already_ended", change);
    },
  }),
  hai_get_contract: defineMissionTool({
    description: "Read the contract that your lease is under, and how long the lease has left.",
    effect: "read",
    input: { session_id: text },
    run({ session_id }, { journal, environment }) {
      const valid = validLease(journal(), session_id);
      const { contract, lease } = valid;
      const { mission_id, contract_version, contract_hash, done_criteria, non_goals, constraints } = contract;
      return {
        session_id,
        mission_id,
        contract,
        contract_version,
        contract_hash,
        done_criteria,
        non_goals,
        expires_at: lease.expires_at,
        remaining_seconds: Math.max(0, Math.floor(secondsLeft(lease, environment.clock.now()))),
        project_id: constraints.project_id,
        device_id: lease.device_id ?? null,
        mount_path: constraints.project_id &&
          (rootOf(journal(), valid, lease.device_id, environment) ?? null),
      };
    },
  }),
  hai_check_activity: activityTool,
  hai_drift_check: { ...activityTool, description: "The same as hai_check_activity." },
  hai_park_item: defineMissionTool({
    description: "Keep an idea that is outside the mission for later. It gives no right to work on it.",
    effect: "records",
    input: { idea: text, origin_session_id: text, trigger_event: text, mission_id: text, rationale: text },
    run(input, { journal }) {
      const { item: record, eventId: audit_event_id } = parkItem(journal(), input);
      const message = "parked for later. The contract is as it was, so go on with the mission.";
      return { status: "parked", message, parking_id: record.parking_id, record, audit_event_id };
    },
  }),
};
