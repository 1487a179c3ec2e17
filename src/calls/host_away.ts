import type { Failed, Outcome } from "../agents/outcome.ts";
import { HailError, limitOf } from "../base/errors.ts";
import type { Admission } from "./admit.ts";

/** A task's host was out of reach before its agent had started. Its call is still open, so that it can wait. */
export class HostAway extends HailError {
  constructor(readonly admission: Admission, cause: HailError, readonly brokeSetUp = false) {
    super(cause.kind, cause.message, { cause });
  }
}

/** Whether a run behind a pinned key provably never began, for a reason that may pass. */
export function isUnreached(outcome: Outcome): outcome is Failed {
  return outcome.kind === "failed" && outcome.didNoWork && outcome.error.kind === "temporary" &&
    !limitOf(outcome.error);
}
