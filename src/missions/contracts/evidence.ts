import { createHash } from "node:crypto";
import { messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { isInside } from "../../base/platform.ts";
import { isObject, type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";
import type { Environment } from "../../config/environment.ts";
import type { Agreement } from "../../store/missions/contracts.ts";
import { isAllowedPath, relativeTo, resolveGivenPath } from "../project_path.ts";
import { invalidArgs, Refusal } from "../refusal.ts";

const DOUBTS = {
  empty: "is empty",
  predates_mission: "has not changed since the mission was opened",
  outside_allowed_paths: "is outside allowed_paths",
  shared: "also stands for another criterion",
} as const;

type Doubt = keyof typeof DOUBTS;

export type EvidenceWarning = {
  readonly criterion_id: string;
  readonly warning: Doubt;
  readonly message: string;
};

export interface EvidenceReview {
  /** By criterion. */
  readonly verified: ReadonlyMap<string, { readonly path: string; readonly sha256: string }>;
  readonly missing: readonly string[];
  readonly invalid: readonly JsonObject[];
  /** Weak evidence is accepted, since an empty lint log, or one test log for all criteria, is honest too. */
  readonly warnings: readonly EvidenceWarning[];
}

function locate(given: string, root: string | undefined, environment: Environment): string {
  if (given === "") throw invalidArgs('this evidence names no file. Give {"path": "…"}.');
  if (root === undefined) {
    throw invalidArgs("the mission has no folder. Recontract with a project_path.", { path: given });
  }
  const path = resolveGivenPath(root, given, environment);
  if (path !== undefined && isInside(root, path)) return path;
  throw new Refusal(
    "path_outside_root",
    `${path ?? given} is not inside ${root}. Give a file of the project.`,
    {
      path: path ?? given,
      root,
    },
  );
}

function doubtsAbout(path: string, given: string, { mission }: Agreement): Doubt[] {
  const file = statOrNothing(path);
  if (!file?.isFile) {
    const problem = file ? `${path} is not a regular file` : `there is no file ${path}`;
    throw invalidArgs(`${problem}. Correct the path.`, { path: given });
  }
  // A file's time comes from a coarser clock, and some file systems keep only even seconds.
  const isOld = Number(file.mtime ?? Infinity) < Date.parse(mission.created_at) - 2000;
  if (file.size > 0) return isOld ? ["predates_mission"] : [];
  if (!isOld) return ["empty"];
  throw invalidArgs(`${given} is empty and older than the mission. Give a file that the work made.`, {
    path: given,
  });
}

async function digest(path: string, given: string, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  try {
    const file = await Deno.open(path);
    await file.readable.pipeTo(new WritableStream({ write: (bytes) => void hash.update(bytes) }), { signal });
  } catch (error) {
    signal.throwIfAborted();
    throw invalidArgs(`cannot read ${given}: ${messageOf(error)}. Make it readable.`, { path: given });
  }
  return `sha256:${hash.digest("hex")}`;
}

/** A criterion with a check needs no file, but one that is given must be valid. */
export async function reviewEvidence(
  evidence: JsonObject,
  agreement: Agreement,
  { root, environment }: { readonly root?: string; readonly environment: Environment },
  signal: AbortSignal,
): Promise<EvidenceReview> {
  const verified = new Map<string, { path: string; sha256: string }>();
  const missing: string[] = [];
  const invalid: JsonObject[] = [];
  const warnings: EvidenceWarning[] = [];
  const { done_criteria, constraints } = agreement.contract;

  for (const { id, check } of done_criteria) {
    const record = valueAt(evidence, id);
    const given = stringAt(record, "path")?.trim() ?? "";
    if (check !== undefined && given === "") continue;
    if (!isObject(record)) {
      missing.push(id);
      continue;
    }
    try {
      const path = locate(given, root, environment);
      const doubts = doubtsAbout(path, given, agreement);
      if (root && !isAllowedPath(relativeTo(root, path), constraints.allowed_paths)) {
        doubts.push("outside_allowed_paths");
      }
      if (verified.values().some((other) => other.path === path)) doubts.push("shared");
      verified.set(id, { path, sha256: await digest(path, given, signal) });
      for (const warning of doubts) {
        warnings.push({ criterion_id: id, warning, message: `${given} ${DOUBTS[warning]}` });
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      invalid.push({ criterion_id: id, error: error.code, message: error.message, ...error.details });
    }
  }
  return { verified, missing, invalid, warnings };
}
