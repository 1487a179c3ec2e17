import { asHailError, cutoffOf } from "../../base/errors.ts";
import { type Answer, partialOf } from "../ask.ts";
import type { TaskEnd } from "./records.ts";

export function endOfAnswer({ ok, reply: result, problem: error }: Answer): TaskEnd {
  return ok ? { status: "completed", result } : { status: "failed", result, error, failure: "agent_error" };
}

export function endOfError(thrown: unknown): TaskEnd {
  const { message: error, kind: failure } = asHailError(thrown);
  // Under another program's lock, the order to cancel is not in the journal.
  const status = cutoffOf(thrown) === "cancelled" ? "cancelled" : "failed";
  return { status, result: partialOf(thrown), error, failure };
}
