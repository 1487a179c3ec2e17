// Whether a mission is active and its contract current and unaltered, and which folder that contract is about.

import { statOrNothing } from "../../base/files.ts";
import { pathRoot } from "../../base/platform.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import type { Journal } from "../../store/journal.ts";
import {
  activeMission,
  type Agreement,
  type Contract,
  contractHash,
  findMission,
  type Mission,
  type Mount,
  mountsOf,
  unverifiedAgreement,
} from "../../store/missions/contracts.ts";
import { requireSlug } from "../given_values.ts";
import { resolvePath } from "../project_path.ts";
import { invalidArgs, Refusal } from "../refusal.ts";

/** Undefined unless the contract still has its hash. */
export function intactAgreement(journal: Journal, mission: Mission): Agreement | undefined {
  const agreement = unverifiedAgreement(journal, mission);
  if (agreement && contractHash(agreement.contract) === agreement.contract.contract_hash) return agreement;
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

/** What a result says of a new version of a contract. */
export function contractFields(contract: Contract): JsonObject & { readonly contract: Contract } {
  const { mission_id, contract_version, contract_hash } = contract;
  return { mission_id, contract_version, contract_hash, contract };
}

/** A project is a name for one folder on each of several devices. Throws unless `device` has one. */
export function requireMount(journal: Journal, project: string, device: string | undefined): Mount {
  const mounts = mountsOf(journal, project);
  const known = [...mounts.keys()].join(", ");
  if (!device) {
    throw invalidArgs(`project ${project} has a folder on each device. Give device_id: ${known}.`);
  }
  requireSlug("device_id", device);
  const mount = mounts.get(device);
  if (mount) return mount;
  throw new Refusal(
    "device_mount_required",
    `project ${project} has no folder on ${device}. Bind one with hai_bind_project, or use one of: ${known}.`,
  );
}

/** The device that this machine is, for a contract with a `project_id`: by its name, or else by the folder. */
export function deviceHere(journal: Journal, { contract }: Agreement): string | undefined {
  const project = contract.constraints.project_id;
  const mounts = project ? mountsOf(journal, project) : new Map<string, Mount>();
  const [name = ""] = Deno.hostname().toLowerCase().split(".");
  const devices = [...mounts.keys()];
  return mounts.has(name) ? name : devices.find((at) => statOrNothing(mounts.get(at)!.path)) ?? devices[0];
}

/** The project's real folder, for a contract that has one. `device` counts only with a `project_id`. */
export function rootOf(
  journal: Journal,
  { contract, root }: Agreement,
  device: string | undefined,
  environment: Environment,
): string | undefined {
  const { project_id: project, project_path: path } = contract.constraints;
  if (project) return mountsOf(journal, project).get(device ?? "")?.path;
  if (root !== null) return root;
  // An imported contract has only the path as typed, and nobody knows what a relative one started from.
  return path && (pathRoot(path) || /^~(\/|$)/.test(path))
    ? resolvePath("/", absolutePath(path, environment))
    : undefined;
}

/** The project's real folder on this machine. */
export function rootHere(journal: Journal, agreed: Agreement, environment: Environment): string | undefined {
  return rootOf(journal, agreed, deviceHere(journal, agreed), environment);
}
