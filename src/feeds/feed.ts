// What every source of jobs and reports gives, and how it runs its program.
// Every text here is an agent's, and free of control characters. Times are Unix seconds.

import { programProblem } from "../agents/program_problem.ts";
import { HailError } from "../base/errors.ts";
import type { JsonObject } from "../base/text/json.ts";
import { maskedEnd } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { shellPath } from "../base/text/shell_quote.ts";
import type { Agent } from "../config/agent.ts";
import type { Services } from "../core/services.ts";
import { collectOutput } from "../runner/collect_output.ts";
import { type Job, plainJob } from "../runner/job.ts";

export interface ScheduledJob {
  readonly agent: string;
  readonly id?: string;
  readonly name?: string;
  readonly state?: string;
  readonly enabled: boolean;
  readonly schedule?: string;
  readonly nextRun?: number;
  /** What was given for the next run, where that is no time. */
  readonly oddNextRun?: string;
  /** It should have started before it was listed, which suggests that its scheduler is not running. */
  readonly isOverdue?: boolean;
  readonly lastRun?: number;
  readonly lastStatus?: string;
  readonly lastError?: string;
}

export interface ListedReport {
  /** As `spelledId` gives it. */
  readonly id: string;
  readonly created?: number;
  /** For a file, which can be rewritten under its id: when it last was, by its own machine's clock. */
  readonly revision?: number;
  /** The start of the answer, on one line. */
  readonly preview: string;
  readonly job?: string;
  readonly jobName?: string;
  readonly size?: number;
  readonly failed?: boolean;
  /** What else a `feed_command` said of it. */
  readonly extra?: JsonObject;
}

export interface InboxItem extends ListedReport {
  readonly agent: string;
  readonly seen: boolean;
}

/** The reports that are read: these ids, each up to a revision, and those created at or before the mark. */
export interface Seen {
  readonly ids: ReadonlyMap<string, number>;
  readonly mark?: number;
}

/** The newest that are unread, those and the newest that are read, or every one that is unread. */
export type InboxScope = "unread" | "all" | "backlog";

export interface ReportListing {
  readonly items: readonly ListedReport[];
  /** The part of a backlog that is too old to be listed. These have no preview. */
  readonly older?: readonly ListedReport[];
  /** True where there may be older reports than these. */
  readonly hasMore: boolean;
}

/** One agent's jobs and reports. Each method starts one process, and throws a `HailError` if it fails. */
export interface AgentFeed {
  jobs(all: boolean): Promise<Omit<ScheduledJob, "agent">[]>;
  /** It may give more than `scope` asks for. */
  inbox(seen: Seen, scope: InboxScope): Promise<ReportListing>;
  /** Takes the id as the agent knows it. Undefined if there is no such report. */
  read(id: string): Promise<{ text: string; isCut?: boolean; revision?: number } | undefined>;
}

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
  const millions = OUTPUT.characters / 1e6;
  if (isCut) throw feedFailure(`its feed printed over ${millions} million characters. Have it list less.`);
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

export function warnOfFeed({ agent, services }: FeedContext, what: string): void {
  services.warn(`${agent.name}: ${plainText(what)}`);
}
