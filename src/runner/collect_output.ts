import { orAfter } from "../base/async.ts";
import type { Ending, Job } from "./job.ts";
import type { Runner } from "./runner.ts";

export interface OutputLimit {
  readonly characters: number;
  readonly beyond: "keep start" | "keep end" | "stop";
}

export interface Collected {
  readonly ending: Ending;
  readonly output: string;
  /** Whether the job printed more than the limit. */
  readonly isCut: boolean;
}

const NO_LIMIT: OutputLimit = { characters: Infinity, beyond: "keep start" };

/** Runs a job for what it prints. It is stopped after its `timeoutSeconds`, or when `signal` aborts. */
export async function collectOutput(
  runner: Pick<Runner, "run">,
  job: Job,
  signal: AbortSignal,
  { characters, beyond }: OutputLimit = NO_LIMIT,
): Promise<Collected> {
  const tooLarge = new AbortController();
  let output = "";
  let isCut = false;
  const ending = await runner.run(job, {
    signal: orAfter(AbortSignal.any([signal, tooLarge.signal]), job.timeoutSeconds),
    onOutput(text) {
      isCut ||= output.length + text.length > characters;
      if (isCut && beyond === "keep end") output = (output + text).slice(-characters);
      else output += text.slice(0, characters - output.length);
      if (isCut && beyond === "stop") tooLarge.abort();
    },
  });
  return { ending, output, isCut };
}
