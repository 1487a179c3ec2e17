import { asHailError, HailError } from "../base/errors.ts";
import type { Agent } from "../config/agent.ts";
import type { Ending } from "../runner/job.ts";
import {
  type CleanReading,
  failed,
  type Given,
  judgeDisconnect,
  judgeExit,
  judgeStop,
  type Outcome,
} from "./outcome.ts";
import type { Exit } from "./readers/reader.ts";
import { CLEAN_EXIT, type ReplyInProgress } from "./reply_in_progress.ts";

export function tooMuchOutput({ name }: Agent): HailError {
  const next = "Have it write large results to a file.";
  return new HailError("could_not_run", `${name} was stopped because it printed more than 8 MiB. ${next}`);
}

export function saysConversationIsGone(
  { preset: { session } }: Agent,
  reading: CleanReading,
  exit: Exit,
): boolean {
  if (exit.code === 0 || session.lost === undefined || !(reading.didNoWork ?? reading.text === "")) {
    return false;
  }
  return new RegExp(session.lost).test(`${reading.text.slice(0, 1000)}\n${exit.stderr}`);
}

/** `reading` is there if the program ran to its end, or its answer came whole whatever happened afterwards. */
export function judgeRun(
  agent: Agent,
  ending: Ending,
  reply: ReplyInProgress,
  reading: CleanReading | undefined,
  stop: AbortSignal,
  given: Given,
): Outcome {
  if (ending.kind === "not_started") return failed(ending.error, "", ending.isProven);
  if (reply.isOverLimit) {
    const isConfirmed = ending.kind !== "stopped" || ending.isConfirmed;
    const stopped = { ...ending, kind: "stopped", isConfirmed } as const;
    return judgeStop(agent, tooMuchOutput(agent), reply.excerpt(), stopped);
  }
  if (reading) return judgeExit(agent, reading, ending.kind === "exited" ? ending : CLEAN_EXIT, given);
  if (ending.kind === "stopped") return judgeStop(agent, asHailError(stop.reason), reply.partial(), ending);
  if (ending.kind === "disconnected" && ending.error) return failed(ending.error, reply.partial());
  return judgeDisconnect(agent, reply.partial(), ending.stderr);
}
