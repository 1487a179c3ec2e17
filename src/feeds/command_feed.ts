import { isObject, type JsonObject, parseJson, stringAt, valueAt } from "../base/text/json.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { SH } from "../runner/local_shell.ts";
import {
  type AgentFeed,
  type FeedContext,
  feedFailure,
  isSafeId,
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
} from "./feed.ts";

const TIME_KEYS = ["created", "next_run", "last_run"];

function cleanValue(value: unknown): unknown {
  if (typeof value === "string") return plainText(value);
  if (Array.isArray(value)) return value.map(cleanValue);
  return isObject(value) ? cleanObject(value) : value;
}

function cleanObject(object: JsonObject): JsonObject {
  const given = Object.entries(object).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([key, value]) => [plainText(key), cleanValue(value)]));
}

function listedReportOf(entry: JsonObject): ListedReport[] {
  const { id, created, preview, job, job_name, size, failed, ...rest } = entry;
  if ((typeof id !== "string" && typeof id !== "number") || id === "") return [];
  return [{
    id: spelledId(String(id)),
    created: timeOf(created),
    preview: previewOf(preview),
    job: lineOf(job),
    jobName: lineOf(job_name),
    size: /^\d+$/.test(lineOf(size) ?? "") ? Number(lineOf(size)) : undefined,
    failed: failed === true || /^(true|1|yes)$/i.test(lineOf(failed) ?? "") || undefined,
    extra: cleanObject(rest),
  }];
}

/** The feed of an agent with a `feed_command`. */
export function commandFeed(context: FeedContext, command: string): AgentFeed {
  function failure(what: string, args: string[]): Error {
    return feedFailure(`feed_command ${what}. Try it by hand with HAIL_FEED_ARGS='${JSON.stringify(args)}'.`);
  }

  const warn = (what: string): void => warnOfFeed(context, `feed_command ${what}`);

  async function request(...args: string[]): Promise<unknown> {
    const variables = { HAIL_FEED_ARGS: JSON.stringify(args) };
    const { code, stdout, stderr } = await runFeed(context, { argv: [SH, "-c", command], variables });
    const { value: answer, problem } = parseJson(stdout.trim());
    const error = valueAt(answer, "error") ?? undefined;
    if (error !== undefined) {
      const words = typeof error === "number" ? String(error) : stringAt(error) ?? stringAt(error, "message");
      throw failure(`reported an error (${maskedExcerpt(words ?? "", 300) || "no reason"})`, args);
    }
    if (code !== 0) throw failure(`ended with exit code ${code}${stderr ? ` (${stderr})` : ""}`, args);
    if (stdout.includes("\0")) throw failure("printed NUL bytes, as UTF-16 has, and must print UTF-8", args);
    if (problem) throw failure(`did not print one JSON value: its output ${problem}`, args);
    if (stdout.includes("\ufffd")) warn("printed characters that could not be read. Have it print UTF-8.");
    return answer;
  }

  async function list(what: string): Promise<JsonObject[]> {
    const answer = await request(what);
    if (!Array.isArray(answer)) throw failure("did not print a JSON array", [what]);
    const entries = answer.filter(isObject);
    if (entries.length < answer.length) warn("listed entries that are not objects. Make each one an object.");
    const odd = entries.flatMap((entry) => TIME_KEYS.map((key) => oddTime(entry[key]))).find(Boolean);
    if (odd) warn(`gave the time ${odd}. Give ISO 8601, or Unix seconds.`);
    return entries;
  }

  return {
    jobs: async () => (await list("jobs")).map(jobOf),
    async inbox() {
      const entries = await list("inbox");
      const named = entries.flatMap(listedReportOf);
      if (named.length < entries.length) warn("listed reports without an id. Give each one.");
      const items = named.filter(({ id }) => isSafeId(originalId(id)));
      const unsafe = named.find(({ id }) => !isSafeId(originalId(id)));
      if (unsafe) {
        const rule = "Give ids of at most 2,000 characters, with no NUL, leading / or .. part.";
        warn(`listed "${lineOf(unsafe.id, 60)}", which cannot be read and is left out. ${rule}`);
      }
      return { items, hasMore: false };
    },
    async read(id) {
      const text = stringAt(await request("read", id), "text");
      if (text === undefined) throw failure('did not print an object with "text"', ["read", id]);
      return { text };
    },
  };
}
