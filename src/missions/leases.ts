// The rules by which a lease is granted, holds, and is released or renewed on request.

import { utcTime } from "../base/text/times.ts";
import { followClock } from "../store/clock.ts";
import type { Journal } from "../store/journal.ts";
import type { Agreement, Mission } from "../store/missions/contracts.ts";
import { recordEvent } from "../store/missions/events.ts";
import { newId } from "../store/missions/hai_format.ts";
import {
  endLease,
  findLease,
  type Lease,
  type LeaseChange,
  liveLeases,
  noticeExpiry,
  saveLease,
} from "../store/missions/leases.ts";
import {
  agreementOf,
  requireActive,
  requireMount,
  timeLimitOf,
  versionMismatch,
} from "./contracts/agreement.ts";
import type { Hygiene } from "./git_hygiene.ts";
import { requireCount, requireId, requireNonBlank, requireSlug, withoutBlanks } from "./given_values.ts";
import { invalidArgs, Refusal, refusingWith } from "./refusal.ts";

export const LONGEST_LEASE_MINUTES = 1440;

export interface ValidLease extends Agreement {
  readonly lease: Lease;
}

function requireTimeLeft(agreement: Agreement, now: number): void {
  const limit = timeLimitOf(agreement);
  if (now < limit) return;
  const next = "Close it, or recontract with a higher time_limit_hours.";
  const message = `the mission's time ran out at ${utcTime(limit)}. ${next}`;
  throw new Refusal("time_limit_reached", message, { clause: "constraints.time_limit_hours" });
}

/** When a lease ends that starts now: within a day, and within the mission's time limit. */
function expiryAfter(minutes: number, agreement: Agreement, start: number): string {
  return utcTime(Math.min(start + 60 * Math.min(minutes, LONGEST_LEASE_MINUTES), timeLimitOf(agreement)));
}

function requireLease(journal: Journal, id: string): Lease {
  requireId("session_id", "S", id);
  const lease = findLease(journal, id);
  if (lease) return lease;
  throw invalidArgs(`there is no lease ${id}. Take one with hai_authorize_session.`);
}

/** Throws a refusal that says why the lease no longer holds. While it holds, this takes no write lock. */
export function validLease(journal: Journal, id: string): ValidLease {
  const found = requireLease(journal, id);
  return refusingWith({ required_action: "pause" }, () => {
    const agreement = agreementOf(journal, requireActive(journal, found.mission_id));
    if (found.contract_hash !== agreement.contract.contract_hash) {
      const message = "the contract changed after this lease. Take a new lease.";
      throw new Refusal("contract_version_mismatch", message);
    }
    const lease = noticeExpiry(journal, found);
    requireTimeLeft(agreement, journal.clock.now());
    if (lease.status === "active") return { ...agreement, lease };
    throw lease.status === "expired"
      ? new Refusal("lease_expired", `the lease ran out at ${lease.expires_at}. Take a new one.`)
      : new Refusal("lease_revoked", `the lease was ended (${lease.revoke_reason}). Stop working under it.`);
  });
}

/** As `validLease`, for a caller that watches a lease. Undefined while it holds. */
export function leaseProblem(journal: Journal, id: string): Refusal | undefined {
  try {
    validLease(journal, id);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** A lease that has already ended stays as it is. */
export function releaseLease(journal: Journal, id: string): LeaseChange {
  return endLease(journal, requireLease(journal, id).session_id);
}

/** Makes a lease that still holds end `minutes` from now. */
export function renewLease(journal: Journal, id: string, minutes: number): LeaseChange {
  requireCount("duration_minutes", minutes);
  // First outside the transaction, where a refusal does not undo the record of an expiry.
  validLease(journal, id);
  return journal.transaction(() => {
    const valid = validLease(journal, id);
    const start = journal.clock.now();
    const expires_at = expiryAfter(minutes, valid, start);
    const lease = { ...valid.lease, renewed_at: utcTime(start), expires_at };
    saveLease(journal, lease);
    const renewal = { session_id: id, mission_id: lease.mission_id, expires_at };
    return { lease, eventId: recordEvent(journal, "session_renewed", renewal) };
  });
}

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

type Scope = Pick<Lease, "criterion_ids" | "capabilities" | "device_id" | "harness_id">;

function scopeOf(journal: Journal, request: LeaseRequest, { contract }: Agreement): Scope {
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
  const capabilities = wanted.length > 0 ? wanted : [...new Set(offered)].sort();
  return { criterion_ids: criteria, capabilities, device_id, harness_id };
}

/** May run inside a wider transaction. `hygiene` comes from `requireHygiene`, and is only recorded. */
export function grantLease(journal: Journal, request: LeaseRequest, hygiene?: Hygiene): LeaseChange {
  const { mission_id, contract_version, duration_minutes: minutes } = request;
  requireId("mission_id", "M", mission_id);
  requireCount("contract_version", contract_version);
  const purpose = refusingWith(DENIED, () => ({
    agent_identity: requireNonBlank("agent_identity", request.agent_identity),
    role: requireNonBlank("role", request.role),
    contribution: requireNonBlank("contribution", request.contribution),
    expected_result: requireNonBlank("expected_result", request.expected_result),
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
    const named = { session_id: newId("S", start), ...request.call, mission_id, contract_version };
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
