import { settlesBefore, settlesWithin } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { isInside, pathFrom } from "../../base/platform.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import type { DriftReport } from "../../calls/assignment.ts";
import type { Agent } from "../../config/agent.ts";
import type { Services } from "../../core/services.ts";
import { PROPOSAL_PATH } from "../artifacts.ts";
import { isAllowedPath } from "../contracts/allowed_paths.ts";
import type { Contract } from "../contracts/contract.ts";
import { resolvePath } from "../project_path.ts";
import { changedPaths, fromProject, isHidden } from "./changes.ts";
import { driftLine } from "./drift_line.ts";
import { beginCheck, recordCheck } from "./records.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";

/** For the second look at a call that was told to end, and that somebody is waiting to see ended. */
const HURRIED_LOOK_MS = 5000;
const MOST_KEPT = 100;

interface Watched {
  readonly askId: number;
  readonly lease: string;
  readonly agent: Agent;
  readonly contract: Contract;
  readonly root?: string;
}

type Finding = Omit<DriftReport & { checked: true }, "mission_id" | "session_id">;

function look(
  { agent, root }: Watched,
  earlier: Snapshot | undefined,
  services: Services,
  signal: AbortSignal,
): Promise<Snapshot> {
  const { host, forcedCommand, sshReuse: reuseConnection, path } = agent;
  if (forcedCommand) throw new HailError("other", `${agent.name} is behind a pinned key`);
  if (root === undefined) throw new HailError("other", "the contract names no project");
  const remote = host === undefined ? undefined : { host, isPinned: false, reuseConnection };
  const place = { remote, path, cwd: root, secretVariables: services.config.secretVariables };
  return takeSnapshot(place, earlier, services, signal);
}

async function lookAgain(
  watched: Watched,
  before: Snapshot,
  services: Services,
  signal: AbortSignal,
): Promise<Snapshot> {
  const hurry = new AbortController();
  const looking = look(watched, before, services, hurry.signal);
  if (!await settlesBefore(looking, signal) && !await settlesWithin(looking, HURRIED_LOOK_MS)) hurry.abort();
  return await looking;
}

/** Leave to change the whole project is none to change its hooks or remotes, unless the contract names `.git`. */
function mayChange(path: string, allowed: readonly string[]): boolean {
  if (!path.startsWith(".git/")) return isAllowedPath(path, allowed);
  return allowed.some((prefix) => prefix.includes(".git") && isAllowedPath(path, [prefix]));
}

function compare(
  { agent, contract }: Watched,
  before: Snapshot,
  after: Snapshot,
  services: Services,
): Finding {
  if (after.top !== before.top) {
    throw new HailError("other", "the project's repository was moved or replaced");
  }
  if (isHidden(before)) {
    throw new HailError("other", "git ignores the project's folder, which is too large to compare");
  }
  const { allowed_paths: allowed, capabilities } = contract.constraints;
  const ownState = agent.host ? undefined : resolvePath("/", services.journal().home);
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

/** Looks at the project, and resolves to a function that looks again and records the difference. Neither throws. */
export async function watchForDrift(
  watched: Watched,
  services: Services,
  signal: AbortSignal,
): Promise<() => Promise<DriftReport>> {
  const { askId, lease, contract } = watched;
  const subject = { mission_id: contract.mission_id, session_id: lease };
  const before = (async () => {
    beginCheck(services.journal(), askId, subject);
    return await look(watched, undefined, services, signal);
  })();
  await Promise.allSettled([before]);

  return async () => {
    const finding = await before
      .then(async (first) =>
        compare(watched, first, await lookAgain(watched, first, services, signal), services)
      )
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
