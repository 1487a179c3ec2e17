// A project is a name for one folder on each of several devices.

import { statOrNothing } from "../../base/files.ts";
import { pathRoot } from "../../base/platform.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import type { Journal } from "../../store/journal.ts";
import { type Agreement, type Mount, mountsOf } from "../../store/missions/contracts.ts";
import { requireSlug } from "../given_values.ts";
import { resolvePath } from "../project_path.ts";
import { invalidArgs, Refusal } from "../refusal.ts";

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
export function rootHere(
  journal: Journal,
  agreement: Agreement,
  environment: Environment,
): string | undefined {
  return rootOf(journal, agreement, deviceHere(journal, agreement), environment);
}
