import { messageOf } from "../../errors.ts";
import { type Answer, CallError } from "../ask.ts";
import type { TaskEnd } from "./records.ts";

export function endOfAnswer({ ok, reply, problem }: Answer): TaskEnd {
  return { status: ok ? "completed" : "failed", result: reply, error: problem };
}

export function endOfError(error: unknown): TaskEnd {
  return {
    status: "failed",
    result: error instanceof CallError ? error.partial : "",
    error: messageOf(error),
  };
}
