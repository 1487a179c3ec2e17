import { failed, type Outcome } from "../../agents/outcome.ts";
import { type Run, TICK_MS } from "../../agents/run_agent.ts";
import { settlesWithin } from "../../base/async.ts";
import { CHECK_STEP, checkFailureText, type CheckReport } from "../../base/check.ts";
import { asHailError } from "../../base/errors.ts";
import type { Event } from "../../base/event.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import { contextVariables } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { isRacing } from "../../store/races.ts";
import type { Admission } from "../admit.ts";
import type { KeptCall } from "../kept_call.ts";
import { type CheckRun, runCheckCommand } from "./run_command.ts";

interface CheckHooks {
  /** For a call that is kept on its host, as its check then is. */
  readonly kept?: KeptCall;
  readonly signal: AbortSignal;
  readonly onEvent: (event: Event) => void;
  /** Called a few times a second. It aborts `signal` once somebody has ordered the call to end. */
  readonly onTick: () => void;
}

/**
 * Runs the call's check where its agent ran, and gives the outcome in the light of it. An agent that fell short, as one
 * that was denied a tool, may still have done the work, so its check runs too. It keeps its own outcome, but
 * for a racer that was denied a tool and has passed, since only the check judges a race.
 */
export async function checkCall(
  command: string,
  admission: Admission,
  { outcome, denied }: Pick<Run, "outcome" | "denied">,
  services: Services,
  { kept, signal, onEvent, onTick }: CheckHooks,
): Promise<{ outcome: Outcome; check?: CheckReport }> {
  if (outcome.kind === "failed" || (outcome.problem && !outcome.shortfall)) return { outcome };
  onEvent({ kind: "tool_start", ...CHECK_STEP, text: JSON.stringify({ command }) });
  // The answer must outlive a kill during the check.
  onTick();
  const { agent, origin, mode, settings, fresh: { job } } = admission.plan;
  const { cwd, remote, path, secretVariables, timeoutSeconds } = job;
  // The check runs what the agent has written, so a hail inside it must not pass for the person.
  const variables = contextVariables(agent.name, origin, mode);
  const place = { cwd, remote, path, secretVariables, timeoutSeconds, variables };
  const startedAt = performance.now();
  const run = (): Promise<CheckRun> =>
    runCheckCommand(command, place, kept?.runner ?? services.runner, signal).catch((error) => {
      const output = maskSecrets(asHailError(error).message);
      return { exitCode: undefined, wasStopped: false, output, longOutput: output };
    });
  const running = settings.worktree
    ? (await import("../workspace/without_traces.ts")).withoutTraces(admission, services, signal, run, kept)
    : run();
  while (!await settlesWithin(running, TICK_MS)) onTick();
  const { exitCode, wasStopped, output, longOutput } = await running;
  const passed = exitCode === 0;
  onEvent({ kind: "tool_end", ...CHECK_STEP, text: longOutput, isOk: passed });
  if (wasStopped && signal.aborted) return { outcome: failed(asHailError(signal.reason), outcome.reply) };
  const check = {
    command: maskSecrets(command),
    passed,
    ...exitCode !== undefined && { exit_code: exitCode },
    ...wasStopped && { timed_out: true as const },
    seconds: Math.round(performance.now() - startedAt) / 1000,
    output,
  };
  if (passed && outcome.shortfall === "blocked" && isRacing(services.journal(), admission.askId)) {
    services.warn(`${agent.name} was denied: ${denied.join(", ")}. Its work passed the check all the same.`);
    return { outcome: { ...outcome, problem: undefined, shortfall: undefined }, check };
  }
  if (passed) return { outcome, check };
  const problem = [outcome.problem, checkFailureText(check)].filter(Boolean).join("\nAlso, ");
  return { outcome: { ...outcome, problem, shortfall: outcome.shortfall ?? "check_failed" }, check };
}
