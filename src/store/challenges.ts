// A challenge is HAI-MCP's name for the decision of an owner gate: one request for the owner's approval of one change.

import { followClock } from "./clock.ts";
import { type Decision, decisionsWhere, openDecisions } from "./decisions.ts";
import type { Journal } from "./journal.ts";
import { type Cancellation, type GateSubject, settle } from "./settle.ts";

export interface Challenge extends Decision<GateSubject> {
  readonly expires: number;
}

/** What tells one change from another. */
export type ChangeKey = Pick<GateSubject, "action" | "fingerprint">;

/** For this long after a no, the same change is refused without asking again. */
const DENIAL_SECONDS = 600;

function isFor({ action, fingerprint }: ChangeKey): (challenge: Challenge) => boolean {
  return ({ subject }) => subject.action === action && subject.fingerprint === fingerprint;
}

/** The challenges that await the owner or, once approved, the agent's retry. With `change`, only those for it. */
export function openChallenges(journal: Journal, change?: ChangeKey): Challenge[] {
  followClock(journal);
  const all = openDecisions(journal).filter(({ kind }) => kind === "gate") as Challenge[];
  return change ? all.filter(isFor(change)) : all;
}

export function challengesExpiringAfter(journal: Journal, time: number): Challenge[] {
  return decisionsWhere(journal, "kind = 'gate' AND expires > ?", time) as Challenge[];
}

/** The owner's recent no to this change, if any. */
export function recentDenial(journal: Journal, change: ChangeKey): Challenge | undefined {
  const since = followClock(journal) - DENIAL_SECONDS;
  return challengesExpiringAfter(journal, since).filter(isFor(change))
    .find(({ state, closed }) => state === "rejected" && closed! > since);
}

export function cancelChallenge(journal: Journal, { id }: Challenge, why: Cancellation): void {
  settle(journal, id, "withdrawn", { why });
}
