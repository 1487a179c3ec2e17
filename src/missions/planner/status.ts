import { HailError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import { hailHome } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import { VERSION } from "../../runner/self.ts";
import { openChallenges } from "../../store/challenges.ts";
import type { Journal } from "../../store/journal.ts";
import { activeMission, listProjects, type Mission } from "../../store/missions/contracts.ts";
import { type Lease, listLeases } from "../../store/missions/leases.ts";
import { countRecords } from "../../store/missions/planner.ts";
import { artifactFile, artifactFolder, folderFields, NEXT_STEP, PROPOSAL } from "../artifacts.ts";
import { intactAgreement, timeLimitOf } from "../contracts/agreement.ts";
import { describeGate, gateSettings } from "../gate/settings.ts";
import { hygieneSettings } from "../git_hygiene.ts";
import { type Lanes, MAX_LANES, readLanes } from "./lanes.ts";
import { skillSettings } from "./skill_log.ts";

type MissionSummary = JsonObject & { time_limit_at?: string | null };

/** A tool's result, with the fields that a command reads. */
export type Status = JsonObject & Lanes & {
  inbox_count: number;
  pending_owner_challenges: number;
  mission: MissionSummary | null;
  /** Those that hold now. */
  leases: Lease[];
};

function summarise(journal: Journal, mission: Mission): MissionSummary {
  const named = { mission_id: mission.mission_id, contract_version: mission.current_version };
  const agreement = intactAgreement(journal, mission);
  if (!agreement) return { ...named, error: "contract_altered" };
  const { objective, artifact, done_criteria } = agreement.contract;
  const limit = timeLimitOf(agreement);
  const isOnCalendar = !Number.isNaN(new Date(limit * 1000).getTime());
  const time_limit_at = isOnCalendar ? utcTime(limit) : null;
  return { ...named, objective, artifact, done_criteria, time_limit_at };
}

/** The lanes, the inbox's size, and the active mission with its leases. */
export function readStatus(services: Services, projectPath?: string): Status {
  const folder = projectPath ? artifactFolder(projectPath, services.environment) : undefined;
  const journal = services.journal();
  const lanes = readLanes(journal);
  const mission = activeMission(journal);
  const leases = mission ? listLeases(journal, mission.mission_id) : [];
  return {
    ...lanes,
    active_count: lanes.active.length,
    max_active_lanes: MAX_LANES,
    inbox_count: countRecords(journal, "note"),
    hai_home: journal.home,
    owner_gate: gateSettings(services).mode,
    pending_owner_challenges: openChallenges(journal).length,
    mission: mission ? summarise(journal, mission) : null,
    leases: leases.filter(({ status }) => status === "active"),
    ...(folder && {
      project_path: folder.project,
      has_next_step: artifactFile(folder, NEXT_STEP) !== undefined,
      has_proposed: artifactFile(folder, PROPOSAL) !== undefined,
    }),
  };
}

/** A journal that cannot be written is something to report here, not a reason to fail. */
function probeJournal(services: Services): { projects: JsonObject[]; problem?: string } {
  try {
    const journal = services.journal();
    return { projects: journal.transaction(() => listProjects(journal)) };
  } catch (error) {
    if (!(error instanceof HailError)) throw error;
    return { projects: [], problem: error.message };
  }
}

export function readHealth(services: Services, projectPath?: string): JsonObject {
  const { environment } = services;
  const folder = projectPath ? artifactFolder(projectPath, environment) : undefined;
  const { projects, problem } = probeJournal(services);
  const gate = gateSettings(services);
  const warnings = [gate, hygieneSettings(environment.variables), skillSettings(environment.variables)]
    .flatMap(({ warnings }) => warnings).concat(problem ?? []);
  return {
    server: "hail",
    version: VERSION,
    kernel: "contract_kernel",
    hai_home: hailHome(environment),
    hai_home_writable: problem === undefined,
    max_active_lanes: MAX_LANES,
    model_calls: false,
    authenticated_owner: false,
    semantic_verification: false,
    projects,
    owner_gate: describeGate(gate),
    ...(warnings.length > 0 && { config_warnings: warnings }),
    ...(folder && folderFields(folder)),
  };
}
