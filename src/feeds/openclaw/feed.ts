import { isObject, type JsonObject, listAt, objectsIn, stringAt, valueAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { shellPath } from "../../base/text/shell_quote.ts";
import { duration } from "../../base/text/times.ts";
import { SH } from "../../runner/local_shell.ts";
import {
  type AgentFeed,
  type FeedContext,
  feedFailure,
  isSilent,
  jobOf,
  lineOf,
  type ListedReport,
  previewOf,
  runFeed,
  spelledId,
  timeOf,
  warnOfFeed,
} from "../feed.ts";
import script from "./cron.sh" with { type: "text" };

const MOST_PAGES = 5;

/** OpenClaw's answers, in the order in which cron.sh asked. */
async function ask(context: FeedContext, ...args: string[]): Promise<JsonObject[]> {
  const { settings } = context.agent;
  const program = settings.get("bin")!;
  const { code, stdout, stderr } = await runFeed(context, {
    argv: [SH, "-c", script, "hail", program, settings.get("agent_id") ?? "main", ...args],
    programWord: shellPath(program),
  });
  // A plugin may log in front of the JSON.
  const answers = stdout.split("\0").slice(0, -1).map((text) => [...objectsIn(text)].at(-1) ?? {});
  if (code === 0 && answers.every(({ jobs, entries }) => Array.isArray(jobs ?? entries))) return answers;
  const said = stringAt(answers.at(-1), "error", "message") ?? stderr ?? "no reason given";
  const problem = `OpenClaw did not list its jobs (${maskedExcerpt(said, 300)})`;
  throw feedFailure(`${problem}. Check its gateway with: openclaw gateway status`);
}

function filter({ agent }: FeedContext): string {
  return JSON.stringify({ scope: "all", agentId: agent.settings.get("agent_id") }).slice(1, -1);
}

function scheduleOf(schedule: unknown): unknown {
  if (!isObject(schedule)) return schedule;
  const { kind, expr, tz, everyMs, at } = schedule;
  if (typeof everyMs === "number") return `every ${duration(everyMs / 1000).replace(/ 00.$/, "")}`;
  const parts = typeof at === "string" ? ["once at", at] : [expr ?? kind, tz];
  return parts.map((part) => lineOf(part)).join(" ");
}

const isBuiltIn = (job: JsonObject): boolean => job.declarationKey !== undefined;
const jobsIn = (answer: unknown): JsonObject[] => listAt(answer, "jobs").filter(isObject);
const runsIn = (pages: JsonObject[]): JsonObject[] =>
  pages.flatMap((page) => listAt(page, "entries")).filter(isObject);

/** A run on schedule has no `runId`, so its job and time name it. */
function idOf({ jobId, ts }: JsonObject): string {
  return [jobId, ts].map((part) => lineOf(part) ?? "unknown").join("/");
}

function textOf(run: JsonObject): string {
  const error = run.status === "error" ? stringAt(run, "error") ?? "The run failed." : undefined;
  return [...new Set([error, stringAt(run, "summary")])].filter(Boolean).join("\n\n");
}

function listedReportOf(run: JsonObject): ListedReport[] {
  const text = textOf(run);
  const failed = run.status === "error" || undefined;
  if (!failed && (run.status === "skipped" || isSilent(text) || text === "HEARTBEAT_OK")) return [];
  return [{
    id: spelledId(idOf(run)),
    created: timeOf(run.ts),
    preview: previewOf(text),
    job: lineOf(run.jobId),
    jobName: lineOf(run.jobName),
    failed,
  }];
}

/** The jobs and runs of the OpenClaw agent that `agent_id` names. */
export function openClawFeed(context: FeedContext): AgentFeed {
  return {
    async jobs(all) {
      const [list] = await ask(context, "jobs");
      if (list?.hasMore === true) {
        warnOfFeed(context, "this OpenClaw lists only its first jobs. Upgrade it.");
      }
      return jobsIn(list).filter((job) => all || !isBuiltIn(job)).map((job) =>
        jobOf({
          ...job,
          state: job.enabled === false ? "paused" : job.status === "running" ? "running" : "scheduled",
          schedule: scheduleOf(job.schedule),
          next_run: valueAt(job, "state", "nextRunAtMs"),
          last_run: valueAt(job, "state", "lastRunAtMs"),
          last_status: valueAt(job, "state", "lastRunStatus") ?? valueAt(job, "state", "lastStatus"),
          last_error: valueAt(job, "state", "lastError"),
        })
      );
    },

    async inbox({ mark = 0 }) {
      const [list, ...pages] = await ask(context, "inbox", filter(context), String(MOST_PAGES));
      const builtIn = new Set(jobsIn(list).filter(isBuiltIn).map(({ id }) => id));
      const runs = runsIn(pages);
      return {
        items: runs.filter(({ jobId }) => !builtIn.has(jobId)).flatMap(listedReportOf),
        hasMore: pages.at(-1)?.hasMore === true && (timeOf(runs.at(-1)?.ts) ?? 0) > mark,
      };
    },

    async read(id) {
      const pages = await ask(context, "read", filter(context), String(MOST_PAGES));
      const run = runsIn(pages).find((run) => idOf(run) === id);
      return run && { text: textOf(run) };
    },
  };
}
