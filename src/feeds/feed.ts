// What every source of jobs and reports gives, and how it runs its program.
// Every text here is an agent's, and free of control characters. Times are Unix seconds.

import { programProblem } from "../agents/program_problem.ts";
import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { type JsonObject, valueAt } from "../base/text/json.ts";
import { maskedEnd } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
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
  readonly seconds?: number;
}

/** Lines of sh, because only the agent's machine knows what `~` stands for. */
function folderExports({ feed }: Agent): string {
  return Object.entries({ HERMES_HOME: feed?.hermesHome, HAIL_MAILBOX: feed?.mailbox })
    .flatMap(([name, folder]) => folder ? `export ${name}=${shellPath(folder)}` : []).join("\n");
}

/**
 * Runs a program where the agent lives. Throws unless it ran to its end within the limits.
 * Of its stderr only the end is returned, masked and on one line.
 */
export async function runFeed(
  { agent, services, signal, seconds = LONGEST_SECONDS }: FeedContext,
  program: Pick<Job, "argv"> & Partial<Pick<Job, "input" | "variables" | "programWord" | "cwd">>,
): Promise<{ code: number; stdout: string; stderr?: string }> {
  const timeoutSeconds = Math.min(agent.timeoutSeconds ?? seconds, seconds);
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

// How the values and ids of any feed are read, whatever their type turns out to be.

const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;
/** As a shell script quotes it. Other counts of digits may be a date without its dashes. */
const UNIX_TIME = /^\d{10}(?:\d{3})?(?:\.\d+)?$/;
const YEAR_10000 = 253_402_300_800;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LEAST_MILLISECONDS = 1e11;

/** One clean line, or undefined for a value that is empty or not text. */
export function lineOf(value: unknown, limit = 120): string | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  return excerpt(plainText(String(value)), limit) || undefined;
}

export function previewOf(value: unknown): string {
  return lineOf(value, 240) ?? "";
}

/** ISO 8601, which is UTC unless it has a zone, or Unix seconds or milliseconds. */
export function timeOf(value: unknown): number | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  const unix = typeof value === "number" ? value : UNIX_TIME.test(text) ? Number(text) : undefined;
  const seconds = unix === undefined ? isoSeconds(text) : unix / (unix < LEAST_MILLISECONDS ? 1 : 1000);
  return seconds > 0 && seconds < YEAR_10000 ? seconds : undefined;
}

function isoSeconds(text: string): number {
  const [, date, time = "00:00", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  // `Date` takes the 30th of February for a day in March.
  if (!date || new Date(date).getUTCDate() !== Number(date.slice(-2))) return NaN;
  return Date.parse(`${date}T${time.replace(",", ".")}${offset}`) / 1000;
}

/** The value as it can be shown, if it is given and is no time. */
export function oddTime(value: unknown): string | undefined {
  if (!value || timeOf(value) !== undefined) return undefined;
  return typeof value === "object" ? "a list or an object" : lineOf(JSON.stringify(value), 40);
}

/** A job from fields with the names that a `feed_command` uses. */
export function jobOf(fields: JsonObject): Omit<ScheduledJob, "agent"> {
  const { id, name, state, enabled, schedule, next_run, last_run, last_status, last_error } = fields;
  return {
    id: lineOf(id),
    name: lineOf(name),
    state: lineOf(state),
    enabled: !/^(false|0|no)$/i.test(String(typeof enabled === "object" || enabled)),
    schedule: [schedule, ...["display", "expr", "kind"].map((key) => valueAt(schedule, key))]
      .map((value) => lineOf(value)).find(Boolean),
    nextRun: timeOf(next_run),
    oddNextRun: oddTime(next_run),
    lastRun: timeOf(last_run),
    lastStatus: lineOf(last_status),
    lastError: lineOf(last_error, 500),
  };
}

/** Whether an answer says that there is nothing to report, by the rule that Hermes delivers by. */
export function isSilent(answer: string): boolean {
  const lines = answer.trim().split("\n");
  const isToken = (line = ""): boolean => /^(\[SILENT\]|SILENT|NO[_ ]REPLY)$/i.test(line.trim());
  return /^(\[SILENT\]|$)/i.test(answer.trim()) || isToken(lines[0]) || isToken(lines.at(-1));
}

/** An agent's id for a report, in a form that can be printed on one line and typed back. */
export function spelledId(id: string): string {
  const escape = (unseen: string): string => `\\u{${unseen.charCodeAt(0).toString(16)}}`;
  return visibleText(id.replace(/[\t\n\r]|\\(?=u\{)/g, escape));
}

export function originalId(spelled: string): string {
  return spelled.replace(/\\u\{([\da-f]{1,5})\}/g, (_, code) => String.fromCodePoint(parseInt(code, 16)));
}

/** False for an id that a feed could take for a way out of its folder. */
export function isSafeId(id: string): boolean {
  return id !== "" && id.length <= 2000 && !/^\/|\0|(^|\/)\.\.(\/|$)/.test(id);
}

export function checkId(id: string): void {
  if (isSafeId(id)) return;
  throw new HailError("other", `"${excerpt(spelledId(id), 60)}" is not a report's id. See: hail inbox --all`);
}
