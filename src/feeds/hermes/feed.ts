import { decodeLossily } from "../../base/text/encoding.ts";
import { isObject, type JsonObject, parseJson, stringAt, valueAt } from "../../base/text/json.ts";
import { withUnixLineEnds } from "../../base/text/plain_text.ts";
import { SH } from "../../runner/local_shell.ts";
import {
  type AgentFeed,
  type FeedContext,
  feedFailure,
  isSilent,
  jobOf,
  lineOf,
  type ListedReport,
  oddTime,
  originalId,
  previewOf,
  runFeed,
  spelledId,
  timeOf,
  warnOfFeed,
} from "../feed.ts";
import script from "./folder.sh" with { type: "text" };

const MOST_PER_FOLDER = 50;
const MOST_BYTES = 2 * 1024 * 1024;
const NOT_TEXT = "(this file is not text)";

interface ListedFile {
  readonly id: string;
  readonly created?: number;
  readonly size: number;
  readonly bytes: Uint8Array;
}

interface Folder {
  jobs?: Uint8Array;
  text?: Uint8Array;
  /** That of `text`. */
  revision?: number;
  hasMore: boolean;
  readonly files: ListedFile[];
  readonly older: ListedReport[];
}

function warnOfMissing(context: FeedContext, setting: string, path: string): void {
  // Hermes makes its usual home when it first runs.
  if (setting === "hermes_home" && !context.agent.feed?.hermesHome) return;
  warnOfFeed(context, `its ${setting}, ${path}, is not a folder. Create it, or correct the agents file.`);
}

/** The later of the two times in a line of `stat`, as the listing takes it. */
function revisionIn(stat: string): number | undefined {
  return timeOf(Math.max(...stat.split(" ", 3).slice(1).map(Number)));
}

function bytesOf(field: string): Uint8Array {
  const digits = field.slice(field.indexOf(" ")).replace(/\s/g, "");
  return field.startsWith("hex") ? Uint8Array.fromHex(digits) : Uint8Array.fromBase64(digits);
}

async function readFolder(context: FeedContext, args: (string | number)[], input = ""): Promise<Folder> {
  const { code, stdout, stderr } = await runFeed(context, {
    argv: [SH, "-c", script, "hail", ...args.map(String)],
    input,
    variables: { LC_ALL: "C" },
    cwd: context.agent.cwd ?? "~/",
  });
  if (code !== 0 || !stdout.endsWith("end\0")) {
    const reason = stderr ?? `exit code ${code}`;
    throw feedFailure(`its folder could not be read: ${reason}. Check hermes_home and mailbox.`);
  }
  if (stderr) warnOfFeed(context, stderr);
  // What could not be read may be unread.
  const folder: Folder = { hasMore: stderr !== undefined, files: [], older: [] };
  const fields = stdout.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  for (const kind of fields) {
    if (kind === "jobs" || kind === "text") folder[kind] = bytesOf(next());
    else if (kind === "more") folder.hasMore = true;
    else if (kind === "stat") folder.revision = revisionIn(next());
    else if (kind === "missing") warnOfMissing(context, next(), next());
    else if (kind === "older") {
      const [id, created] = [spelledId(next()), timeOf(Number(next()))];
      folder.older.push({ id, created, revision: created, preview: "" });
    } else if (kind === "report") {
      const [id, created, size] = [next(), timeOf(Number(next())), Number(next())];
      folder.files.push({ id, created, size, bytes: bytesOf(next()) });
    }
  }
  return folder;
}

function textOf(bytes: Uint8Array, isCut: boolean): string {
  const text = decodeLossily(bytes, isCut);
  return text.includes("\0") ? NOT_TEXT : text;
}

/** A broken file has no jobs, and a `problem`. */
function jobsIn({ jobs: bytes }: Folder): { jobs: JsonObject[]; problem?: string } {
  const text = bytes ? decodeLossily(bytes) : "";
  if (text.includes("\0")) return { jobs: [], problem: "is not UTF-8 text" };
  const { value, problem = "is not a JSON list of jobs" } = parseJson(text.trim() || "[]");
  const list = isObject(value) ? value.jobs ?? [] : value;
  return Array.isArray(list) ? { jobs: list.filter(isObject) } : { jobs: [], problem };
}

function listedReportOf({ id, created, size, bytes }: ListedFile, jobs: JsonObject[]): ListedReport[] {
  const text = textOf(bytes, bytes.length < size);
  const job = id.split(id.includes("/") ? "/" : "_")[0];
  const known = jobs.find((entry) => entry.id === job);
  const prompt = stringAt(known, "prompt");
  const outcome = job === "mailbox" ? { answer: text, title: job } : runReportOf(text, prompt);
  if (!outcome) return [];
  return [{
    id: spelledId(id),
    created,
    revision: created,
    preview: previewOf(outcome.answer),
    job: lineOf(job),
    jobName: lineOf(known?.name) ?? lineOf(outcome.title),
    size,
    failed: outcome.failed,
  }];
}

