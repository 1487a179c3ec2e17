// Missions, the versions of their contracts, and the folders of their projects. Each is stored whole, as JSON.

import type { JsonObject } from "../../base/text/json.ts";
import type { Journal } from "../journal.ts";
import { canonicalJson, fingerprint } from "./hai_format.ts";

export type Criterion = {
  readonly id: string;
  readonly description: string;
  readonly verifiable: boolean;
  /** A command line for sh. */
  readonly check?: string;
};

export type Constraints = {
  readonly owner: string;
  /** As it was typed. `rootOf` gives the folder. */
  readonly project_path: string | null;
  readonly project_id: string | null;
  /** Empty means the whole project. */
  readonly allowed_paths: readonly string[];
  readonly capabilities: readonly string[];
  readonly max_parallel_sessions: number;
  readonly time_limit_hours: number | null;
};

/** The part of a contract that people write. */
export type ContractTerms = {
  readonly objective: string;
  readonly artifact: string;
  readonly done_criteria: readonly Criterion[];
  readonly non_goals: readonly string[];
  readonly constraints: Constraints;
};

export type Contract = ContractTerms & {
  readonly mission_id: string;
  readonly contract_version: number;
  readonly contract_hash: string;
  /** Always `active`: a contract is never rewritten. The mission has the present status. */
  readonly status: string;
  readonly created_at: string;
  readonly recontracted_at?: string;
  readonly recontract_reason?: string;
  readonly recontract_mode?: string;
  /** Present where the mission was opened against a pause. */
  readonly git_hygiene?: JsonObject;
};

export function contractHash(contract: JsonObject): string {
  return fingerprint({ ...contract, contract_hash: undefined });
}

export function sealContract(contract: Omit<Contract, "contract_hash">): Contract {
  return { ...contract, contract_hash: contractHash(contract) };
}

export function hasChecks({ done_criteria }: ContractTerms): boolean {
  return done_criteria.some(({ check }) => check !== undefined);
}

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
export interface ContractFolders {
  /** The real path that `project_path` had when it was given. */
  readonly root: string | null;
  /** The folders in which the owner allowed this version's checks to run. */
  readonly checkRoots: readonly string[];
}

/** A mission with its current contract. */
export interface Agreement extends ContractFolders {
  readonly mission: Mission;
  readonly contract: Contract;
}

export function saveMission(journal: Journal, mission: Mission): void {
  const sql =
    "INSERT INTO missions VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET status = ?2, body = ?3";
  journal.run(sql, mission.mission_id, mission.status, canonicalJson(mission));
}

/** Without `checkRoots`, as for an import, none of the contract's checks will run. */
export function saveContract(
  journal: Journal,
  contract: Contract,
  folders: Partial<ContractFolders> = {},
): void {
  const sql = "INSERT OR REPLACE INTO mission_contracts VALUES (:mission_id, :contract_version, ?, ?, ?)";
  journal.run(sql, contract, canonicalJson(contract), folders.root, JSON.stringify(folders.checkRoots ?? []));
}

/** Unparsed, since one may be damaged. */
export function allMissionBodies(journal: Journal): string[] {
  return journal.column("SELECT body FROM missions");
}

export function findMission(journal: Journal, id: string): Mission | undefined {
  return journal.value("SELECT body AS missionJson FROM missions WHERE id = ?", id);
}

export function activeMission(journal: Journal): Mission | undefined {
  return journal.value("SELECT body AS missionJson FROM missions WHERE status = 'active'");
}

/** The contract as it is stored, even if it was altered. */
export function unverifiedAgreement(journal: Journal, mission: Mission): Agreement | undefined {
  const sql = `SELECT body AS contractJson, root, check_roots AS checkRootsJson FROM mission_contracts
    WHERE mission = :mission_id AND version = :current_version AND json_valid(body)`;
  const row = journal.get<Omit<Agreement, "mission">>(sql, mission);
  return row && { mission, ...row, root: row.root ?? null };
}

export interface ContractRow {
  readonly mission: string;
  readonly version: number;
  readonly body: string;
}

export function allContractRows(journal: Journal): ContractRow[] {
  return journal.all("SELECT mission, version, body FROM mission_contracts");
}

/** The JSON that is stored for the same version of the same mission as `contract`. */
export function storedContract(journal: Journal, contract: Contract): string | undefined {
  const sql = "SELECT body FROM mission_contracts WHERE mission = ? AND version = ?";
  return journal.value(sql, contract.mission_id, contract.contract_version);
}

/** A project's folder on one device. */
export type Mount = { readonly path: string; readonly bound_at: string };

export function saveMount(journal: Journal, project: string, device: string, mount: Mount): void {
  const sql = "INSERT OR REPLACE INTO mission_mounts VALUES (?, ?, ?, ?)";
  journal.run(sql, project, device, mount.path, mount.bound_at);
}

/** By device. */
export function mountsOf(journal: Journal, project: string): Map<string, Mount> {
  const sql = "SELECT device, path, bound_at FROM mission_mounts WHERE project = ? ORDER BY device";
  const rows = journal.all<Mount & { device: string }>(sql, project);
  return new Map(rows.map(({ device, ...mount }) => [device, mount]));
}

export function listProjects(journal: Journal): { project_id: string; device_ids: string[] }[] {
  return journal.column("SELECT DISTINCT project FROM mission_mounts ORDER BY project")
    .map((project) => ({ project_id: project, device_ids: [...mountsOf(journal, project).keys()] }));
}
