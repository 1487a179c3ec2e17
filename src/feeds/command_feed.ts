import { SH } from "../runner/local_shell.ts";
import { isObject, type JsonObject, stringAt, valueAt } from "../text/json.ts";
import { maskSecrets } from "../text/mask_secrets.ts";
import { plainText } from "../text/plain_text.ts";
import type { Delivery, Feed } from "./feed.ts";
import { spelledId } from "./ids.ts";
import { feedFailure, type Reading, runFeed } from "./run_feed.ts";
import { jobOf, lineOf, previewOf, timeOf } from "./values.ts";

const DEEPEST = 200;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

function cleanValue(value: unknown, depth: number): unknown {
  if (typeof value === "string") return plainText(value);
  if (depth > DEEPEST) return null;
  if (Array.isArray(value)) return value.map((entry) => cleanValue(entry, depth + 1));
  return isObject(value) ? cleanObject(value, depth + 1) : value;
}

function cleanObject(object: JsonObject, depth: number): JsonObject {
  return Object.fromEntries(
    Object.entries(object).filter(([, value]) => value !== null)
      .map(([key, value]) => [plainText(key), cleanValue(value, depth)]),
  );
}

function deliveryOf({ id, created, preview, job, job_name, size, failed, ...rest }: JsonObject): Delivery[] {
  if ((typeof id !== "string" && typeof id !== "number") || id === "") return [];
  return [{
    id: spelledId(String(id)),
    created: timeOf(created),
    preview: previewOf(preview),
    job: lineOf(job),
    jobName: lineOf(job_name),
    size: typeof size === "number" ? size : undefined,
    failed: failed === true || undefined,
    extra: cleanObject(rest, 0),
  }];
}

/** The feed of an agent with a `feed_command`. */
export function commandFeed(reading: Reading, command: string): Feed {
  function failure(what: string, args: string[]): Error {
    return feedFailure(`feed_command ${what}. Try it by hand with HAIL_FEED_ARGS='${JSON.stringify(args)}'.`);
  }

  async function request(...args: string[]): Promise<unknown> {
    const { code, stdout, stderr } = await runFeed(reading, {
      argv: [SH, "-c", command],
      variables: { HAIL_FEED_ARGS: JSON.stringify(args) },
    });
    const answer = parseJson(stdout);
    const error = valueAt(answer, "error") ?? undefined;
    if (error !== undefined) {
      const words = lineOf(error, 300) ?? lineOf(valueAt(error, "message"), 300) ?? "no reason";
      throw failure(`reported an error (${maskSecrets(words)})`, args);
    }
    if (code !== 0) throw failure(`ended with exit code ${code}${stderr ? ` (${stderr})` : ""}`, args);
    if (answer === undefined) throw failure("did not print one JSON value", args);
    return answer;
  }

  async function list(what: string): Promise<JsonObject[]> {
    const answer = await request(what);
    if (!Array.isArray(answer)) throw failure("did not print a JSON array", [what]);
    return answer.filter(isObject);
  }

  return {
    jobs: async () => (await list("jobs")).map(jobOf),
    async inbox() {
      const entries = await list("inbox");
      const items = entries.flatMap(deliveryOf);
      if (items.length < entries.length) {
        reading.services.warn(
          `${reading.agent.name}: feed_command listed reports without an id. Give each one.`,
        );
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
