// Puts a call under a mission: its lease, the folder that it works in, and the contract's lines in its prompt.

import { GuardError, HailError, refusal, usageError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { isInside } from "../base/platform.ts";
import { excerpt } from "../base/text/characters.ts";
import { quoted } from "../calls/prompt.ts";
import { absolutePath } from "../config/environment.ts";
import type { Assignment, MissionTerms, Services, UnassignedCall } from "../core/services.ts";
import type { Journal } from "../store/journal.ts";
import type { Agreement, Contract } from "../store/missions/contracts.ts";
import { newId } from "../store/missions/hai_format.ts";
import { leaseOfCall } from "../store/missions/leases.ts";
import { reap } from "../store/reap.ts";
import { activeAgreement, deviceHere, rootOf } from "./contracts/agreement.ts";
import { watchForDrift } from "./drift/watch.ts";
import { grantLease, leaseProblem, LONGEST_LEASE_MINUTES, validLease } from "./leases.ts";
import { resolvePath } from "./project_path.ts";
import { Refusal } from "./refusal.ts";

/** A contract, and those of its criteria that a call may serve. */
type Offer = Agreement & { readonly offered: readonly string[] };

function offerFor(journal: Journal, held: string | undefined): Offer {
  if (held !== undefined) {
    const problem = leaseProblem(journal, held);
    if (problem) throw leaseEnded(problem);
    const { lease, ...agreement } = validLease(journal, held);
    return { ...agreement, offered: lease.criterion_ids };
  }
  const agreement = activeAgreement(journal);
  if (agreement) return { ...agreement, offered: agreement.contract.done_criteria.map(({ id }) => id) };
  const next = "Open one with hail mission open, or leave out --mission.";
  throw new HailError("refused", `no mission is active. ${next}`);
}

function leaseEnded({ code }: Refusal): HailError {
  const reasons: Partial<Record<typeof code, string>> = {
    mission_not_active: "its mission was closed",
    contract_version_mismatch: "its mission's contract was changed",
    contract_altered: "its mission's contract was altered outside hail",
    time_limit_reached: "its mission's time limit was reached",
    lease_expired: "its lease expired",
  };
  const reason = reasons[code] ?? "its lease was revoked";
  return new HailError("refused", `the call cannot go on: ${reason}. Do not retry. See: hail mission status`);
}

function missionTermsOf({ approved, criteria: given }: UnassignedCall, offer: Offer): MissionTerms {
  const { mission_id: id, contract_version: version, objective } = offer.contract;
  if (approved && (approved.id !== id || approved.version !== version)) {
    throw refusal("the mission has changed since the request was prepared, so nothing ran.");
  }
  const criteria = [...new Set(given)];
  const unknown = criteria.find((name) => !offer.offered.includes(name));
  if (unknown !== undefined) {
    const next = `Choose from: ${offer.offered.join(", ")}.`;
    throw usageError(`"${excerpt(unknown, 60)}" is not a criterion that this call can serve. ${next}`);
  }
  return { id, version, objective, criteria: criteria.length > 0 ? criteria : offer.offered };
}

/** Under the active mission, or under the lease of the call's parent. Records nothing. */
export function assign(call: UnassignedCall, services: Services): Assignment {
  const { agent, origin, ownAsk } = call;
  const journal = services.journal();
  // The lease that the call has already: its own, or its parent's.
  const held = (ownAsk === undefined ? undefined : leaseOfCall(journal, ownAsk, agent.name)) ?? origin.lease;
  const lease = held ?? newId("S", journal.clock.now());
  const offer = offerFor(journal, held);
  const { contract } = offer;
  const terms = missionTermsOf(call, offer);
  const { device, root, cwd } = foldersOf(call, offer, services);
  const { isInWorktree } = call;
  const up = wayUp(root, cwd);

  function orderToEnd(): HailError | undefined {
    const problem = leaseProblem(journal, lease);
    return problem && leaseEnded(problem);
  }

  function takeLease(thread: string): HailError | undefined {
    reap(journal);
    if (held !== undefined) return orderToEnd();
    try {
      grantLease(journal, {
        mission_id: terms.id,
        contract_version: terms.version,
        agent_identity: agent.name,
        role: "agent",
        contribution: `a call from ${origin.sender}`,
        expected_result: "a reply",
        // The call has a timeout of its own, which stands still in the queue and while the person is asked.
        duration_minutes: LONGEST_LEASE_MINUTES,
        criterion_ids: terms.criteria,
        device_id: device,
        call: { session_id: lease, thread },
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const reason = error.code === "parallel_session_denied"
        ? "every lease that the contract allows is taken. Try again when one has ended."
        : error.message;
      return new GuardError("refused", `${reason} See: hail mission status`);
    }
  }

  return {
    mission: terms,
    lease,
    mayWrite: contract.constraints.capabilities.includes("write"),
    cwd,
    missionLines: promptLinesOf(
      contract,
      terms.criteria,
      lease,
      isInWorktree ? `${up} from your working folder` : root,
    ),
    takeLease,
    orderToEnd,
    watch(askId, signal, folder, kept) {
      const place = { root: isInWorktree ? `${folder}/${up}` : root, isInWorktree };
      return watchForDrift({ askId, lease, agent, contract, kept, ...place }, services, signal);
    },
    release() {
      try {
        reap(journal);
      } catch {
        // The answer matters more, and the next command that reaps releases the lease.
      }
    },
  };
}

/** The relative path from `cwd` to the `root` around it, which is the same in a worktree. */
function wayUp(root = "", cwd = root): string {
  const depth = (path: string): number =>
    path.split("/").filter((name) => name !== "" && name !== ".").length;
  return "../".repeat(Math.max(0, depth(cwd) - depth(root))) || "./";
}

/** Where a call works. The paths are on the agent's machine. */
interface CallFolders {
  /** What `allowed_paths` start from. Absent where hail cannot know it. */
  readonly root?: string;
  readonly cwd?: string;
  readonly device?: string;
}

function foldersOf(call: UnassignedCall, agreement: Agreement, services: Services): CallFolders {
  const { agent, cwd: asked } = call;
  const { environment, journal } = services;
  const device = deviceHere(journal(), agreement);
  const root = rootOf(journal(), agreement, device, environment);
  if (agent.target.fixed) return agent.target.runsScripts ? { device, root } : { device };
  if (agent.host) {
    const cwd = asked ?? agent.cwd ?? rootOf(journal(), agreement, agent.host, environment) ?? root;
    return { device, cwd, root: root && cwd && isInside(root, cwd) ? root : cwd ?? "~/" };
  }

  const cwd = resolvePath("/", absolutePath(asked ?? agent.cwd ?? root ?? environment.cwd, environment));
  if (root === undefined) return { cwd, root: cwd };
  if (!statOrNothing(root)?.isDirectory) {
    throw usageError(
      `the mission's project ${root} is gone. Restore it, or run: hail mission close --abandon "why"`,
    );
  }
  if (cwd !== undefined && isInside(root, cwd)) return { device, root, cwd };
  if (asked === undefined) return { device, root, cwd: root };
  throw usageError(`${asked} is outside the mission's project ${root}. Correct or leave out --cwd.`);
}

/** The contract, as an agent is told it. An agent may have written it, so none of its text can start a line. */
function promptLinesOf(
  contract: Contract,
  criteria: readonly string[],
  lease: string,
  root: string | undefined,
): string[] {
  const { mission_id, contract_version, done_criteria, non_goals, constraints } = contract;
  const { allowed_paths: paths, capabilities } = constraints;
  const writable = paths.length > 0 ? `only ${paths.join(", ")}` : "any file of the project";
  const scope = capabilities.includes("write") ? writable : "nothing";
  const facts = [
    `Objective: ${contract.objective}`,
    `Artifact: ${contract.artifact}`,
    ...done_criteria.filter(({ id }) => criteria.includes(id)).map(({ id, description, check }) =>
      `Done when (${id}): ${description}${check ? ` [checked with: ${check}]` : ""}`
    ),
    ...non_goals.map((goal) => `Not a goal: ${goal}`),
    ...(root === undefined ? [] : [`Project: ${root}`]),
    `You may change ${scope}. hail compares the files afterwards.`,
    `Capabilities: ${capabilities.join(", ") || "none"}`,
    "Do not close or change the mission: that ends this call.",
  ];
  return [
    `You work under mission ${mission_id}, contract version ${contract_version}, with the lease ${lease}:`,
    ...facts.map((fact) => `- ${quoted(fact)}`),
  ];
}
