import { orAfter } from "../base/async.ts";
import { shellCommand } from "../base/text/shell_quote.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { hailHome } from "../config/environment.ts";
import { type Ending, type Job, plainJob, type RunOptions, type Survey, SURVEY_STEP_SECONDS } from "./job.ts";
import { placeOf, runLocally } from "./local.ts";
import { SH } from "./local_shell.ts";
import type { SpawnContext } from "./spawn_context.ts";

const SIGN_OF_LIFE_MS = 500;

interface SurveyStep {
  readonly step: "before" | "after";
  readonly folder: string;
  readonly cwd: string;
  readonly path: Job["path"];
  /** For a second step in place of a process that has died. */
  readonly isLate?: boolean;
}

const signOfLifeIn = (folder: string): string => `${folder}/alive`;

/** Renews a file's time until the result is called. After a kill the watchdog does so once more, which a reboot prevents. */
async function giveSignsOfLife(
  file: string,
  key: string,
  { watchdog }: SpawnContext,
): Promise<() => void> {
  await Deno.writeTextFile(file, "", { mode: 0o600 }).catch(() => {});
  const renew = (): Promise<void> => Deno.writeTextFile(file, "\n", { create: false }).catch(() => {});
  await watchdog.arm(key, shellCommand(["touch", "-c", file]));
  const timer = setInterval(renew, SIGN_OF_LIFE_MS);
  return () => clearInterval(timer);
}

/** Runs one step of `survey` on this machine. True if it succeeded. */
export async function runSurveyStep(
  survey: Survey,
  { step, folder, cwd, path, isLate }: SurveyStep,
  signal: AbortSignal,
  run: (job: Job, options: RunOptions) => Promise<Ending>,
): Promise<boolean> {
  const argv = [
    SH,
    "-c",
    survey.script,
    "hail",
    step,
    folder,
    ...isLate ? [signOfLifeIn(folder)] : [],
  ] as const;
  const job = plainJob({ argv, cwd, path, secretVariables: [], timeoutSeconds: SURVEY_STEP_SECONDS });
  let said = "";
  const onOutput = (text: string): void => void (said += text);
  const ending = await run(job, { signal: orAfter(signal, SURVEY_STEP_SECONDS), onOutput });
  if (!signal.aborted) said.split("\n").slice(0, -1).forEach((line) => survey.onLine(line));
  survey.onStep?.();
  return ending.kind === "exited" && ending.code === 0;
}

/** Runs a job on this machine between the two steps of `survey`. The far side's version is ssh/survey.sh. */
export async function runSurveyed(
  job: Job,
  survey: Survey,
  options: RunOptions,
  context: SpawnContext,
): Promise<Ending> {
  const key = randomHex(16);
  const folder = survey.keptIn ?? `${hailHome(context.environment)}/surveys/${key}`;
  const runStep = (step: "before" | "after", cwd: string, signal: AbortSignal): Promise<boolean> =>
    runSurveyStep(
      survey,
      { step, folder, cwd, path: job.path },
      signal,
      (job, options) => runLocally(job, options, context),
    );

  const removal = shellCommand(["rm", "-rf", folder]);
  // Twice, because a step that is being ended at the same time may still write.
  if (!survey.keptIn) await context.watchdog.arm(key, `{ ${removal}; sleep 1; ${removal}; }`);
  let endSigns: (() => void) | undefined;
  try {
    const hasBegun = await runStep("before", placeOf(job, context).cwd, options.signal);
    if (options.signal.aborted) return { kind: "stopped", isConfirmed: true, stderr: "" };
    if (hasBegun && survey.keptIn) endSigns = await giveSignsOfLife(signOfLifeIn(folder), key, context);
    const ending = await runLocally(job, options, context);
    if (hasBegun) await runStep("after", "/", new AbortController().signal);
    return ending;
  } finally {
    endSigns?.();
    await Deno.remove(folder, { recursive: true }).catch(() => {});
    await context.watchdog.disarm(key);
  }
}