/** Reads Hermes' files, and never runs Hermes. */
export function hermesFeed(context: FeedContext): AgentFeed {
  return {
    async jobs() {
      const { jobs, problem } = jobsIn(await readFolder(context, ["jobs"]));
      if (problem) throw feedFailure(`cron/jobs.json ${problem}. Check it with: hermes cron list`);
      const odd = jobs.flatMap((job) => [job.next_run_at, job.last_run_at].map(oddTime)).find(Boolean);
      if (odd) warnOfFeed(context, `cron/jobs.json has ${odd} for a time. Check it with: hermes cron list`);
      return jobs.map((job) => {
        const schedule = valueAt(job.schedule, "display") ?? job.schedule_display ?? job.schedule;
        return jobOf({ ...job, schedule, next_run: job.next_run_at, last_run: job.last_run_at });
      });
    },

    async inbox({ ids, mark = 0 }, scope) {
      const seen = [...ids].filter(([, revision]) => revision > mark)
        .map(([id, revision]) => `//seen ${revision} ${originalId(id).replaceAll("\n", "//")}\n`).join("");
      const folder = await readFolder(context, ["inbox", scope, mark, MOST_PER_FOLDER], seen);
      const { jobs } = jobsIn(folder);
      const items = folder.files.flatMap((file) => listedReportOf(file, jobs));
      return { items, older: folder.older, hasMore: folder.hasMore };
    },

    async read(id) {
      const { text: bytes, revision } = await readFolder(context, ["read", id, MOST_BYTES + 1]);
      if (!bytes) return undefined;
      const isCut = bytes.length > MOST_BYTES;
      return { text: textOf(bytes, isCut), isCut, revision };
    },
  };
}

interface RunReport {
  readonly answer: string;
  readonly failed?: boolean;
  /** The job's name when it ran. */
  readonly title?: string;
}

const HEADER = /^# Cron Job: (.*?)( \(FAILED\))?\n((?:\n|\*\*[\w ]+:\*\*.*\n)*)/;

/** An editor may have changed the line ends, or left spaces before them. */
function tidied(text: string): string {
  return withUnixLineEnds(text).split("\n").map((line) => line.trimEnd()).join("\n");
}

/**
 * A prompt may hold the heading too, as when it quotes an earlier report, so the last one counts. So may an
 * answer, which only the prompt's own end tells apart.
 */
function sectionAfter(heading: string, body: string, prompt: string | undefined): string {
  const opening = `\n${heading}\n`;
  for (const anchor of prompt ? [`${prompt}\n${opening}`, opening] : [opening]) {
    const at = body.lastIndexOf(anchor);
    if (at >= 0) return body.slice(at + anchor.length).trim();
  }
  return "(its answer comes after a long prompt)";
}

/** Newer reports give the prompt's length in code points, which says where it ends whatever either text holds. */
function sectionByLength(file: string): string | undefined {
  const text = withUnixLineEnds(file);
  const frame = /^\*\*Prompt Characters:\*\* (\d+)\n## Prompt\n\n/m.exec(text);
  if (!frame) return undefined;
  let at = frame.index + frame[0].length;
  for (let left = Number(frame[1]); left > 0 && at < text.length; left--) {
    at += text.codePointAt(at)! > 0xffff ? 2 : 1;
  }
  const opening = /^\n\n(?:\*\*Response Characters:\*\* \d+\n## Response|## Error)\n/.exec(text.slice(at));
  return opening ? tidied(text.slice(at + opening[0].length)).trim() : undefined;
}

/** What a file in Hermes' output folder has to say. Undefined for a run that had nothing to report. */
function runReportOf(file: string, prompt: string | undefined): RunReport | undefined {
  const text = `${tidied(file).trim()}\n`;
  const [header, title, failedMark, details = ""] = HEADER.exec(text) ?? [];
  if (header === undefined) return isSilent(text) ? undefined : { answer: text };
  const body = text.slice(header.length);
  const status = /^\*\*Status:\*\* *(.*)/m.exec(details)?.[1] ?? "";
  if (/^(silent|no_change)/i.test(status) || /^Script gate returned `wakeAgent=false`/.test(body)) {
    return undefined;
  }
  const failed = failedMark !== undefined || /failed|blocked/i.test(status);
  // Masking can change a prompt's length. The answer's own frame is then the best mark.
  const frame = body.match(/^\*\*Response Characters:\*\* \d+\n## Response$/gm)?.at(-1);
  const heading = failedMark ? "## Error" : frame ?? "## Response";
  const answer = /^## (Prompt|Response|Error)\n/.test(body)
    ? sectionByLength(file) ?? sectionAfter(heading, `\n${body}`, prompt && tidied(prompt))
    : body.replace(/^---\n/, "");
  if (failed) return { answer: answer.replace(/^```\n|\n```$/g, ""), failed, title };
  return isSilent(answer) ? undefined : { answer, title };
}
