import { excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import { hasChecks, type Mission, saveMission } from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { revokeLeases } from "../../store/missions/leases.ts";
import { type Consent, throughGate } from "../gate/gate.ts";
import { requireCount, requireId, requireNonBlank } from "../given_values.ts";
import { invalidArgs } from "../refusal.ts";
import { asOnlyChecker, type CheckResult, runChecks } from "./checks.ts";
import { type EvidenceWarning, reviewEvidence } from "./evidence.ts";
import { agreementOf, intactAgreement, requireCurrent, requireMount, rootOf } from "./agreement.ts";
import { quoted } from "./owner_text.ts";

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

type Closed = {
  readonly mission_id: string;
  readonly revoked_sessions: readonly string[];
  readonly audit_event_id: string;
  readonly next_mission: null;
};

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
type Completed = Closed & Proof & { readonly status: "completed"; readonly outcome_summary: string };
type Abandoned = Closed & {
  readonly status: "abandoned";
  readonly reason: string;
  readonly owner_gate: JsonObject;
};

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

async function complete(
  mission: Mission,
  { evidence, device_id, from, outcome_summary }: CloseRequest,
  services: Services,
  signal: AbortSignal,
): Promise<Completed | Incomplete> {
  const { environment } = services;
  const journal = services.journal();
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
  const unmet = new Set([
    ...files.missing,
    ...[...failed, ...files.invalid].map((item) => item.criterion_id),
  ]);
  const verified = criteria.filter(({ id }) => !unmet.has(id))
    .map(({ id, check }) =>
      [id, { ...files.verified.get(id), ...(check && { check, exit_code: 0 }) }] as const
    );
  const proof = {
    verified_criteria: Object.fromEntries(verified),
    ...(files.warnings.length > 0 && { evidence_warnings: files.warnings }),
  };
  if (unmet.size === 0) {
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
      [...unmet].join(", ")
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
): Promise<Abandoned> {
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
    const closed = close(journal, mission, { status: "abandoned", abandon_reason: reason }, {
      reason,
      owner_gate,
    });
    return { status: "abandoned", reason, owner_gate, ...closed };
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
  const completion = (): Promise<Closure> =>
    complete(
      requireCurrent(services.journal(), mission.mission_id, mission.current_version),
      tidied,
      services,
      signal,
    );
  const isChecked = hasChecks(agreementOf(services.journal(), mission).contract);
  return await (isChecked ? asOnlyChecker(services, completion) : completion());
}
