// What a call knows of its mission. The rules are in ../missions/, which is loaded only for a call that has one.

import type { HailError } from "../base/errors.ts";
import type { DriftReport } from "../store/calls.ts";

/** What an approval of the call is bound to. */
export interface MissionTerms {
  readonly id: string;
  readonly version: number;
  readonly objective: string;
  readonly criteria: readonly string[];
}

export interface Assignment {
  readonly terms: MissionTerms;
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
  /** Looks at the project. The function that it resolves to looks again, and records the difference. Neither throws. */
  readonly watch: (askId: number, signal: AbortSignal) => Promise<() => Promise<DriftReport>>;
  /** To be called once the call is closed. A lease that this misses is released when somebody next looks. */
  readonly release: () => void;
}
