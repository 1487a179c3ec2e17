import type { JsonObject } from "../../base/text/json.ts";
import { fingerprint } from "../canonical_json.ts";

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
export type CallSettings = {
  readonly objective: string;
  readonly artifact: string;
  readonly done_criteria: readonly Criterion[];
  readonly non_goals: readonly string[];
  readonly constraints: Constraints;
};

export type Contract = CallSettings & {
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

export function hasChecks({ done_criteria }: CallSettings): boolean {
  return done_criteria.some(({ check }) => check !== undefined);
}
