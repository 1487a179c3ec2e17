import * as z from "zod";
import { HailError } from "../../../base/errors.ts";
import { utcTime } from "../../../base/text/times.ts";
import type { Journal } from "../../../store/journal.ts";
import {
  activeMission,
  type Contract,
  findMission,
  hasChecks,
  type Mission,
  type Mount,
  mountsOf,
  saveContract,
  saveMission,
  saveMount,
  storedContract,
  unverifiedAgreement,
} from "../../../store/missions/contracts.ts";
import { canonicalJson } from "../../../store/missions/hai_format.ts";
import { recordImport, wasImported } from "../../../store/missions/imports.ts";
import { findLease, type Lease, revokeLeases, saveLease } from "../../../store/missions/leases.ts";
import { newestRecord } from "../../../store/missions/planner.ts";
import { type ImportRun, type OldFile, TIME } from "./old_home.ts";

const TEXTS = z.array(z.string());

const MISSION = z.looseObject({
  mission_id: z.string(),
  status: z.enum(["active", "completed", "abandoned"]),
  current_version: z.int().positive(),
  created_at: TIME,
  owner: z.string(),
});

const CONTRACT = z.looseObject({
  mission_id: z.string(),
  contract_version: z.int().positive(),
  contract_hash: z.string(),
  status: z.string(),
  created_at: TIME,
  objective: z.string(),
  artifact: z.string(),
  done_criteria: z.array(z.looseObject({
    id: z.string(),
    description: z.string(),
    verifiable: z.boolean(),
    check: z.string().optional(),
  })),
  non_goals: TEXTS,
  constraints: z.looseObject({
    owner: z.string(),
    project_path: z.string().nullable(),
    project_id: z.string().nullable(),
    allowed_paths: TEXTS,
    capabilities: TEXTS,
    max_parallel_sessions: z.int(),
    time_limit_hours: z.number().nullable(),
  }),
});

/** The files of one mission. */
interface Folder {
  readonly mission: OldFile<Mission>;
  readonly contracts: readonly OldFile<Contract>[];
  readonly leases: readonly OldFile<Lease>[];
}

function checkNoOtherIsActive({ journal, home }: ImportRun, { mission_id }: Mission): void {
  const other = activeMission(journal)?.mission_id;
  if (other === undefined || other === mission_id) return;
  throw new HailError(
    "refused",
    `nothing was imported, because ${mission_id} is active in ${home.root} and ${other} is active too. ` +
      `Only one may be. Close one of them ("hail mission close", or hai_close_mission in HAI-MCP), and import again.`,
  );
}

/** Why the old home's state of the mission cannot replace hail's, if it cannot. */
function obstacle(journal: Journal, { mission: { content: theirs }, contracts }: Folder): string | undefined {
  const own = findMission(journal, theirs.mission_id);
  if (own && own.status !== "active") return `the mission is already ${own.status} in hail`;
  const hasForked = contracts.some(({ content }) =>
    ![undefined, canonicalJson(content)].includes(storedContract(journal, content))
  );
  if (hasForked || (own?.current_version ?? 0) > theirs.current_version) {
    return "the mission has another contract in hail";
  }
  if (!contracts.some(({ content }) => content.contract_version === theirs.current_version)) {
    return `version ${theirs.current_version} of the mission's contract is missing or cannot be read`;
  }
  // A check runs a program, which only an owner who has seen it in hail may allow.
  if (theirs.status === "active" && contracts.some(({ content }) => hasChecks(content))) {
    return 'the mission\'s contract has a "check", which HAI-MCP never writes. Open the mission anew in hail';
  }
  return undefined;
}

function importFolder(run: ImportRun, folder: Folder): void {
  const { home, journal } = run;
  const { name, content: theirs } = folder.mission;
  const own = findMission(journal, theirs.mission_id);
  const reason = obstacle(journal, folder);
  const isUnseen = !own || !wasImported(journal, name, theirs);
  for (const { content } of folder.leases) importLeaseEnd(run, content);

  if (isUnseen && reason) home.leaveOut(name, reason);
  else if (isUnseen) {
    if (theirs.status === "active") checkNoOtherIsActive(run, theirs);
    if (theirs.status !== "active") revokeLeases(journal, theirs.mission_id, theirs.status);
    else if (theirs.current_version !== own?.current_version) {
      revokeLeases(journal, theirs.mission_id, "recontract");
    }
    saveMission(journal, theirs);
    recordImport(journal, name, theirs);
    run.count("mission");
  }

  const reached = findMission(journal, theirs.mission_id)?.current_version ?? 0;
  for (const { name, content } of folder.contracts) {
    const stored = storedContract(journal, content);
    if (stored === undefined && content.contract_version <= reached) {
      saveContract(journal, content);
      run.count("contract version");
    } else if (stored !== canonicalJson(content)) {
      home.leaveOut(name, reason ?? "its mission has not reached that version");
    }
  }
  for (const { name, content } of folder.leases) {
    if (reached === 0) home.leaveOut(name, reason!);
    else importLease(run, content, !own);
  }
}

