import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { isName, isThreadId, NAME_RULE } from "../config/names.ts";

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

const MAX_DECLARED_HOP = 100;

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
