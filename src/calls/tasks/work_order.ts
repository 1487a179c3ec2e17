import type { Origin } from "../../core/origin.ts";
import type { CallRequest } from "../frozen_call.ts";

/** What a sender leaves for its worker: a call that is already admitted. */
export interface WorkOrder {
  readonly request: CallRequest;
  readonly origin: Origin;
  readonly agent: string;
  readonly askId: number;
  /** The sender's own folder. */
  readonly sentFrom: string;
  /** How often the link has broken while its worktree was being made. */
  readonly brokenSetUps?: number;
}
