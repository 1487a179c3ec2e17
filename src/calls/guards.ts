import { GuardError, type HailError, refusal } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { adviceEnforcement, type Agent } from "../config/agent.ts";
import { isExecution, isReadOnly, isRequestMode, type Mode, REQUEST_MODES } from "../config/modes.ts";
import { PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import type { Policy } from "../config/policy.ts";
import type { Origin } from "../core/origin.ts";
import { asksSincePerson } from "../store/asks.ts";
import { stoppedNotice } from "../store/calls.ts";
import type { Journal } from "../store/journal.ts";
import { type CountedAsks, MINUTE, waitForRoom } from "../store/spending.ts";
import { isStopped } from "../store/threads.ts";
import { dailyCapRefusal, overBudget } from "./daily_caps.ts";

/** The mode that the call runs in. Advice cannot be turned into action by passing it on. */
export function effectiveMode({ mode, isInsideAdvice }: Origin): Mode {
  if (!isRequestMode(mode) || (isInsideAdvice && !isReadOnly(mode))) return "advice";
  return mode === "request-approval" ? "execute" : mode;
}

export function mayTalk(
  policy: Policy,
  caller: Pick<Origin, "sender" | "isVerified">,
  target: string,
): boolean {
  const { sender, isVerified } = caller;
  const allows = (name: string): boolean =>
    policy.talk.get(name)?.includes(target) !== false || policy.act.get(name)?.includes(target) === true;
  if (isVerified || policy.talk.has(sender)) return allows(sender);
  // Any restricted agent could be behind a name that nothing vouches for.
  return policy.talk.has(UNKNOWN_AGENT) ? allows(UNKNOWN_AGENT) : [...policy.talk.keys()].every(allows);
}

/** The refusal that follows from where the call comes from, if any. */
function originRefusal({ maxHops }: Policy, origin: Origin, { target }: Agent): HailError | undefined {
  const { sender, hop, mode, isVerified, isInsideAdvice } = origin;
  if (hop > maxHops) {
    return refusal(`this would be hop ${hop}, and max_hops is ${maxHops}. Answer with what you have.`);
  }
  if (!isRequestMode(mode)) {
    const hint = didYouMean(mode, REQUEST_MODES) || ` The modes are ${REQUEST_MODES.join(", ")}.`;
    return refusal(`"${excerpt(mode, 40)}" is not a mode.${hint}`);
  }
  if (isExecution(mode) && isInsideAdvice) {
    return refusal(`${sender} was asked for advice only, so it cannot have anything executed.`);
  }
  if (mode === "action" && !isVerified && target.takesReadOnlyModes) {
    return refusal(
      `${sender} is not a verified caller, so it may only ask for advice, or for the person's approval with mode execute.`,
    );
  }
}

/** For an agent that cannot be held to advice. Where another mode would do, the refusal names it, and invites a retry. */
function modeRefusal(policy: Policy, origin: Origin, { name }: Agent): HailError | undefined {
  const { sender, mode, isVerified, isInsideAdvice } = origin;
  const mayAct = sender === PERSON || (isVerified && policy.act.get(sender)?.includes(name));
  if (!isReadOnly(effectiveMode(origin)) && (mayAct || mode !== "action")) return undefined;
  const problem = isReadOnly(effectiveMode(origin))
    ? `${name} has all its tools, so it cannot be asked in a read-only mode.`
    : isVerified
    ? `[policy.act] does not let ${sender} ask ${name} to act.`
    : `${sender} is not a verified caller, so it cannot ask ${name} to act.`;
  if (isInsideAdvice) return refusal(`${problem} You were asked for advice only. Answer with what you have.`);
  const way = mayAct ? "Ask it with mode action." : "Ask it with mode execute, which the person approves.";
  return new GuardError("refused", `${problem} ${way}`);
}

/** The refusal that this sender gets for this agent, if any. */
export function pairRefusal(policy: Policy, origin: Origin, agent: Agent): HailError | undefined {
  const { sender, mode } = origin;
  if (origin.isInRecipient) {
    return refusal(`${agent.name} is the session that you run in, and cannot ask itself.`);
  }
  const byMode = !agent.target.takesReadOnlyModes && modeRefusal(policy, origin, agent);
  if (byMode) return byMode;
  if (agent.pinnedTo && !isReadOnly(effectiveMode(origin))) {
    return refusal(`${agent.name} is behind a pinned key, which only asks for advice. It cannot act.`);
  }
  if (sender === PERSON) return undefined;
  if (sender === agent.name) return refusal(`${sender} cannot ask itself.`);
  if (mode === "action" && !policy.act.get(sender)?.includes(agent.name)) {
    return refusal(
      `[policy.act] does not let ${sender} ask ${agent.name} to act. It may ask for advice, or for the person's approval with mode execute.`,
    );
  }
  if (!mayTalk(policy, origin, agent.name)) {
    const why = policy.talk.has(sender)
      ? ""
      : ` An unverified caller needs an entry for "${UNKNOWN_AGENT}" there.`;
    return refusal(`[policy.talk] does not let ${sender} consult ${agent.name}.${why}`);
  }
  if (policy.strictAdvice && isReadOnly(effectiveMode(origin)) && adviceEnforcement(agent) !== "enforced") {
    return refusal(`strict_advice is on, and hail cannot hold ${agent.name} to read-only advice.`);
  }
}

/** The refusal that follows from the policy alone, if any. */
export function policyRefusal(policy: Policy, origin: Origin, agent: Agent): HailError | undefined {
  return originRefusal(policy, origin, agent) ?? pairRefusal(policy, origin, agent);
}

/**
 * The asks that count against the rate. By default the person's count only while they run, which lets a loop in their
 * shell go on, and still ends a ring of agents that have lost their names.
 */
function ratedAsks({ isRateSet }: Policy, sender: string): CountedAsks {
  if (isRateSet) return "all";
  return sender === PERSON ? "running" : "from_agents";
}

/** The refusal that follows from what the journal holds, if any. Exact only under the write lock. */
export function budgetRefusal(
  journal: Journal,
  policy: Policy,
  { sender, thread }: Origin,
  agent: Agent,
): HailError | undefined {
  // A live session's own thread stands for the session, whichever thread the call is in.
  const stopped = [thread, agent.live?.thread].find((id) => id !== undefined && isStopped(journal, id));
  if (stopped) {
    // An agent is not told the way around a guard.
    const way = sender === PERSON ? ` "hail resume ${stopped}" opens it again.` : "";
    return refusal(stoppedNotice(stopped) + way);
  }
  if (sender !== PERSON && asksSincePerson(journal, thread) >= policy.maxCallsPerThread) {
    return refusal(
      `thread ${thread} has had its ${policy.maxCallsPerThread} calls from agents (max_calls_per_thread under [policy]).`,
    );
  }
  return rateRefusal(journal, policy, sender) ?? dailyCapRefusal(journal, agent);
}

export function rateRefusal(
  journal: Journal,
  policy: Policy,
  sender: string,
  startingAsk?: number,
): HailError | undefined {
  const { ratePerMinute } = policy;
  const wait = waitForRoom(journal, ratePerMinute, MINUTE, ratedAsks(policy, sender), startingAsk);
  const reason = `${ratePerMinute} calls were made in the last minute (rate_per_minute under [policy]).`;
  return wait === undefined ? undefined : overBudget(reason, wait);
}
