import { clip } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Environment } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import {
  activeMission,
  type ContractTerms,
  hasChecks,
  mountsOf,
  saveContract,
  saveMission,
  saveMount,
  sealContract,
} from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { type Consent, throughGate } from "../gate/gate.ts";
import { type HygieneReport, requireHygiene } from "../git_hygiene.ts";
import { slugProblem } from "../given_values.ts";
import { Refusal } from "../refusal.ts";
import { contractFields } from "./agreement.ts";
import { checkLines, quoted, termsLines } from "./owner_text.ts";
import { asText, NO_ROOT_FOR_CHECKS, type Review, reviewRoot, reviewTerms } from "./review_terms.ts";

export interface MissionRequest {
  readonly objective: string;
  readonly artifact: string;
  readonly done_criteria: readonly JsonObject[];
  readonly owner: string;
  readonly non_goals?: readonly string[];
  /** As in a contract, and `device_id` to go with a `project_id`. */
  readonly constraints?: JsonObject;
  /** `exempt` is for a face that has no way to report. */
  readonly git_hygiene?: HygieneReport | "exempt";
}

type OpenedMission = ReturnType<typeof contractFields>;

type ProjectMount = { readonly project: string; readonly device: string; readonly path: string };
/** `mount` is present with a `project_id`. */
type MissionFolder = { readonly root: string | null; readonly mount?: ProjectMount };

function requireNoMission(journal: Journal): void {
  const id = activeMission(journal)?.mission_id;
  if (id === undefined) return;
  const message = `mission ${id} is still active. Complete or abandon it first.`;
  throw new Refusal("active_mission_exists", message, { active_mission_id: id });
}

function reviewFolder(given: JsonObject, { terms, issues }: Review, environment: Environment): MissionFolder {
  const { project_id: project } = terms.constraints;
  const path = asText(given.project_path);
  const root = path ? reviewRoot(path, environment, issues) : null;
  if (!project) {
    if (!path && hasChecks(terms)) issues.push(NO_ROOT_FOR_CHECKS);
    return { root };
  }
  const device = asText(given.device_id);
  const unnamed = "project_id needs a device_id. Name this device.";
  const problem = device ? slugProblem("device_id", device) : unnamed;
  if (problem) issues.push(problem);
  if (!path) issues.push("project_id needs a project_path. Give the project's folder on this device.");
  return { root: null, ...(root && { mount: { project, device, path: root } }) };
}

function review(request: MissionRequest, services: Services): MissionFolder & { terms: ContractTerms } {
  const constraints = { ...request.constraints, owner: request.owner };
  const { terms, issues } = reviewTerms({ ...request, constraints });
  const folder = reviewFolder(constraints, { terms, issues }, services.environment);
  if (issues.length === 0) return { terms, ...folder };
  const eventId = recordEvent(services.journal(), "mission_open_review_required", {
    objective: clip(request.objective, 1000),
    artifact: clip(request.artifact, 1000),
    issues,
  });
  throw new Refusal("review_required", `the mission was not opened: ${issues.join(" ")}`, {
    status: "review_required",
    validation: "review_required",
    issues,
    audit_event_id: eventId,
  });
}

/** Every folder that the mission could be completed in. */
function rootsOf(journal: Journal, { root, mount }: MissionFolder): string[] {
  if (!mount) return root ? [root] : [];
  const others = [...mountsOf(journal, mount.project)].filter(([device]) => device !== mount.device);
  return [...new Set([mount.path, ...others.map(([, { path }]) => path)])];
}

function mountProject({ project, device, path }: ProjectMount, services: Services): void {
  const journal = services.journal();
  const previous = mountsOf(journal, project).get(device)?.path;
  saveMount(journal, project, device, { path, bound_at: utcTime(journal.clock.now()) });
  if (previous === undefined || previous === path) return;
  const move = { project_id: project, device_id: device, path, previous_path: previous };
  recordEvent(journal, "project_mount_bound", { ...move, reason: "opening a mission" });
  services.warn(`project ${project} on ${device} moved from ${previous} to ${path}.`);
}

/** Needs the owner where the contract has a check, or the config gates opening. */
export async function openMission(
  request: MissionRequest,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
): Promise<OpenedMission> {
  const journal = services.journal();
  requireNoMission(journal);
  const { terms, ...folder } = review(request, services);
  const hygiene = request.git_hygiene === "exempt"
    ? undefined
    : requireHygiene(request.git_hygiene, services.environment.variables);
  const roots = rootsOf(journal, folder);
  const needsQuestion = hasChecks(terms);

  function open(ownerGate?: JsonObject): OpenedMission {
    requireNoMission(journal);
    const now = journal.clock.now();
    const facts = { mission_id: newId("M", now), status: "active", created_at: utcTime(now) } as const;
    const override = hygiene?.overridden && { git_hygiene: hygiene };
    const contract = sealContract({ ...terms, ...facts, contract_version: 1, ...override });
    if (folder.mount) mountProject(folder.mount, services);
    saveMission(journal, { ...facts, current_version: 1, owner: terms.constraints.owner });
    saveContract(journal, contract, { root: folder.root, checkRoots: needsQuestion ? roots : [] });
    const { contract: _, ...version } = contractFields(contract);
    const checks = { git_hygiene: hygiene, owner_gate: ownerGate };
    const audit_event_id = recordEvent(journal, "mission_opened", { ...version, ...checks });
    return { ...version, ...checks, contract, status: "active", validation: "validated", audit_event_id };
  }

  if (!needsQuestion && !services.config.missions.gatesOpening) return journal.transaction(() => open());
  const change = {
    action: "open_mission",
    binding: { terms, roots, mount: folder.mount },
    summary: `Open the mission ${quoted(maskedExcerpt(terms.objective, 120))}`,
    text: [...checkLines(terms, roots), `Folders: ${quoted(roots)}`, ...termsLines(terms)].join("\n"),
    needsQuestion,
  } as const;
  return await throughGate(change, consent, services, signal, open);
}
