// A lease is one agent's right to work under one version of a contract, for a time.

import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import { SYSTEM_CLOCK } from "../../runner/system_clock.ts";
import { followClock } from "../../store/clock.ts";
import type { Journal } from "../../store/journal.ts";
import { canonicalJson } from "../canonical_json.ts";
import { type Agreement, agreementOf, requireActive, timeLimitOf } from "../contracts/missions.ts";
import { recordEvent } from "../events.ts";
import { requireCount, requireId } from "../given_values.ts";
import { Refusal, refusingWith } from "../refusal.ts";

export const LONGEST_LEASE_MINUTES = 1440;

export type Lease = {
  readonly session_id: string;
  readonly mission_id: string;
  readonly contract_version: number;
  readonly contract_hash: string;
  readonly agent_identity: string;
  readonly role: string;
  readonly contribution: string;
  readonly expected_result: string;
  readonly criterion_ids: readonly string[];
  readonly capabilities: readonly string[];
  readonly granted_at: string;
  readonly expires_at: string;
  readonly status: "active" | "expired" | "revoked";
  readonly device_id?: string;
  readonly harness_id?: string;
  /** Present where hail took the lease for a call, and releases it. */
  readonly thread?: string;
  readonly renewed_at?: string;
  readonly revoked_at?: string;
  readonly revoke_reason?: string;
  /** Present where the lease was granted against a pause. */
  readonly git_hygiene?: JsonObject;
};

export interface ValidLease extends Agreement {
  readonly lease: Lease;
}

export function saveLease(journal: Journal, lease: Lease): void {
  journal.run(
    `INSERT INTO mission_leases VALUES (?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body`,
    lease.session_id,
    lease.mission_id,
    lease.status,
    canonicalJson(lease),
  );
}

function selectLeases(journal: Journal, condition: string, parameter: string): Lease[] {
  followClock(journal);
  const sql = `SELECT body FROM mission_leases WHERE ${condition} ORDER BY rowid`;
  return journal.all<{ body: string }>(sql, parameter).map(({ body }) => JSON.parse(body));
}

export function findLease(journal: Journal, id: string): Lease | undefined {
  return selectLeases(journal, "id = ?", id)[0];
}

export function secondsLeft({ expires_at }: Lease): number {
  return Date.parse(expires_at) / 1000 - SYSTEM_CLOCK.now();
}

function hasLapsed(lease: Lease): boolean {
  return lease.status === "active" && !(secondsLeft(lease) > 0);
}

/** Oldest first. Records no expiry, but shows a lease whose time has passed as expired. */
export function listLeases(journal: Journal, missionId: string): Lease[] {
  return selectLeases(journal, "mission = ?", missionId)
    .map((lease) => hasLapsed(lease) ? { ...lease, status: "expired" } : lease);
}

/** Expiry is recorded by whoever first notices it. */
function noticeExpiry(journal: Journal, seen: Lease): Lease {
  if (!hasLapsed(seen)) return seen;
  return journal.transaction(() => {
    const lease = findLease(journal, seen.session_id) ?? seen;
    if (!hasLapsed(lease)) return lease;
    const expired = { ...lease, status: "expired" } as const;
    const { session_id, mission_id, contract_version, contract_hash, expires_at } = lease;
    saveLease(journal, expired);
    recordEvent(journal, "lease_expired", {
      session_id,
      mission_id,
      contract_version,
      contract_hash,
      expires_at,
    });
    return expired;
  });
}

export function liveLeases(journal: Journal, missionId: string): Lease[] {
  return selectLeases(journal, "mission = ? AND status = 'active'", missionId)
    .map((lease) => noticeExpiry(journal, lease)).filter(({ status }) => status === "active");
}

export function requireTimeLeft(agreement: Agreement): void {
  const limit = timeLimitOf(agreement);
  if (SYSTEM_CLOCK.now() < limit) return;
  throw new Refusal(
    "time_limit_reached",
    `the mission's time ran out at ${
      utcTime(limit)
    }. Close it, or recontract with a higher time_limit_hours.`,
    { clause: "constraints.time_limit_hours" },
  );
}

/** When a lease ends that starts now: within a day, and within the mission's time limit. */
export function expiryAfter(minutes: number, agreement: Agreement, start: number): string {
  return utcTime(Math.min(start + 60 * Math.min(minutes, LONGEST_LEASE_MINUTES), timeLimitOf(agreement)));
}

function requireLease(journal: Journal, id: string): Lease {
  requireId("session_id", "S", id);
  const lease = findLease(journal, id);
  if (lease) return lease;
  throw new Refusal("invalid_args", `there is no lease ${id}. Take one with hai_authorize_session.`);
}

/** Throws a refusal that says why the lease no longer holds. While it holds, this takes no write lock. */
export function validLease(journal: Journal, id: string): ValidLease {
  const found = requireLease(journal, id);
  return refusingWith({ required_action: "pause" }, () => {
    const agreement = agreementOf(journal, requireActive(journal, found.mission_id));
    if (found.contract_hash !== agreement.contract.contract_hash) {
      throw new Refusal(
        "contract_version_mismatch",
        "the contract changed after this lease. Take a new lease.",
      );
    }
    const lease = noticeExpiry(journal, found);
    requireTimeLeft(agreement);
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
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

function revoke(journal: Journal, lease: Lease, reason: string): Lease {
  const revoked = {
    ...lease,
    status: "revoked",
    revoked_at: utcTime(journal.clock.now()),
    revoke_reason: reason,
  } as const;
  saveLease(journal, revoked);
  return revoked;
}

/** Returns the ids of the leases that it ended, for the caller's event. */
export function revokeLeases(journal: Journal, missionId: string, reason: string): string[] {
  return journal.transaction(() =>
    liveLeases(journal, missionId).map((lease) => revoke(journal, lease, reason).session_id)
  );
}

export interface LeaseChange {
  readonly lease: Lease;
  /** Null if nothing changed. */
  readonly eventId: string | null;
}

/** A lease that has already ended stays as it is. */
export function releaseLease(journal: Journal, id: string): LeaseChange {
  return journal.transaction(() => {
    const lease = noticeExpiry(journal, requireLease(journal, id));
    if (lease.status !== "active") return { lease, eventId: null };
    return {
      lease: revoke(journal, lease, "released"),
      eventId: recordEvent(journal, "session_released", { session_id: id, mission_id: lease.mission_id }),
    };
  });
}

/** Makes a lease that still holds end `minutes` from now. */
export function renewLease(journal: Journal, id: string, minutes: number): LeaseChange {
  requireCount("duration_minutes", minutes);
  // First outside the transaction, where a refusal does not undo the record of an expiry.
  validLease(journal, id);
  return journal.transaction(() => {
    const valid = validLease(journal, id);
    const start = journal.clock.now();
    const lease = {
      ...valid.lease,
      renewed_at: utcTime(start),
      expires_at: expiryAfter(minutes, valid, start),
    };
    const { mission_id, expires_at } = lease;
    saveLease(journal, lease);
    return {
      lease,
      eventId: recordEvent(journal, "session_renewed", { session_id: id, mission_id, expires_at }),
    };
  });
}
