import { HailError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { hailHome } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import { VERSION } from "../../runner/self.ts";
import { artifactFolder } from "../artifacts.ts";
import { listProjects } from "../contracts/projects.ts";
import { describeGate } from "../gate/settings.ts";
import { hygieneSettings } from "../git_hygiene.ts";
import { MAX_LANES } from "./lanes.ts";
import { skillSettings } from "./skill_settings.ts";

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
  const gate = describeGate(services);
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
    owner_gate: gate.ownerGate,
    ...(warnings.length > 0 && { config_warnings: warnings }),
    ...(folder &&
      { project_path: folder.project, artifact_dir: folder.path, artifact_dir_exists: folder.exists }),
  };
}
