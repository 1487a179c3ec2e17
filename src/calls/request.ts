import type { HashedAttachment } from "../base/attachment.ts";
import type { JsonObject } from "../base/text/json.ts";
import type { PermissionLevel } from "../config/agent.ts";
import type { Options } from "../config/profiles.ts";
import type { Origin, Placement } from "../core/origin.ts";

/** A text that goes with the message. */
export interface ContextFile {
  /** As the caller gave it. */
  readonly name: string;
  readonly text: string;
}

/** All that goes with a message, beside its words. */
export interface Inputs {
  readonly context?: readonly ContextFile[];
  readonly attachments?: readonly HashedAttachment[];
  /** The JSON Schema that the reply must fit. It has been checked. */
  readonly schema?: JsonObject;
}

export interface AskRequest extends Placement, Inputs {
  readonly agent?: string;
  /** Chooses the agent, where none is named. */
  readonly skill?: string;
  /** Uses the caller's last thread with the agent in this project. */
  readonly continuesThread?: boolean;
  /** Waits for the agent's open calls in the thread, even where it comes from inside a call. */
  readonly isNextTurn?: boolean;
  readonly message: string;
  /** For a task. The same request with the same ref gives the task that it already started. */
  readonly ref?: string;
  /** For a task: the tasks that must succeed first, and whose results it is given. */
  readonly after?: readonly string[];
  /** For a task: its earliest start, as the caller wrote it. */
  readonly at?: string;
  /** For a task: carries on after a usage limit, once that has reset. */
  readonly waitsForLimit?: boolean;
  readonly profile?: string;
  /** These win over the profile's. */
  readonly options?: Options;
  readonly cwd?: string;
  /** Runs in a git worktree of its own. A follow-up stays in its worktree without this. */
  readonly worktree?: boolean;
  readonly timeoutSeconds?: number;
  readonly permissions?: PermissionLevel;
  /** A line of sh to run in the agent's folder once it has answered. Its failure is the call's. */
  readonly check?: string;
  /** The person waits at a terminal, and can answer the agent's prompts there. */
  readonly isFromTerminal?: boolean;
  /** For the agent's program, as they are. Only the person may give them. */
  readonly extraArguments?: readonly string[];
  readonly council?: {
    /** The council's caller, who is identified once for all its members. */
    readonly origin: Origin;
    /** The message quotes the exchanges of these asks, so the history need not repeat them. */
    readonly quotedAsks: readonly number[];
  };
  /** The call whose request this tries again, and its caller if that is kept. Nothing is taken from other calls. */
  readonly earlierTry?: {
    readonly ask: number;
    readonly origin?: Origin;
    /** Within one task: how often that has waited for a usage limit. Absent for a retry. */
    readonly limitWaits?: number;
  };
  /** Skips the person's own approval of an `execute`, and the agent's approval prompts where it can. */
  readonly yolo?: boolean;
  /** Runs under the active mission, for these of its criteria or else for all. */
  readonly mission?: { readonly criteria: readonly string[] };
}

/** A criterion implies the mission, since dropping it would run the call without its contract. */
export function missionPart(isWanted = false, criteria: readonly string[] = []): AskRequest["mission"] {
  return isWanted || criteria.length > 0 ? { criteria } : undefined;
}

/** A long message, such as a piped diff, is kept for its thread as context is. */
export function isLongMessage(message: string): boolean {
  return message.length > 8000;
}
