// The only place where hail runs a check: that of a call, or one that a mission's contract names.

import { clipStart } from "../../base/text/characters.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { type Ending, type Job, plainJob } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import type { Runner } from "../../runner/runner.ts";

/** With the ellipsis. */
const SHOWN_CHARACTERS = 2000;
const STEP_CHARACTERS = 16_000;
/** Far more is kept than shown, so that a secret which starts before the cut is still recognised. */
const OUTPUT = { characters: 64 * 1024, beyond: "keep end" } as const;

type CheckPlace =
  & Pick<Job, "secretVariables" | "timeoutSeconds">
  & Partial<Pick<Job, "cwd" | "remote" | "path" | "variables">>;

export interface CheckRun {
  /** Absent where it did not run to its end. */
  readonly exitCode?: number;
  /** By its time limit, or by `signal`. */
  readonly wasStopped: boolean;
  /** The end of stdout and stderr together, masked. */
  readonly output: string;
  /** The same, from further back. */
  readonly longOutput: string;
}

function lastWords(ending: Ending): string {
  if (ending.kind === "not_started") return ending.error.message;
  return ending.stderr + (ending.kind === "disconnected" ? "\nThe connection broke." : "");
}

/** Runs a line of sh until it ends, its time is up or `signal` aborts. */
export async function runCheckCommand(
  command: string,
  place: CheckPlace,
  runner: Pick<Runner, "run">,
  signal: AbortSignal,
): Promise<CheckRun> {
  const job = plainJob({ ...place, argv: [SH, "-c", command], script: "exec 2>&1" });
  const { ending, output } = await collectOutput(runner, job, signal, OUTPUT);
  const text = maskSecrets(plainText(output + lastWords(ending))).trimEnd();
  return {
    exitCode: ending.kind === "exited" ? ending.code : undefined,
    wasStopped: ending.kind === "stopped",
    output: clipStart(text, SHOWN_CHARACTERS - 1),
    longOutput: clipStart(text, STEP_CHARACTERS),
  };
}
