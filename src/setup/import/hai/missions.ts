import * as z from "zod";
import { HailError } from "../../../base/errors.ts";
import { canonicalJson } from "../../../missions/canonical_json.ts";
import { type Contract, hasChecks } from "../../../missions/contracts/contract.ts";
import {
  activeMission,
  findMission,
  type Mission,
  saveContract,
  saveMission,
} from "../../../missions/contracts/missions.ts";
import { type Lease, revokeLeases } from "../../../missions/leases/leases.ts";
import { addLease, endLease, LEASE } from "./leases.ts";
import type { OldFile } from "./old_home.ts";
import { TIME, type Transfer } from "./transfer.ts";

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
  done_criteria: z.array(
    z.looseObject({
      id: z.string(),
      description: z.string(),
      verifiable: z.boolean(),
      check: z.string().optional(),
    }),
  ),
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

function storedContract(
  { journal }: Transfer,
  { mission_id, contract_version }: Contract,
): string | undefined {
  const sql = "SELECT body FROM mission_contracts WHERE mission = ? AND version = ?";
  return journal.get<{ body: string }>(sql, mission_id, contract_version)?.body;
}

function checkNoOtherIsActive({ journal, home }: Transfer, { mission_id }: Mission): void {
  const other = activeMission(journal)?.mission_id;
  if (other === undefined || other === mission_id) return;
  throw new HailError(
    "refused",
    `nothing was imported, because ${mission_id} is active in ${home.root} and ${other} is active too. ` +
      `Only one may be. Close one of them ("hail mission close", or hai_close_mission in HAI-MCP), and import again.`,
  );
}

/** Why the old home's state of the mission cannot replace hail's, if it cannot. */
function obstacle(
  transfer: Transfer,
  { mission: { content: theirs }, contracts }: Folder,
): string | undefined {
  const own = findMission(transfer.journal, theirs.mission_id);
  if (own && own.status !== "active") return `the mission is already ${own.status} in hail`;
  const hasForked = contracts.some(({ content }) =>
    ![undefined, canonicalJson(content)].includes(storedContract(transfer, content))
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

function bringFolder(transfer: Transfer, folder: Folder): void {
  const { home, journal } = transfer;
  const { name, content: theirs } = folder.mission;
  const own = findMission(journal, theirs.mission_id);
  const reason = obstacle(transfer, folder);
  const isUnseen = !own || !transfer.hasKept(name, theirs);
  for (const { content } of folder.leases) endLease(transfer, content);

  if (isUnseen && reason) home.leaveOut(name, reason);
  else if (isUnseen) {
    if (theirs.status === "active") checkNoOtherIsActive(transfer, theirs);
    if (theirs.status !== "active") revokeLeases(journal, theirs.mission_id, theirs.status);
    else if (theirs.current_version !== own?.current_version) {
      revokeLeases(journal, theirs.mission_id, "recontract");
    }
    saveMission(journal, theirs);
    transfer.keep(name, theirs);
    transfer.count("mission");
  }

  const reached = findMission(journal, theirs.mission_id)?.current_version ?? 0;
  for (const { name, content } of folder.contracts) {
    const stored = storedContract(transfer, content);
    if (stored === undefined && content.contract_version <= reached) {
      saveContract(journal, content);
      transfer.count("contract version");
    } else if (stored !== canonicalJson(content)) {
      home.leaveOut(name, reason ?? "its mission has not reached that version");
    }
  }
  for (const { name, content } of folder.leases) {
    if (reached === 0) home.leaveOut(name, reason!);
    else addLease(transfer, content, !own);
  }
}

export function bringMissions(transfer: Transfer): void {
  const { home } = transfer;
  // Each mission's own status says the same.
  for (const { name, content } of home.take(/^missions\/active_mission\.json$/, z.unknown())) {
    transfer.keep(name, content);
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
    bringFolder(transfer, { mission, contracts: contractsOf.get(id) ?? [], leases: leasesOf.get(id) ?? [] });
  }
}
