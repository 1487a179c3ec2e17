import { countBytes } from "../base/text/characters.ts";
import type { Agent } from "../config/agent.ts";
import { type Job, plainJob } from "../runner/job.ts";
import { commandOf, fillArguments, withExtraArguments } from "./command_line.ts";
import type { Invocation, Setup } from "./invocation.ts";
import { commandWithPromptFile, MAX_ARGUMENT_BYTES } from "./prompt_delivery.ts";

export function remoteOf({ host, target, sshReuse }: Agent): Job["remote"] {
  return host === undefined
    ? undefined
    : { host, isPinned: target.kind === "pinned", reuseConnection: sshReuse };
}

/** What to run to continue the conversation `id` in the program's own interface, where the person sets all else. */
export function terminalJobFor(
  agent: Agent,
  id: string,
  { cwd, options = {} }: Pick<Setup, "cwd" | "options">,
  secretVariables: readonly string[],
): Job {
  const settings = new Map([...agent.settings, ...Object.entries(options), ["session_id", id]]);
  const argv = [settings.get("bin")!, ...fillArguments(agent.preset.session.open, settings)] as const;
  return plainJob({
    argv,
    cwd,
    path: agent.path,
    remote: remoteOf(agent),
    secretVariables,
    timeoutSeconds: Infinity,
  });
}

/** What to run for one call of `agent`. Throws a `usage` error for a prompt that it cannot be given. */
export function jobFor(agent: Agent, call: Invocation): Job {
  const direct = commandOf(agent, call);
  const { fixed } = agent.target;
  const fits = fixed || direct.argv.every((word) => countBytes(word) <= MAX_ARGUMENT_BYTES);
  const command = fits ? direct : commandWithPromptFile(agent, call);
  return {
    ...command,
    ...(fixed ? { input: call.prompt } : command.input === "" && { promptInArguments: call.prompt }),
    remote: remoteOf(agent),
    secretVariables: call.secretVariables,
    path: agent.path,
    cwd: call.cwd ?? agent.cwd,
    sandbox: call.isAdvice ? agent.sandbox : undefined,
    spare: agent.preset.gateway,
    timeoutSeconds: call.timeoutSeconds,
  };
}

/**
 * The job with the dollars that it may spend, if its program can stop at a budget. A lower one of the user's stays. What
 * the call has `spent` in an earlier run comes off either.
 */
export function withBudget({ preset, target }: Agent, job: Job, dollars = Infinity, spent = 0): Job {
  const flag = preset.budgetFlag;
  if (flag === undefined || target.fixed) return job;
  const [program, ...args] = job.argv.flatMap((word) => word.startsWith(`${flag}=`) ? word.split("=") : word);
  const own = args.flatMap((word, i) => word === flag ? Number(args[i + 1]) : []);
  const others = args.filter((word, i) => word !== flag && args[i - 1] !== flag);
  if (dollars === Infinity && (spent === 0 || !own.some(Boolean))) return job;
  const budget = Math.max(Math.min(dollars, ...own.filter(Boolean)) - spent, 1e-6).toFixed(6).replace(
    /\.?0+$/,
    "",
  );
  return { ...job, argv: [program!, ...withExtraArguments(others, preset.args, [flag, budget])] };
}
