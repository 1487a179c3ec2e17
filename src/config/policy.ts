import { count, listOf, oneOf, readClosedTable, readMap, table, text, yesOrNo } from "./fields.ts";

/** `work` is to consult, to reach the person, to use the mission tools and to end one's own work. */
export const ACCESS_LEVELS = ["none", "read", "work", "all"] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export interface Policy {
  readonly maxHops: number;
  readonly maxCallsPerThread: number;
  readonly ratePerMinute: number;
  /** Whether the user has set the rate, which then counts all of the person's asks too. */
  readonly isRateSet: boolean;
  readonly strictAdvice: boolean;
  /** Without it, an agent that hail started has `work`, and any other `all`. */
  readonly cliAccess?: Access;
  /** For an agent with an entry, the only agents that it may consult. */
  readonly talk: ReadonlyMap<string, readonly string[]>;
  /** For each agent, the agents that it may ask to act. */
  readonly act: ReadonlyMap<string, readonly string[]>;
}

export const POLICY_FIELDS = {
  max_hops: count,
  max_calls_per_thread: count,
  rate_per_minute: count,
  strict_advice: yesOrNo,
  cli_access: oneOf(...ACCESS_LEVELS),
  talk: table,
  act: table,
};

const agentNames = listOf(text, 'a list of agents, such as ["claude"]');

export function readPolicy(value: unknown): Policy {
  const policy = readClosedTable(value, POLICY_FIELDS, ["policy"]);
  return {
    maxHops: policy.max_hops ?? 3,
    maxCallsPerThread: policy.max_calls_per_thread ?? 12,
    ratePerMinute: policy.rate_per_minute ?? 30,
    isRateSet: policy.rate_per_minute !== undefined,
    strictAdvice: policy.strict_advice ?? false,
    cliAccess: policy.cli_access,
    talk: readMap(policy.talk, agentNames, ["policy", "talk"]),
    act: readMap(policy.act, agentNames, ["policy", "act"]),
  };
}
