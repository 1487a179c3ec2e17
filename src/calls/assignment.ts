// What a call knows of its mission. The rules are in ../missions/, which is loaded only for a call that has one.

import type { HailError } from "../base/errors.ts";

/** What an approval of the call is bound to. */
export interface MissionTerms {
  readonly id: string;
  readonly version: number;
  readonly objective: string;
  readonly criteria: readonly string[];
}

/** What a call really changed. The names are those of the JSON output. */
export type DriftReport =
  & { readonly mission_id: string; readonly session_id: string }
  & (
    /** `drift` holds the first of the `drift_count` paths. */
    | {
      readonly checked: true;
      readonly changed: number;
      readonly drift_count: number;
      readonly drift: readonly string[];
      /** The first of the `skipped_count` folders that were too large to compare. Absent if none was. */
      readonly skipped?: readonly string[];
      readonly skipped_count?: number;
    }
    | { readonly checked: false; readonly reason: string }
  );

export interface Assignment {
  readonly terms: MissionTerms;
  readonly lease: string;
  readonly mayWrite: boolean;
  /** Where the agent is to run, if hail can choose that. */
  readonly cwd?: string;
  /** The contract, as lines of the prompt. */
  readonly briefing: readonly string[];
  /** To be called in the transaction that records the ask. Returns why there is no lease, if there is none. */
  readonly takeLease: (thread: string) => HailError | undefined;
  /** Why the call must end, once its lease no longer holds. */
  readonly orderToEnd: () => HailError | undefined;
  /** Looks at the project. The function that it resolves to looks again, and records the difference. Neither throws. */
  readonly watch: (askId: number, signal: AbortSignal) => Promise<() => Promise<DriftReport>>;
  /** To be called once the call is closed. A lease that this misses is released when somebody next looks. */
  readonly release: () => void;
}
