// A lease is one agent's right to work under one version of a contract, for a time.

import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import { followClock } from "../clock.ts";
import type { Journal } from "../journal.ts";
import { recordEvent } from "./events.ts";
import { canonicalJson } from "./hai_format.ts";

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

export function saveLease(journal: Journal, lease: Lease): void {
  const sql = `INSERT INTO mission_leases VALUES (?1, ?2, ?3, ?4)
    ON CONFLICT (id) DO UPDATE SET status = ?3, body = ?4`;
  journal.run(sql, lease.session_id, lease.mission_id, lease.status, canonicalJson(lease));
}

function selectLeases(journal: Journal, condition: string, parameter: string): Lease[] {
  followClock(journal);
  const sql = `SELECT body AS leaseJson FROM mission_leases WHERE ${condition} ORDER BY rowid`;
  return journal.column(sql, parameter);
}

export function findLease(journal: Journal, id: string): Lease | undefined {
  return selectLeases(journal, "id = ?", id)[0];
}

export function secondsLeft({ expires_at }: Lease, now: number): number {
  return Date.parse(expires_at) / 1000 - now;
}

function hasLapsed({ clock }: Journal, lease: Lease): boolean {
  return lease.status === "active" && !(secondsLeft(lease, clock.now()) > 0);
}

/** Oldest first. Records no expiry, but shows a lease whose time has passed as expired. */
export function listLeases(journal: Journal, missionId: string): Lease[] {
  return selectLeases(journal, "mission = ?", missionId)
    .map((lease) => hasLapsed(journal, lease) ? { ...lease, status: "expired" } : lease);
}

/** Expiry is recorded by whoever first notices it. */
export function noticeExpiry(journal: Journal, seen: Lease): Lease {
  if (!hasLapsed(journal, seen)) return seen;
  return journal.transaction(() => {
    const lease = findLease(journal, seen.session_id) ?? seen;
    if (!hasLapsed(journal, lease)) return lease;
    const expired = { ...lease, status: "expired" } as const;
    const { session_id, mission_id, contract_version, contract_hash, expires_at } = lease;
    saveLease(journal, expired);
    const event = { session_id, mission_id, contract_version, contract_hash, expires_at };
    recordEvent(journal, "lease_expired", event);
    return expired;
  });
}

export function liveLeases(journal: Journal, missionId: string): Lease[] {
  return selectLeases(journal, "mission = ? AND status = 'active'", missionId)
    .map((lease) => noticeExpiry(journal, lease)).filter(({ status }) => status === "active");
}

function revoke(journal: Journal, lease: Lease, reason: string): Lease {
  const revoked_at = utcTime(journal.clock.now());
  const revoked = { ...lease, status: "revoked", revoked_at, revoke_reason: reason } as const;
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

/** Releases a lease that exists, unless it has already ended. */
export function endLease(journal: Journal, id: string): LeaseChange {
  return journal.transaction(() => {
    const lease = noticeExpiry(journal, findLease(journal, id)!);
    if (lease.status !== "active") return { lease, eventId: null };
    const { session_id, mission_id } = lease;
    return {
      lease: revoke(journal, lease, "released"),
      eventId: recordEvent(journal, "session_released", { session_id, mission_id }),
    };
  });
}

/** The lease of the recorded call `ask`, if that went to `agent`. */
export function leaseOfCall(journal: Journal, ask: number, agent: string): string | undefined {
  const sql = "SELECT lease FROM calls JOIN messages ON id = ask WHERE ask = ? AND recipient = ?";
  return journal.value(sql, ask, agent);
}

/** Releases each lease that hail took for a call, once no call that shares it is open, however they ended. */
export function reapLeases(journal: Journal): void {
  const unused = `SELECT id FROM mission_leases WHERE status = 'active' AND body ->> 'thread' IS NOT NULL
    AND id NOT IN (SELECT lease FROM calls WHERE state != 'ended' AND lease IS NOT NULL)`;
  for (const id of journal.column(unused)) endLease(journal, id);
}