export function importMissions(run: ImportRun): void {
  const { home, journal } = run;
  // Each mission's own status says the same.
  for (const { name, content } of home.take(/^missions\/active_mission\.json$/, z.unknown())) {
    recordImport(journal, name, content);
  }
  const missions = home.takeRecords(/^missions\/([^/]+)\/mission\.json$/, "mission_id", MISSION);
  const contracts = home.take(/^missions\/([^/]+)\/contracts\/v(\d+)\.json$/, CONTRACT).filter((file) => {
    const isInPlace = file.parts[1] === String(file.content.contract_version);
    if (!isInPlace) home.leaveOut(file.name, "its contract_version differs from its name");
    return isInPlace;
  });
  const leases = home.takeRecords(/^missions\/([^/]+)\/sessions\/([^/]+)\.json$/, "session_id", LEASE);

  const ids = new Set(missions.map(({ content }) => content.mission_id));
  function byMission<File extends OldFile<{ mission_id: string }>>(files: File[]): Map<string, File[]> {
    const placed = files.filter(({ name, parts: [id], content }) => {
      if (!ids.has(id!)) home.leaveOut(name, "its mission.json is missing or cannot be read");
      else if (content.mission_id !== id) home.leaveOut(name, "it belongs to another mission");
      else return true;
      return false;
    });
    return Map.groupBy(placed, ({ content }) => content.mission_id);
  }
  const [contractsOf, leasesOf] = [byMission(contracts), byMission(leases)];
  // Closed ones first, since one of them may still be the active one in hail.
  missions.sort((a, b) => Number(a.content.status === "active") - Number(b.content.status === "active"));
  for (const mission of missions) {
    const id = mission.content.mission_id;
    importFolder(run, { mission, contracts: contractsOf.get(id) ?? [], leases: leasesOf.get(id) ?? [] });
  }
}

const LEASE = z.looseObject({
  session_id: z.string(),
  mission_id: z.string(),
  contract_version: z.int(),
  contract_hash: z.string(),
  agent_identity: z.string(),
  role: z.string(),
  contribution: z.string(),
  expected_result: z.string(),
  criterion_ids: TEXTS,
  capabilities: TEXTS,
  granted_at: TIME,
  expires_at: TIME,
  status: z.enum(["active", "expired", "revoked"]),
  device_id: z.string().optional(),
  harness_id: z.string().optional(),
});

/** A lease that hail already has can only end by an import. One that hail renewed has not expired. */
function importLeaseEnd(run: ImportRun, lease: Lease): void {
  const own = findLease(run.journal, lease.session_id);
  if (own?.status !== "active" || lease.status === "active") return;
  if (lease.status === "expired" && own.expires_at !== lease.expires_at) return;
  saveLease(run.journal, lease);
  run.count("lease");
}

/** Why hail would have revoked the lease, had it known of it. */
function reasonToRevoke(journal: Journal, lease: Lease): string | undefined {
  const mission = activeMission(journal);
  if (mission?.mission_id !== lease.mission_id) return "mission_closed";
  if (unverifiedAgreement(journal, mission)?.contract.contract_hash !== lease.contract_hash) {
    return "recontract";
  }
  const granted = Date.parse(lease.granted_at) / 1000;
  return (newestRecord(journal, "stop")?.ts ?? -Infinity) > granted ? "day_stopped" : undefined;
}

/** `isMissionNew` says that nothing can have happened to the mission in hail. */
function importLease(run: ImportRun, lease: Lease, isMissionNew: boolean): void {
  const { journal } = run;
  if (findLease(journal, lease.session_id)) return;
  const revoke_reason = !isMissionNew && lease.status === "active" && reasonToRevoke(journal, lease);
  const revoked = { ...lease, status: "revoked", revoked_at: utcTime(journal.clock.now()) } as const;
  saveLease(journal, revoke_reason ? { ...revoked, revoke_reason } : lease);
  run.count("lease");
}

const MOUNT = z.looseObject({ path: z.string(), bound_at: z.string() });
const PROJECTS = z.looseObject({
  projects: z.record(z.string(), z.looseObject({ mounts: z.record(z.string(), MOUNT) })),
});

/** A mount that was bound in hail stays. */
export function importProjects(run: ImportRun): void {
  const { home, journal } = run;
  const [file] = home.take(/^core\/projects\.json$/, PROJECTS);
  if (!file) return;
  const marks = `${file.name}#mount`;
  const kept: string[] = [];
  for (const [project, { mounts }] of Object.entries(file.content.projects)) {
    for (const [device, mount] of Object.entries(mounts)) {
      const markOf = ({ path, bound_at }: Mount): string[] => [project, device, path, bound_at];
      const own = mountsOf(journal, project).get(device);
      if (wasImported(journal, marks, markOf(mount))) continue;
      if (!own || wasImported(journal, marks, markOf(own))) {
        saveMount(journal, project, device, mount);
        recordImport(journal, marks, markOf(mount));
        run.count("project mount");
      } else if (own.path !== mount.path) kept.push(`${project} on ${device}`);
    }
  }
  recordImport(journal, file.name, file.content);
  if (kept.length > 0) home.leaveOut(file.name, `hail keeps its own folder for ${kept.join(" and ")}`);
}
