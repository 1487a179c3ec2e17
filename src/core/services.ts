import { HailError } from "../base/errors.ts";
import type { Agent } from "../config/agent.ts";
import type { Config } from "../config/config.ts";
import type { Environment } from "../config/environment.ts";
import type { HumanSettings } from "../config/human.ts";
import type { Runner } from "../runner/runner.ts";
import type { DriftReport } from "../store/calls.ts";
import type { Journal } from "../store/journal.ts";
import type { KeptFinding } from "../store/kept_calls.ts";

/** The way that a request came in. */
export type Face = "cli" | "tui" | "library" | "telegram" | "page" | "mcp" | "http";

/** A server's caller is never the person, even one that gives no name. */
export function isServer(face: Face): boolean {
  return face === "mcp" || face === "http";
}

/** The outside world, as a face hands it to a capability. */
export interface Services {
  readonly environment: Environment;
  readonly config: Config;
  readonly runner: Runner;
  /** Opens the journal on first use. */
  readonly journal: () => Journal;
  readonly face: Face;
  /** The caller's conversation, where its request names one. */
  readonly conversation?: string;
  /** A digest of the MCP call that is being served. */
  readonly toolCall?: string;
  /** True for what a call's agent asks through this process. The caller may not be waiting for that call. */
  readonly isForAgent?: boolean;
  /** Absent where no live session or mission may be reached, as behind a pinned key. */
  readonly extensions?: Extensions;
  /** Tells the caller of something that did not stop the work. */
  readonly warn: (message: string) => void;
  /** Tells the caller how the work is done, where nothing is amiss. Without it, `warn` does. */
  readonly inform?: (message: string) => void;
}

/** The outside world, for reaching the person. */
export interface HumanServices extends Omit<Services, "config"> {
  readonly settings: HumanSettings;
}

/** What an approval of the call is bound to. */
export interface MissionTerms {
  readonly id: string;
  readonly version: number;
  readonly objective: string;
  readonly criteria: readonly string[];
}

/** A call that is to run under a mission. */
export interface UnassignedCall {
  readonly agent: Agent;
  /** The caller, and the lease of the call that the caller is working on. */
  readonly origin: { readonly sender: string; readonly lease?: string };
  /** Its ask, if that is already recorded and has its lease. */
  readonly ownAsk?: number;
  readonly cwd?: string;
  /** Whether a worktree stands in for `cwd`. */
  readonly isInWorktree?: boolean;
  /** Without any, it serves all that it may. */
  readonly criteria?: readonly string[];
  /** For an approved call, the mission as the person was shown it. */
  readonly approved?: MissionTerms;
}

/** What a call knows of its mission. */
export interface Assignment {
  readonly mission: MissionTerms;
  readonly lease: string;
  readonly mayWrite: boolean;
  /** Where the agent is to run, if hail can choose that. */
  readonly cwd?: string;
  /** The contract, as lines of the prompt. */
  readonly missionLines: readonly string[];
  /** To be called in the transaction that records the ask. Returns why there is no lease, if there is none. */
  readonly takeLease: (thread: string) => HailError | undefined;
  /** Why the call must end, once its lease no longer holds. */
  readonly orderToEnd: () => HailError | undefined;
  /**
   * Looks at the project, or at the worktree that holds `folder`. The function that it resolves to looks again, and
   * records the difference. Neither throws.
   */
  readonly watch: (
    askId: number,
    signal: AbortSignal,
    folder?: string,
    kept?: Findings,
  ) => Promise<() => Promise<DriftReport>>;
  /** To be called once the call is closed. A lease that this misses is released when somebody next looks. */
  readonly release: () => void;
}

/**
 * What a call needs of live sessions and missions. Both are built on calls, so a face hands them in. Each loads its code
 * on first use, and a plain ask pays for neither.
 */
export interface Extensions {
  /** The agent that `live:NAME` stands for. Throws `not_found` unless that session is shared. */
  readonly liveAgent: (name: string, services: Services) => Promise<Agent>;
  /** Resolves to the function that puts a call under the active mission, or under its parent's lease. */
  readonly missions: () => Promise<(call: UnassignedCall, services: Services) => Assignment>;
}

export function extensionsOf({ extensions }: Services): Extensions {
  if (extensions) return extensions;
  throw new HailError("refused", "live sessions and missions cannot be reached from here. Do not retry.");
}

/** What the holders of one call share. `once` gives each of them what `find` gave the first. */
export interface Findings {
  once(name: KeptFinding, find: () => Promise<string>): Promise<string>;
}
