import { excerpt } from "../../base/text/characters.ts";
import { isObject, type JsonObject } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Services } from "../../core/services.ts";
import {
  type Agreement,
  type ContractTerms,
  hasChecks,
  mountsOf,
  saveContract,
  saveMission,
  sealContract,
} from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { canonicalJson } from "../../store/missions/hai_format.ts";
import { revokeLeases } from "../../store/missions/leases.ts";
import { type Consent, throughGate } from "../gate/gate.ts";
import { requireCount, requireId, requireNonBlank } from "../given_values.ts";
import { gateRequired, invalidArgs } from "../refusal.ts";
import { agreementOf, contractFields, requireCurrent, rootOf } from "./agreement.ts";
import { changeLines, checkLines, quoted } from "./owner_text.ts";
import { asText, NO_ROOT_FOR_CHECKS, reviewRoot, reviewTerms } from "./review_terms.ts";

const FIELDS = ["artifact", "constraints", "done_criteria", "non_goals", "objective"] as const;
const MODES = ["normal", "blocker", "break_glass"];

export interface RecontractRequest {
  readonly mission_id: string;
  readonly contract_version: number;
  readonly reason: string;
  readonly changes: JsonObject;
  readonly mode: string;
  readonly break_glass_marker: boolean;
}

function givenConstraints(given: unknown, { constraints: old }: ContractTerms): JsonObject {
  if (given === null) return {};
  if (!isObject(given)) throw invalidArgs("constraints is not an object. Give one.");
  const project = asText(given.project_id);
  if (project && project !== old.project_id) {
    throw invalidArgs("a mission keeps its project_id. Close it, and open one for that project.");
  }
  // Null lifts a time limit. For the others it would bring back a default, which may be wider.
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => value !== null || name === "time_limit_hours"),
  );
}

type Proposal = { terms: ContractTerms; root: string | null };

function propose(changes: JsonObject, old: Agreement, { journal, environment, warn }: Services): Proposal {
  const stray = Object.keys(changes).find((name) => !FIELDS.some((field) => field === name));
  if (stray !== undefined) {
    throw invalidArgs(`"${excerpt(stray, 60)}" cannot be changed. Change ${FIELDS.join(", ")}.`);
  }
  const given = givenConstraints(changes.constraints ?? null, old.contract);
  const { owner, project_id, project_path: oldPath } = old.contract.constraints;
  const oldRoot = project_id ? null : rootOf(journal(), old, undefined, environment) ?? null;
  const path = asText(given.project_path);
  const addsRoot = path !== "" && !project_id && !oldRoot;
  if (path && !addsRoot && path !== oldPath) warn("project_path was ignored: a mission keeps its folder.");

  const pinned = { owner, project_id, project_path: addsRoot ? path : oldPath };
  const constraints = { ...old.contract.constraints, ...given, ...pinned };
  const { terms, issues } = reviewTerms({ ...old.contract, ...changes, constraints });
  const root = addsRoot ? reviewRoot(path, environment, issues) : oldRoot;
  if (hasChecks(terms) && !project_id && !oldRoot && !addsRoot) issues.push(NO_ROOT_FOR_CHECKS);
  if (issues.length === 0) return { terms, root };
  throw invalidArgs(`the contract was not changed: ${issues.join(" ")}`, { issues });
}

/** Writes the next version and revokes every lease. A constraint that `changes` leaves out keeps its value. */
export async function recontract(
  request: RecontractRequest,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { mission_id, contract_version } = request;
  const journal = services.journal();
  requireId("mission_id", "M", mission_id);
  requireCount("contract_version", contract_version);
  const old = agreementOf(journal, requireCurrent(journal, mission_id, contract_version));
  const reason = requireNonBlank("reason", request.reason);
  const mode = request.mode.trim().toLowerCase() || "normal";
  if (!MODES.includes(mode)) {
    throw invalidArgs(`there is no mode "${excerpt(request.mode, 40)}". Use ${MODES.join(", ")}.`);
  }
  const { terms, root } = propose(request.changes, old, services);
  const diff = FIELDS.filter((field) => canonicalJson(old.contract[field]) !== canonicalJson(terms[field]))
    .map((field) => ({ field, old: old.contract[field], new: terms[field] }));
  if (diff.length === 0) {
    throw invalidArgs("the contract already says all of this. Give a field with a new value.");
  }
  const isBreakGlass = mode === "break_glass";
  if (isBreakGlass && !request.break_glass_marker) {
    throw gateRequired("break_glass must be marked. Pass break_glass_marker: true.", {
      audit_classification: "break_glass_denied",
    });
  }

  const { project_id: project } = terms.constraints;
  const mounted = project ? [...mountsOf(journal, project).values()].map(({ path }) => path) : [];
  const roots = root ? [root] : [...new Set(mounted)];
  const change = {
    action: "recontract",
    binding: { mission_id, contract_version, mode, diff, reason, roots },
    summary: `Change the contract of ${quoted(maskedExcerpt(old.contract.objective, 120))}`,
    text: [
      ...checkLines(terms, roots),
      `Mission ${mission_id}, version ${contract_version} to ${contract_version + 1}, mode ${mode}`,
      `Reason: ${quoted(reason)}`,
      ...changeLines(old.contract, terms),
      `Folders: ${quoted(roots)}`,
    ].join("\n"),
    needsQuestion: hasChecks(old.contract) || hasChecks(terms),
    details: { diff, mode },
  } as const;

  return await throughGate(change, { ...consent, reason }, services, signal, (owner_gate) => {
    const mission = requireCurrent(journal, mission_id, contract_version);
    const contract = sealContract({
      ...old.contract,
      ...terms,
      contract_version: contract_version + 1,
      recontracted_at: utcTime(journal.clock.now()),
      recontract_reason: reason,
      recontract_mode: mode,
    });
    const revoked_sessions = revokeLeases(journal, mission_id, "recontract");
    saveContract(journal, contract, { root, checkRoots: hasChecks(terms) ? roots : [] });
    saveMission(journal, { ...mission, current_version: contract.contract_version });
    const facts = { diff, revoked_sessions, owner_gate };
    const audit_event_id = recordEvent(journal, "mission_recontracted", {
      mission_id,
      old_version: contract_version,
      new_version: contract.contract_version,
      contract_hash: contract.contract_hash,
      mode,
      reason,
      ...facts,
      ...(isBreakGlass && { audit_classification: mode }),
    });
    const outcome = { status: "approved", audit_event_id, audit_classification: isBreakGlass ? mode : null };
    return { ...contractFields(contract), ...facts, ...outcome };
  });
}
