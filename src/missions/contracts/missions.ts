// Whether a mission is active, and its contract current and unaltered.

import type { Journal } from "../../store/journal.ts";
import {
  activeMission,
  type Agreement,
  contractHash,
  findMission,
  type Mission,
  unverifiedAgreement,
} from "../../store/missions/contracts.ts";
import { Refusal } from "../refusal.ts";

/** Undefined unless the contract still has its hash. */
export function intactAgreement(journal: Journal, mission: Mission): Agreement | undefined {
  const agreement = unverifiedAgreement(journal, mission);
  return agreement && contractHash(agreement.contract) === agreement.contract.contract_hash
    ? agreement
    : undefined;
}

/** Throws `contract_altered` unless the contract still has its hash. */
export function agreementOf(journal: Journal, mission: Mission): Agreement {
  const agreement = intactAgreement(journal, mission);
  if (agreement) return agreement;
  throw new Refusal(
    "contract_altered",
    `the contract of ${mission.mission_id} was changed or removed outside hail. ` +
      "Run `hail mission verify`, then abandon the mission and open a new one.",
  );
}

/** Throws as `agreementOf` does. */
export function activeAgreement(journal: Journal): Agreement | undefined {
  const mission = activeMission(journal);
  return mission && agreementOf(journal, mission);
}

export function requireActive(journal: Journal, id: string): Mission {
  const mission = findMission(journal, id);
  if (mission?.status === "active") return mission;
  const state = mission ? `is ${mission.status}` : "does not exist";
  throw new Refusal("mission_not_active", `mission ${id} ${state}. Use the active mission, or open one.`);
}

export function versionMismatch({ current_version }: Mission, version: number): Refusal {
  return new Refusal(
    "contract_version_mismatch",
    `the contract is at version ${current_version}, not ${version}. Read it again, and use that version.`,
    { current_version },
  );
}

/** The mission, if it is active and `version` is its current one. */
export function requireCurrent(journal: Journal, id: string, version: number): Mission {
  const mission = requireActive(journal, id);
  if (mission.current_version !== version) throw versionMismatch(mission, version);
  return mission;
}

/** In Unix seconds, or Infinity. */
export function timeLimitOf({ mission, contract }: Agreement): number {
  return Date.parse(mission.created_at) / 1000 + (contract.constraints.time_limit_hours ?? Infinity) * 3600;
}
