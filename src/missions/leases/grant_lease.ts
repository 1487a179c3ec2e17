import { utcTime } from "../../base/text/times.ts";
import { followClock } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";
import type { Agreement, Mission } from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { type Lease, liveLeases, saveLease } from "../../store/missions/leases.ts";
import { agreementOf, requireActive, versionMismatch } from "../contracts/missions.ts";
import { requireMount } from "../contracts/projects.ts";
import type { Hygiene } from "../git_hygiene.ts";
import { requireCount, requireId, requireSlug, requireText, withoutBlanks } from "../given_values.ts";
import { invalidArgs, Refusal, refusingWith } from "../refusal.ts";
import { expiryAfter, requireTimeLeft } from "./leases.ts";

const DENIED = { status: "denied" };

export interface LeaseRequest {
  readonly mission_id: string;
  readonly contract_version: number;
  readonly agent_identity: string;
  readonly role: string;
  readonly contribution: string;
  readonly expected_result: string;
  readonly duration_minutes: number;
  readonly criterion_ids: readonly string[];
  /** None means all that the contract has. */
  readonly capabilities?: readonly string[];
  readonly device_id?: string;
  readonly harness_id?: string;
  /** For a call, whose prompt already names its lease. */
  readonly call?: { readonly session_id: string; readonly thread: string };
}

function checkVersion(mission: Mission, version: number): void {
  if (version === mission.current_version) return;
  const refusal = versionMismatch(mission, version);
  // HAI-MCP gives no details for a version that never existed.
  throw version < mission.current_version ? refusal.with(DENIED) : new Refusal(refusal.code, refusal.message);
}

function scopeOf(
  journal: Journal,
  request: LeaseRequest,
  { contract }: Agreement,
): Pick<Lease, "criterion_ids" | "capabilities" | "device_id" | "harness_id"> {
  const { max_parallel_sessions: most, capabilities: offered, project_id: project } = contract.constraints;
  const known = contract.done_criteria.map(({ id }) => id);
  const criteria = withoutBlanks(request.criterion_ids);
  if (criteria.length === 0 || !criteria.every((id) => known.includes(id))) {
    throw invalidArgs(`a lease serves one or more criteria. Choose from: ${known.join(", ")}.`, {
      clause: "authorize_session.criterion_ids",
    });
  }
  const live = liveLeases(journal, contract.mission_id);
  if (live.length >= most) {
    const [firstEnd] = live.map(({ expires_at }) => expires_at).sort();
    throw new Refusal(
      "parallel_session_denied",
      `the contract allows ${most} at work at once, and none is free. Wait for a release, or until ${firstEnd}.`,
      { clause: "constraints.max_parallel_sessions" },
    );
  }
  const wanted = withoutBlanks(request.capabilities ?? []);
  const beyond = wanted.filter((name) => !offered.includes(name));
  if (beyond.length > 0) {
    throw invalidArgs(`the contract does not allow ${beyond.join(", ")}. Ask for less, or recontract.`, {
      clause: "constraints.capabilities",
    });
  }
  const device_id = request.device_id || undefined;
  const harness_id = request.harness_id || undefined;
  if (project) requireMount(journal, project, device_id);
  if (device_id) requireSlug("device_id", device_id);
  if (harness_id) requireSlug("harness_id", harness_id);
  return {
    criterion_ids: criteria,
    capabilities: wanted.length > 0 ? wanted : [...new Set(offered)].sort(),
    device_id,
    harness_id,
  };
}

/** May run inside a wider transaction. `hygiene` comes from `requireHygiene`, and is only recorded. */
export function grantLease(
  journal: Journal,
  request: LeaseRequest,
  hygiene?: Hygiene,
): { lease: Lease; eventId: string } {
  const { mission_id, contract_version, duration_minutes: minutes } = request;
  requireId("mission_id", "M", mission_id);
  requireCount("contract_version", contract_version);
  const purpose = refusingWith(DENIED, () => ({
    agent_identity: requireText("agent_identity", request.agent_identity),
    role: requireText("role", request.role),
    contribution: requireText("contribution", request.contribution),
    expected_result: requireText("expected_result", request.expected_result),
  }));
  requireCount("duration_minutes", minutes);

  return journal.transaction(() => {
    const mission = requireActive(journal, mission_id);
    checkVersion(mission, contract_version);
    const agreement = agreementOf(journal, mission);
    const scope = refusingWith(DENIED, () => {
      requireTimeLeft(agreement, journal.clock.now());
      return scopeOf(journal, request, agreement);
    });
    const start = followClock(journal);
    const named = {
      session_id: newId("S", journal.clock.now()),
      ...request.call,
      mission_id,
      contract_version,
    };
    const lease: Lease = {
      ...named,
      ...purpose,
      ...scope,
      contract_hash: agreement.contract.contract_hash,
      granted_at: utcTime(start),
      expires_at: expiryAfter(minutes, agreement, start),
      status: "active",
      ...(hygiene?.overridden && { git_hygiene: hygiene }),
    };
    saveLease(journal, lease);
    return { lease, eventId: recordEvent(journal, "session_authorized", { ...named, git_hygiene: hygiene }) };
  });
}
