import { settlesBefore, settlesWithin } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { isInside, pathFrom } from "../../base/platform.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import type { Agent } from "../../config/agent.ts";
import type { Findings, Services } from "../../core/services.ts";
import type { DriftReport } from "../../store/calls.ts";
import type { Contract } from "../../store/missions/contracts.ts";
import { beginCheck, recordCheck } from "../../store/missions/drift_checks.ts";
import { PROPOSAL_PATH } from "../artifacts.ts";
import { isAllowedPath, resolvePath } from "../project_path.ts";
import { driftLine } from "./drift_line.ts";
import { changedPaths, fromProject, isHidden, type Snapshot, takeSnapshot } from "./snapshot.ts";

/** The time for the second snapshot once the call was told to end, since somebody is waiting for that end. */
const STOPPED_SNAPSHOT_MS = 5000;
const MOST_KEPT = 100;

interface Watched {
  readonly askId: number;
  readonly lease: string;
  readonly agent: Agent;
  readonly contract: Contract;
  readonly root?: string;
  readonly isInWorktree?: boolean;
  /** For a call that another worker may have to finish. */
  readonly kept?: Findings;
}

type Finding = Omit<DriftReport & { checked: true }, "mission_id" | "session_id">;

/** Hooks and remotes may be changed only if the contract names `.git`, even where it allows the whole project. */
function mayChange(path: string, allowed: readonly string[]): boolean {
  if (!path.startsWith(".git/")) return isAllowedPath(path, allowed);
  return allowed.some((prefix) => prefix.includes(".git") && isAllowedPath(path, [prefix]));
}

function compare({ agent, contract }: Watched, before: Snapshot, after: Snapshot, home: string): Finding {
  if (after.top !== before.top) {
    throw new HailError("other", "the project's repository was moved or replaced");
  }
  if (isHidden(before)) {
    throw new HailError("other", "git ignores the project's folder, which is too large to compare");
  }
  const { allowed_paths: allowed, capabilities } = contract.constraints;
  const ownState = agent.host ? undefined : resolvePath("/", home);
  const inProject = (paths: readonly string[]): string[] =>
    paths.filter((path) => !ownState || !isInside(ownState, pathFrom(before.top, path)))
      .map((path) => fromProject(before.prefix, path));
  // `hai_propose_next_step` writes this, under any contract.
  const changed = inProject(changedPaths(before, after)).filter((path) => path !== PROPOSAL_PATH);
  const drift = changed.filter((path) => !capabilities.includes("write") || !mayChange(path, allowed));
  const skipped = inProject([...before.skipped.union(after.skipped)].map((folder) => `${folder}/`).sort());
  return {
    checked: true,
    changed: changed.length,
    drift_count: drift.length,
    drift: drift.slice(0, MOST_KEPT).map(maskSecrets),
    ...(skipped.length > 0 &&
      { skipped_count: skipped.length, skipped: skipped.slice(0, MOST_KEPT).map(maskSecrets) }),
  };
}

/** The snapshot that the call's first holder took, or its failure: a later one would have the agent's work in it. */
async function firstSnapshot(take: () => Promise<Snapshot>, kept: Findings): Promise<Snapshot> {
  const saved = await kept.once("first-snapshot", () =>
    take().then(
      (taken) => JSON.stringify({ ...taken, files: [...taken.files], skipped: [...taken.skipped] }),
      (error) => JSON.stringify({ problem: messageOf(error) }),
    ));
  const { problem, files, skipped, ...rest } = JSON.parse(saved);
  if (problem !== undefined) throw new HailError("other", problem);
  return { ...rest, files: new Map(files), skipped: new Set(skipped) };
}

/** Takes a snapshot, and resolves to a function that takes another and records the difference. Neither throws. */
export async function watchForDrift(
  watched: Watched,
  services: Services,
  signal: AbortSignal,
): Promise<() => Promise<DriftReport>> {
  const { askId, lease, contract, kept } = watched;
  const subject = { mission_id: contract.mission_id, session_id: lease };
  const take = async (): Promise<Snapshot> => {
    beginCheck(services.journal(), askId, subject);
    return await takeSnapshot(watched, undefined, services, signal);
  };
  const before = kept ? firstSnapshot(take, kept) : take();
  await Promise.allSettled([before]);

  async function compareWith(first: Snapshot): Promise<Finding> {
    const stop = new AbortController();
    const second = takeSnapshot(watched, first, services, stop.signal);
    const isInTime = await settlesBefore(second, signal) || await settlesWithin(second, STOPPED_SNAPSHOT_MS);
    if (!isInTime) stop.abort();
    return compare(watched, first, await second, services.journal().home);
  }

  /** A holder that takes over later would count what the call's check has written. */
  async function compareOnce(first: Snapshot): Promise<Finding> {
    if (!kept) return await compareWith(first);
    return JSON.parse(await kept.once("drift", async () => JSON.stringify(await compareWith(first))));
  }

  return async () => {
    const finding = await before.then(compareOnce)
      .catch((error) => ({ checked: false, reason: maskSecrets(messageOf(error)) } as const));
    const report = { ...subject, ...finding };
    if (!report.checked || report.drift_count > 0) services.warn(driftLine(report));
    try {
      recordCheck(services.journal(), askId, report);
    } catch (error) {
      services.warn(`the drift check was not recorded: ${messageOf(error)}`);
    }
    return report;
  };
}
