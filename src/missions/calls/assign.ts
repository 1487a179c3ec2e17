import { HailError, refusal } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import type { Assignment, MissionTerms } from "../../calls/assignment.ts";
import type { Call } from "../../calls/plan.ts";
import type { Services } from "../../core/services.ts";
import type { Journal } from "../../store/journal.ts";
import type { Agreement } from "../../store/missions/contracts.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { activeAgreement } from "../contracts/missions.ts";
import { watchForDrift } from "../drift/watch.ts";
import { grantLease } from "../leases/grant_lease.ts";
import { leaseProblem, LONGEST_LEASE_MINUTES, validLease } from "../leases/leases.ts";
import { Refusal } from "../refusal.ts";
import { briefingOf } from "./briefing.ts";
import { releaseEndedCalls } from "./ended_calls.ts";
import { siteOf } from "./site.ts";

type Wanted = Omit<Call, "terms"> & {
  /** The ask, if it is already recorded and has its lease. */
  readonly ownAsk?: number;
};

/** The lease that the call has already: its own, or its parent's. */
function heldLease(journal: Journal, { origin, agent, ownAsk }: Wanted): string | undefined {
  const own = "SELECT lease FROM calls JOIN messages ON id = ask WHERE ask = ? AND recipient = ?";
  return journal.get<{ lease: string }>(own, ownAsk ?? null, agent.name)?.lease ?? origin.lease;
}

function agreementFor(
  journal: Journal,
  held: string | undefined,
): Agreement & { offered: readonly string[] } {
  if (held !== undefined) {
    const problem = leaseProblem(journal, held);
    if (problem) throw leaseEnded(problem);
    const { lease, ...agreement } = validLease(journal, held);
    return { ...agreement, offered: lease.criterion_ids };
  }
  const agreement = activeAgreement(journal);
  if (agreement) return { ...agreement, offered: agreement.contract.done_criteria.map(({ id }) => id) };
  throw new HailError(
    "refused",
    "no mission is active. Open one with hail mission open, or leave out --mission.",
  );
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

function callSettingsOf(
  { request }: Wanted,
  { contract }: Agreement,
  offered: readonly string[],
): MissionTerms {
  const { mission_id: id, contract_version: version, objective } = contract;
  const approved = request.clearance?.terms.mission;
  if (approved && (approved.id !== id || approved.version !== version)) {
    throw refusal("the mission has changed since the request was prepared, so nothing ran.");
  }
  const criteria = [...new Set(request.mission?.criteria)];
  const unknown = criteria.find((name) => !offered.includes(name));
  if (unknown === undefined) {
    return { id, version, objective, criteria: criteria.length > 0 ? criteria : offered };
  }
  throw new HailError(
    "usage",
    `"${excerpt(unknown, 60)}" is not a criterion that this call can serve. Choose from: ${
      offered.join(", ")
    }.`,
  );
}

/** Puts a call under the active mission, or under its parent's lease. Records nothing. */
export function assign(wanted: Wanted, services: Services): Assignment {
  const { agent, origin } = wanted;
  const journal = services.journal();
  const held = heldLease(journal, wanted);
  const lease = held ?? newId("S", journal.clock.now());
  const agreement = agreementFor(journal, held);
  const { contract } = agreement;
  const terms = callSettingsOf(wanted, agreement, agreement.offered);
  const site = siteOf(wanted, agreement, services);

  function orderToEnd(): HailError | undefined {
    const problem = leaseProblem(journal, lease);
    return problem && leaseEnded(problem);
  }

  function takeLease(thread: string): HailError | undefined {
    releaseEndedCalls(journal);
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
        device_id: site.device,
        call: { session_id: lease, thread },
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const reason = error.code === "parallel_session_denied"
        ? "every lease that the contract allows is taken. Try again when one has ended."
        : error.message;
      return new HailError("refused", `refused: ${reason} See: hail mission status`);
    }
  }

  return {
    terms,
    lease,
    mayWrite: contract.constraints.capabilities.includes("write"),
    cwd: site.cwd,
    briefing: briefingOf(contract, terms.criteria, lease, site.root),
    takeLease,
    orderToEnd,
    watch: (askId, signal) =>
      watchForDrift({ askId, lease, agent, contract, root: site.root }, services, signal),
    release() {
      try {
        releaseEndedCalls(journal);
      } catch {
        // The answer matters more, and the next look at the mission releases it.
      }
    },
  };
}
