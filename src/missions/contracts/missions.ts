// Missions and their contracts in the journal.

import type { Journal } from "../../store/journal.ts";
import { canonicalJson } from "../canonical_json.ts";
import { Refusal } from "../refusal.ts";
import { type Contract, contractHash } from "./contract.ts";

export type Mission = {
  readonly mission_id: string;
  readonly status: "active" | "completed" | "abandoned";
  readonly current_version: number;
  readonly created_at: string;
  readonly owner: string;
  readonly closed_at?: string;
  readonly outcome_summary?: string;
  readonly abandon_reason?: string;
};

/** What hail keeps beside a contract, outside its hash. */
export interface Grounds {
  /** The real path that `project_path` had when it was given. */
  readonly root: string | null;
  /** The folders in which the owner allowed this version's checks to run. */
  readonly checkRoots: readonly string[];
}

/** A mission with its current contract. */
export interface Agreement extends Grounds {
  readonly mission: Mission;
  readonly contract: Contract;
}

export function saveMission(journal: Journal, mission: Mission): void {
  journal.run(
    "INSERT INTO missions VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body",
    mission.mission_id,
    mission.status,
    canonicalJson(mission),
  );
}

/** Without `checkRoots`, as for an import, none of the contract's checks will run. */
export function saveContract(
  journal: Journal,
  contract: Contract,
  { root = null, checkRoots = [] }: Partial<Grounds> = {},
): void {
  journal.run(
    "INSERT OR REPLACE INTO mission_contracts VALUES (?, ?, ?, ?, ?)",
    contract.mission_id,
    contract.contract_version,
    canonicalJson(contract),
    root,
    JSON.stringify(checkRoots),
  );
}

function missionWhere(journal: Journal, condition: string, ...parameters: string[]): Mission | undefined {
  const row = journal.get<{ body: string }>(`SELECT body FROM missions WHERE ${condition}`, ...parameters);
  return row && JSON.parse(row.body);
}

export function findMission(journal: Journal, id: string): Mission | undefined {
  return missionWhere(journal, "id = ?", id);
}

export function activeMission(journal: Journal): Mission | undefined {
  return missionWhere(journal, "status = 'active'");
}

/** The contract as it is stored, even if it was altered. */
export function unverifiedAgreement(journal: Journal, mission: Mission): Agreement | undefined {
  const row = journal.get<{ body: string; root: string | null; check_roots: string }>(
    "SELECT body, root, check_roots FROM mission_contracts WHERE mission = ? AND version = ? AND json_valid(body)",
    mission.mission_id,
    mission.current_version,
  );
  return row &&
    { mission, contract: JSON.parse(row.body), root: row.root, checkRoots: JSON.parse(row.check_roots) };
}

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
