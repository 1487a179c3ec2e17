import type { JsonObject } from "../../base/text/json.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import {
  type Agreement,
  hasChecks,
  mountsOf,
  saveContract,
  saveMount,
} from "../../store/missions/contracts.ts";
import { recordEvent } from "../../store/missions/events.ts";
import { type Consent, throughGate } from "../gate/gate.ts";
import { requireSlug } from "../given_values.ts";
import { projectRoot } from "../project_path.ts";
import { gateRequired, invalidArgs, Refusal } from "../refusal.ts";
import { activeAgreement } from "./agreement.ts";
import { checkLines, quoted } from "./owner_text.ts";

export interface BindRequest {
  readonly project_id: string;
  readonly device_id: string;
  readonly local_path: string;
}

function missionIn(journal: Journal, project: string): Agreement | undefined {
  const agreement = activeAgreement(journal);
  return agreement?.contract.constraints.project_id === project ? agreement : undefined;
}

/**
 * Moving a mount needs the owner. So does a new device while the project has an active mission, since
 * whoever closes a mission picks the device, and with it the folder that evidence may come from.
 */
export async function bindProject(
  { project_id, device_id, local_path }: BindRequest,
  consent: Consent,
  services: Services,
  signal: AbortSignal,
): Promise<JsonObject> {
  const journal = services.journal();
  const reason = consent.reason?.trim();
  if (!reason || !(consent.isAcknowledged || consent.code || consent.confirm)) {
    throw gateRequired(`binding is the owner's decision. Pass ${consent.names.ackWithReason}.`);
  }
  requireSlug("project_id", project_id);
  requireSlug("device_id", device_id);
  const mounts = mountsOf(journal, project_id);
  if (mounts.size === 0) {
    throw invalidArgs(`there is no project ${project_id}. Opening a mission with that id makes it.`);
  }
  const path = projectRoot(local_path, services.environment);
  const previous = mounts.get(device_id)?.path;
  const mission = missionIn(journal, project_id);
  const hash = mission?.contract.contract_hash;
  const move = { project_id, device_id, path, previous_path: previous, reason };
  const needsQuestion = mission !== undefined && hasChecks(mission.contract) &&
    !(previous === path && mission.checkRoots.includes(path));

  function bind(owner_gate?: JsonObject): JsonObject {
    const current = missionIn(journal, project_id);
    const mounted = mountsOf(journal, project_id).get(device_id)?.path;
    if (current?.contract.contract_hash !== hash || mounted !== previous) {
      const message = `project ${project_id} changed meanwhile. Bind it again.`;
      throw new Refusal("contract_version_mismatch", message);
    }
    const mount = { path, bound_at: utcTime(journal.clock.now()) };
    saveMount(journal, project_id, device_id, mount);
    if (current && needsQuestion) {
      saveContract(journal, current.contract, { ...current, checkRoots: [...current.checkRoots, path] });
    }
    const audit_event_id = recordEvent(journal, "project_mount_bound", { ...move, owner_gate });
    return { project_id, device_id, mount, audit_event_id, owner_gate };
  }

  const movesRoot = previous === undefined ? mission !== undefined : previous !== path;
  if (!movesRoot && !needsQuestion) return journal.transaction(() => bind());
  const change = {
    action: "bind_project",
    binding: { ...move, contract_hash: hash },
    summary: `Bind project ${project_id} on ${device_id}`,
    text: [
      ...mission ? checkLines(mission.contract, [path]) : [],
      `Project ${project_id}, device ${device_id}`,
      `  was: ${previous === undefined ? "not bound" : quoted(previous)}`,
      `  now: ${quoted(path)}`,
      `Reason: ${quoted(reason)}`,
    ].join("\n"),
    needsQuestion,
  } as const;
  return await throughGate(change, consent, services, signal, bind);
}
