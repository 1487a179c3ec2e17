// The rules by which a lease holds, and is released or renewed on request.

import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import type { Agreement } from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import {
  endLease,
  findLease,
  type Lease,
  type LeaseChange,
  noticeExpiry,
  saveLease,
} from "../../store/missions/leases.ts";
import { agreementOf, requireActive, timeLimitOf } from "../contracts/missions.ts";
import { requireCount, requireId } from "../given_values.ts";
import { invalidArgs, Refusal, refusingWith } from "../refusal.ts";

export const LONGEST_LEASE_MINUTES = 1440;

export interface ValidLease extends Agreement {
  readonly lease: Lease;
}

export function requireTimeLeft(agreement: Agreement, now: number): void {
  const limit = timeLimitOf(agreement);
  if (now < limit) return;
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
  throw invalidArgs(`there is no lease ${id}. Take one with hai_authorize_session.`);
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
    return undefined;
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
