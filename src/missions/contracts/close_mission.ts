// Closing a mission, and the review of the files that are given as its evidence.

import { createHash } from "node:crypto";
import { messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { isInside } from "../../base/platform.ts";
import { excerpt } from "../../base/text/characters.ts";
import { isObject, type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Environment } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import { type Agreement, hasChecks, type Mission, saveMission } from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { revokeLeases } from "../../store/missions/leases.ts";
import { type Consent, throughGate } from "../gate/gate.ts";
import { requireCount, requireId, requireNonBlank } from "../given_values.ts";
import { isAllowedPath, relativeTo, resolveGivenPath } from "../project_path.ts";
import { invalidArgs, Refusal } from "../refusal.ts";
import { agreementOf, intactAgreement, requireCurrent, requireMount, rootOf } from "./agreement.ts";
import { asOnlyChecker, type CheckResult, runChecks } from "./checks.ts";
import { quoted } from "./owner_text.ts";

const DOUBTS = {
  empty: "is empty",
  predates_mission: "has not changed since the mission was opened",
  outside_allowed_paths: "is outside allowed_paths",
  shared: "also stands for another criterion",
} as const;

type Doubt = keyof typeof DOUBTS;

type EvidenceWarning = { readonly criterion_id: string; readonly warning: Doubt; readonly message: string };

interface EvidenceReview {
  /** By criterion. */
  readonly verified: Map<string, { readonly path: string; readonly sha256: string }>;
  readonly missing: string[];
  readonly invalid: JsonObject[];
  /** Weak evidence is accepted, since an empty lint log, or one test log for all criteria, is honest too. */
  readonly warnings: EvidenceWarning[];
}

function locate(given: string, root: string | undefined, environment: Environment): string {
  if (given === "") throw invalidArgs('this evidence names no file. Give {"path": "…"}.');
  if (root === undefined) {
    throw invalidArgs("the mission has no folder. Recontract with a project_path.", { path: given });
  }
  const path = resolveGivenPath(root, given, environment);
  if (path !== undefined && isInside(root, path)) return path;
  const message = `${path ?? given} is not inside ${root}. Give a file of the project.`;
  throw new Refusal("path_outside_root", message, { path: path ?? given, root });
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
  const message = `${given} is empty and older than the mission. Give a file that the work made.`;
  throw invalidArgs(message, { path: given });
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
async function reviewEvidence(
  evidence: JsonObject,
  agreement: Agreement,
  { root, environment }: { readonly root?: string; readonly environment: Environment },
  signal: AbortSignal,
): Promise<EvidenceReview> {
  const review: EvidenceReview = { verified: new Map(), missing: [], invalid: [], warnings: [] };
  const { verified, missing, invalid, warnings } = review;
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
  return review;
}

export interface CloseRequest {
  readonly mission_id: string;
  readonly contract_version: number;
  /** `completed` or `abandoned`. */
  readonly closure: string;
  readonly outcome_summary: string;
  /** `{ path }` by criterion. */
  readonly evidence?: JsonObject;
  readonly device_id?: string;
  /** The name that a caller gives itself. */
  readonly from?: string;
}

/** A tool's result, with the fields that a command reads. */
type Closed = JsonObject & { readonly mission_id: string; readonly revoked_sessions: readonly string[] };

type Proof = {
  readonly verified_criteria: Readonly<Record<string, JsonObject>>;
  readonly evidence_warnings?: readonly EvidenceWarning[];
};

type Incomplete = Proof & {
  readonly status: "incomplete";
  readonly message: string;
  readonly missing_criteria: readonly string[];
  readonly invalid_evidence: readonly JsonObject[];
  readonly failed_checks?: readonly CheckResult[];
};
type Completed = Closed & Proof & { readonly status: "completed" };
type Abandoned = Closed & { readonly status: "abandoned" };
export type Closure = Incomplete | Completed | Abandoned;

function close(
  journal: Journal,
  { mission_id, current_version }: Mission,
  ending: Pick<Mission, "status" | "outcome_summary" | "abandon_reason">,
  facts: JsonObject,
): Closed {
  return journal.transaction(() => {
    const mission = requireCurrent(journal, mission_id, current_version);
    const closed = { mission_id, revoked_sessions: revokeLeases(journal, mission_id, ending.status) };
    saveMission(journal, { ...mission, ...ending, closed_at: utcTime(journal.clock.now()) });
    const eventId = recordEvent(journal, `mission_${ending.status}`, { ...closed, ...facts });
    return { ...closed, audit_event_id: eventId, next_mission: null };
  });
}

async function complete(request: CloseRequest, services: Services, signal: AbortSignal): Promise<Closure> {
  const { evidence, device_id, from, outcome_summary } = request;
  const { environment } = services;
  const journal = services.journal();
  const mission = requireCurrent(journal, request.mission_id, request.contract_version);
  const agreement = agreementOf(journal, mission);
  const { constraints: { project_id: project }, done_criteria: criteria } = agreement.contract;
  if (project) requireMount(journal, project, device_id);
  if (evidence === undefined && criteria.some(({ check }) => check === undefined)) {
    throw invalidArgs('completing needs evidence. Give {"CRITERION": {"path": "FILE"}} for each.');
  }
  const root = rootOf(journal, agreement, device_id, environment);
  // The checks go first, since they may write the files that are then hashed.
  const checks = await runChecks(agreement, { root, from }, services, signal);
  const files = await reviewEvidence(evidence ?? {}, agreement, { root, environment }, signal);

  const failed = checks.filter(({ exit_code }) => exit_code !== 0);
  const faulty = [...failed, ...files.invalid].map((item) => item.criterion_id);
  const unmet = [...new Set([...files.missing, ...faulty])];
  const verified = criteria.filter(({ id }) => !unmet.includes(id))
    .map(({ id, check }) => [id, { ...files.verified.get(id), ...(check && { check, exit_code: 0 }) }]);
  const proof = {
    verified_criteria: Object.fromEntries(verified),
    ...(files.warnings.length > 0 && { evidence_warnings: files.warnings }),
  };
  if (unmet.length === 0) {
    const ending = { status: "completed", outcome_summary } as const;
    return { ...ending, ...proof, ...close(journal, mission, ending, { outcome_summary, ...proof }) };
  }
  if (failed.length > 0) {
    const failed_checks = failed.map(({ output: _, ...facts }) => facts);
    recordEvent(journal, "mission_checks_failed", { mission_id: mission.mission_id, failed_checks });
  }
  return {
    status: "incomplete",
    message: `the mission is still active, since these are not proven: ${
      unmet.join(", ")
    }. Mend them, and try again.`,
    missing_criteria: files.missing,
    invalid_evidence: files.invalid,
    ...(failed.length > 0 && { failed_checks: failed }),
    ...proof,
  };
}

async function abandon(
  mission: Mission,
  { device_id, outcome_summary: reason }: CloseRequest,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
): Promise<Closure> {
  const journal = services.journal();
  const { mission_id, current_version } = mission;
  const contract = intactAgreement(journal, mission)?.contract;
  if (contract?.constraints.project_id) requireMount(journal, contract.constraints.project_id, device_id);
  const change = {
    action: "abandon_mission",
    binding: { mission_id, contract_version: current_version, closure: "abandoned", outcome_summary: reason },
    summary: `Abandon mission ${mission_id}`,
    text:
      `Objective: ${contract ? quoted(contract.objective) : "unknown, since the contract was altered"}\n` +
      `Reason: ${quoted(reason)}`,
  } as const;
  return await throughGate(change, { ...consent, reason }, services, signal, (owner_gate) => {
    const facts = { reason, owner_gate };
    const closed = close(journal, mission, { status: "abandoned", abandon_reason: reason }, facts);
    return { status: "abandoned", ...facts, ...closed };
  });
}

/** Completing needs proof, and abandoning needs the owner. Either works after the time limit. */
export async function closeMission(
  request: CloseRequest,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
): Promise<Closure> {
  requireId("mission_id", "M", request.mission_id);
  requireCount("contract_version", request.contract_version);
  const mission = requireCurrent(services.journal(), request.mission_id, request.contract_version);
  const closure = request.closure.trim().toLowerCase();
  if (closure !== "completed" && closure !== "abandoned") {
    throw invalidArgs(`there is no closure "${excerpt(closure, 40)}". Use completed or abandoned.`);
  }
  const tidied = { ...request, outcome_summary: requireNonBlank("outcome_summary", request.outcome_summary) };
  if (closure === "abandoned") return await abandon(mission, tidied, consent, services, signal);
  const completion = (): Promise<Closure> => complete(tidied, services, signal);
  const isChecked = hasChecks(agreementOf(services.journal(), mission).contract);
  return await (isChecked ? asOnlyChecker(services, completion) : completion());
}
