import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { findProgram } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import { answer, YES } from "../../decisions/answering.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { plainJob } from "../../runner/job.ts";
import { cancelChallenge } from "../../store/challenges.ts";
import { setHolder } from "../../store/decisions.ts";
import { gateRequired, ownerUnavailable, Refusal } from "../refusal.ts";
import { applyChange, type GateAttempt, issueChallenge, recordIssued } from "./change.ts";

const PROGRAM = "fprintd-verify";
const TOUCH_SECONDS = 30;
const OUTPUT = { characters: 10_000, beyond: "keep end" } as const;

/** Throws a `Refusal` unless the reader reports the owner's finger. */
async function verifyFinger(path: string, { runner, config }: Services, signal: AbortSignal): Promise<void> {
  const { secretVariables } = config;
  const job = plainJob({ argv: [path], secretVariables, timeoutSeconds: TOUCH_SECONDS });
  const { ending, output } = await collectOutput(runner, job, signal, OUTPUT);
  signal.throwIfAborted();
  const again = "Ask the owner to touch the reader, and call again.";
  if (ending.kind === "stopped") {
    const message = `no finger was read within ${TOUCH_SECONDS} s. ${again}`;
    throw gateRequired(message, { detail: "presence_timeout" });
  }
  // Older versions exit 0 whatever the result.
  const result = [...output.matchAll(/^Verify result: (\S+)/gm)].at(-1)?.[1];
  if (ending.kind === "exited" && ending.code === 0 && result === "verify-match") return;
  if (result) {
    throw gateRequired(`the fingerprint was not accepted. ${again}`, { detail: "presence_no_match" });
  }
  const said = ending.kind === "not_started" ? ending.error.message : ending.stderr || output;
  throw ownerUnavailable(
    `${PROGRAM} read no finger (${excerpt(plainText(said), 200) || "it said nothing"}). ` +
      "The owner must check the reader, or run fprintd-enroll.",
  );
}

/** The mode `presence`, in which the call waits for the owner's finger. */
export async function byFingerprint<T>(attempt: GateAttempt<T>): Promise<T> {
  const { services, signal } = attempt;
  const program = findProgram(PROGRAM, services.environment);
  if (!program) {
    throw ownerUnavailable(
      `${PROGRAM} is not on PATH. The owner must install fprintd, or choose another gate under [missions].`,
    );
  }
  const journal = services.journal();
  const seconds = 2 * TOUCH_SECONDS;
  const challenge = issueChallenge(attempt, { gate: "presence", channel: "fprintd", seconds });
  if (challenge instanceof Refusal) throw challenge;
  try {
    recordIssued(journal, challenge);
    await verifyFinger(program, services, signal);
    return journal.transaction(() => {
      answer(journal, challenge.id, YES, { transport: "fingerprint" });
      return applyChange(attempt, { gate: "presence" }, challenge);
    });
  } catch (error) {
    const isUnavailable = error instanceof Refusal && error.code === "owner_channel_unavailable";
    cancelChallenge(journal, challenge, isUnavailable ? "not_asked" : "not_answered");
    throw error;
  } finally {
    setHolder(journal, challenge.id, null);
  }
}
