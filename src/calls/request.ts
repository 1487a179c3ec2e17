import type { PermissionLevel } from "../config/agent.ts";
import { isName, NAME_RULE } from "../config/names.ts";
import type { Options } from "../config/profiles.ts";
import { HailError } from "../errors.ts";
import { excerpt } from "../text/characters.ts";

/** A text that goes with the message. */
export interface ContextFile {
  /** As the caller gave it. */
  readonly name: string;
  readonly text: string;
}

/** Where a caller says that it stands. */
export interface Placement {
  /** A thread to continue, or the name for a new one. */
  readonly thread?: string;
  readonly mode?: string;
  /** The caller's name, where the environment does not give one. */
  readonly from?: string;
  /** The hop at which the caller was asked. */
  readonly hop?: number;
}

export interface AskRequest extends Placement {
  readonly agent?: string;
  /** Chooses the agent, where none is named. */
  readonly skill?: string;
  /** Uses the caller's last thread with the agent in this project. */
  readonly continuesThread?: boolean;
  readonly message: string;
  readonly context?: readonly ContextFile[];
  readonly profile?: string;
  /** These win over the profile's. */
  readonly options?: Options;
  readonly cwd?: string;
  readonly timeoutSeconds?: number;
  readonly permissions?: PermissionLevel;
  /** For the agent's program, as they are. Only the person may give them. */
  readonly extraArguments?: readonly string[];
  /** For a call of a council. The message quotes the exchanges of `quotedAsks`, so the history need not repeat them. */
  readonly council?: { readonly quotedAsks: readonly number[] };
  /** Skips the person's own approval of an `execute`, and the agent's approval prompts where it can. */
  readonly yolo?: boolean;
  /** Runs under the active mission, for these of its criteria or else for all. */
  readonly mission?: { readonly criteria: readonly string[] };
}

const MAX_DECLARED_HOP = 100;

export function isThreadId(id: string): boolean {
  return /^[\w-]{1,40}$/.test(id);
}

function checkThreadId(id: string): void {
  if (isThreadId(id)) return;
  throw new HailError(
    "usage",
    `"${excerpt(id, 50)}" is not a thread id. Use 1 to 40 of A-Z, a-z, 0-9, _ and -.`,
  );
}

export function checkPlacement({ thread, from, hop }: Placement): void {
  if (thread !== undefined) checkThreadId(thread);
  if (from !== undefined && !isName(from)) {
    throw new HailError("usage", `"${excerpt(from, 50)}" is not a sender's name. Use ${NAME_RULE}.`);
  }
  if (hop !== undefined && !(Number.isInteger(hop) && hop >= 0 && hop <= MAX_DECLARED_HOP)) {
    throw new HailError(
      "usage",
      `hop ${hop} is out of range. Give a whole number from 0 to ${MAX_DECLARED_HOP}.`,
    );
  }
}

/** A criterion implies the mission, since dropping it would run the call without its contract. */
export function missionPart(isWanted = false, criteria: readonly string[] = []): AskRequest["mission"] {
  return isWanted || criteria.length > 0 ? { criteria } : undefined;
}

export function checkMessage(message: string): void {
  if (message.trim() === "") throw new HailError("usage", "the message is empty. Say what you want to ask.");
  if (message.includes("\0")) {
    throw new HailError(
      "usage",
      "the message holds a NUL byte, so it is not text. Send text, or a file's path.",
    );
  }
}
