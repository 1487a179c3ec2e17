import { asHailError } from "../../errors.ts";
import { type Answer, CallError } from "../ask.ts";
import type { TaskEnd } from "./records.ts";

export function endOfAnswer({ ok, reply: result, problem: error }: Answer): TaskEnd {
  return ok ? { status: "completed", result } : { status: "failed", result, error, failure: "agent_error" };
}

export function endOfError(thrown: unknown): TaskEnd {
  const { message: error, kind: failure } = asHailError(thrown);
  return { status: "failed", result: thrown instanceof CallError ? thrown.partial : "", error, failure };
}
