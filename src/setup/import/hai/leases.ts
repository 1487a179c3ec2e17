import * as z from "zod";
import { utcTime } from "../../../base/text/times.ts";
import { activeMission, unverifiedAgreement } from "../../../missions/contracts/missions.ts";
import { findLease, type Lease, saveLease } from "../../../missions/leases/leases.ts";
import type { Journal } from "../../../store/journal.ts";
import { TIME, type Transfer } from "./transfer.ts";

export const LEASE = z.looseObject({
  session_id: z.string(),
  mission_id: z.string(),
  contract_version: z.int(),
  contract_hash: z.string(),
  agent_identity: z.string(),
  role: z.string(),
  contribution: z.string(),
  expected_result: z.string(),
  criterion_ids: z.array(z.string()),
  capabilities: z.array(z.string()),
  granted_at: TIME,
  expires_at: TIME,
  status: z.enum(["active", "expired", "revoked"]),
  device_id: z.string().optional(),
  harness_id: z.string().optional(),
});

/** A lease that hail already has can only end by an import. One that hail renewed has not expired. */
export function endLease(transfer: Transfer, lease: Lease): void {
  const own = findLease(transfer.journal, lease.session_id);
  if (own?.status !== "active" || lease.status === "active") return;
  if (lease.status === "expired" && own.expires_at !== lease.expires_at) return;
  saveLease(transfer.journal, lease);
  transfer.count("lease");
}

/** Why hail would have revoked the lease, had it known of it. */
function reasonToRevoke(journal: Journal, lease: Lease): string | undefined {
  const mission = activeMission(journal);
  if (mission?.mission_id !== lease.mission_id) return "mission_closed";
  if (unverifiedAgreement(journal, mission)?.contract.contract_hash !== lease.contract_hash) {
    return "recontract";
  }
  const granted = Date.parse(lease.granted_at) / 1000;
  return journal.get("SELECT 1 FROM desk_records WHERE kind = 'stop' AND ts > ?", granted)
    ? "day_stopped"
    : undefined;
}

/** `isMissionNew` says that nothing can have happened to the mission in hail. */
export function addLease(transfer: Transfer, lease: Lease, isMissionNew: boolean): void {
  const { journal } = transfer;
  if (findLease(journal, lease.session_id)) return;
  const revoke_reason = !isMissionNew && lease.status === "active" && reasonToRevoke(journal, lease);
  saveLease(
    journal,
    revoke_reason
      ? { ...lease, status: "revoked", revoked_at: utcTime(journal.clock.now()), revoke_reason }
      : lease,
  );
  transfer.count("lease");
}
