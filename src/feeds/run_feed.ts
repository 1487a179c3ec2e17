import { programProblem } from "../agents/program_problem.ts";
import { HailError } from "../base/errors.ts";
import { maskedEnd } from "../base/text/mask_secrets.ts";
import { shellPath } from "../base/text/shell_quote.ts";
import type { Agent } from "../config/agent.ts";
import type { Services } from "../core/services.ts";
import { collectOutput } from "../runner/collect_output.ts";
import { type Job, plainJob } from "../runner/job.ts";

const LONGEST_SECONDS = 60;
const OUTPUT = { characters: 16_000_000, beyond: "stop" } as const;

/** Whose feed is read, and with what. */
export interface FeedContext {
  readonly agent: Agent;
  readonly services: Pick<Services, "runner" | "config" | "warn">;
  readonly signal: AbortSignal;
}

export interface FeedOutput {
  readonly code: number;
  readonly stdout: string;
  /** The end of it, masked and on one line. */
  readonly stderr?: string;
}

/** Lines of sh, because only the agent's machine knows what `~` stands for. */
function folderExports({ feed }: Agent): string {
  return Object.entries({ HERMES_HOME: feed?.hermesHome, HAIL_MAILBOX: feed?.mailbox })
    .flatMap(([name, folder]) => folder ? `export ${name}=${shellPath(folder)}` : []).join("\n");
}

/** Runs a program where the agent lives. Throws unless it ran to its end within the limits. */
export async function runFeed(
  { agent, services, signal }: FeedContext,
  program: Pick<Job, "argv"> & Partial<Pick<Job, "input" | "variables" | "programWord" | "cwd">>,
): Promise<FeedOutput> {
  const timeoutSeconds = Math.min(agent.timeoutSeconds ?? LONGEST_SECONDS, LONGEST_SECONDS);
  const job = plainJob({
    cwd: agent.cwd,
    ...program,
    script: folderExports(agent),
    remote: agent.host ? { host: agent.host, isPinned: false, reuseConnection: agent.sshReuse } : undefined,
    secretVariables: services.config.secretVariables,
    path: agent.path,
    timeoutSeconds,
  });
  const { ending, output: stdout, isCut } = await collectOutput(services.runner, job, signal, OUTPUT);
  signal.throwIfAborted();
  if (isCut) {
    throw feedFailure(
      `its feed printed over ${OUTPUT.characters / 1e6} million characters. Have it list less.`,
    );
  }
  if (ending.kind === "not_started") throw ending.error;
  if (ending.kind === "stopped") {
    throw new HailError("temporary", `its feed did not answer within ${timeoutSeconds} s. Try again later.`);
  }
  if (ending.kind === "disconnected") {
    throw new HailError("temporary", `the connection to ${agent.host} broke. Try again.`);
  }
  const problem = programProblem(agent, ending.check);
  if (problem) throw feedFailure(problem);
  return { code: ending.code, stdout, stderr: maskedEnd(ending.stderr, 300) || undefined };
}

export function feedFailure(problem: string): HailError {
  return new HailError("other", problem);
}
