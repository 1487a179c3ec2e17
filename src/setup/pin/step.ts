import { asHailError, HailError } from "../../base/errors.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { Services } from "../../core/services.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { type Job, plainJob } from "../../runner/job.ts";

const STEP_SECONDS = 60;

export interface PinContext {
  readonly services: Services;
  readonly signal: AbortSignal;
  /** Gets each change as soon as it is made, so that the person sees all of them even after a failure. */
  readonly report: (line: string) => void;
}

export interface StepOutput {
  readonly code: number;
  readonly stdout: string;
  /** Its stderr, fit for a message. */
  readonly said: string;
}

/** Runs a program here, or on `remote`. Throws unless it ran to its end. */
export async function runStep(
  argv: Job["argv"],
  { services: { runner, config }, signal }: PinContext,
  remote?: Job["remote"],
): Promise<StepOutput> {
  const { secretVariables } = config;
  const job = plainJob({ argv, remote, secretVariables, timeoutSeconds: STEP_SECONDS });
  const { ending, output: stdout } = await collectOutput(runner, job, signal);
  signal.throwIfAborted();
  if (ending.kind === "not_started") throw ending.error;
  if (ending.kind !== "exited") {
    throw new HailError("temporary", `${remote?.host ?? argv[0]} stopped answering. Try again.`);
  }
  if (!remote && ending.check?.verdict === "no-program") {
    throw new HailError("could_not_run", `${argv[0]} is not on PATH. Install the OpenSSH client.`);
  }
  return { code: ending.code, stdout, said: maskedExcerpt(ending.stderr, 600) };
}

/** The host with the person's own key. No connection of that key is left open afterwards. */
export function withFullKey(host: string | undefined): Job["remote"] {
  return host === undefined ? undefined : { host, isPinned: false, reuseConnection: false };
}

/** Runs steps that change things. If one fails, the error ends with `next`. */
export async function inSteps(next: string, steps: () => Promise<void>): Promise<void> {
  try {
    await steps();
  } catch (cause) {
    const { kind, message } = asHailError(cause);
    throw new HailError(kind, `${message}\nOnly the changes listed so far were made. ${next}`, { cause });
  }
}
