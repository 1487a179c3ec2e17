// What the items and errors of Codex's app server mean.

import { isObject, listAt, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { textOfContent } from "./event_format.ts";
import { BROKE_OFF, CUT_OFF, failureKind, FILTERED, IN_A_LOOP, type Reading } from "./reader.ts";

/** The tool that an item stands for, under the name that Codex gives its model, and the tool's input. */
export function toolOfItem(item: unknown): [tool: string, input: unknown] | undefined {
  const at = (key: string): unknown => valueAt(item, key);
  switch (at("type")) {
    case "commandExecution":
      return ["shell", { command: at("command") }];
    case "fileChange": {
      const changes = listAt(item, "changes").map((change) => ({
        path: valueAt(change, "path"),
        kind: valueAt(change, "kind", "type"),
        move_path: stringAt(change, "kind", "move_path"),
        diff: stringAt(change, "diff"),
      }));
      return ["apply_patch", { changes }];
    }
    case "mcpToolCall":
      return [`mcp__${stringAt(item, "server")}__${stringAt(item, "tool")}`, at("arguments")];
    case "webSearch":
      return ["web_search", { query: at("query") }];
    case "imageView":
      return ["view_image", { path: at("path") }];
    case "sleep":
      return ["sleep", { duration_ms: at("durationMs") }];
    case "imageGeneration":
      return ["image_generation", {}];
    case "collabAgentToolCall": {
      const name = stringAt(item, "tool")?.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      return [name ?? "agent", { prompt: at("prompt") ?? undefined }];
    }
  }
}

export function outputOfItem(item: unknown): string {
  return stringAt(item, "aggregatedOutput") ?? stringAt(item, "error", "message") ??
    textOfContent(valueAt(item, "result"));
}

export function filesOfItem(item: unknown): (string | undefined)[] {
  return listAt(item, "changes")
    .flatMap((change) => [stringAt(change, "path"), stringAt(change, "kind", "move_path")]);
}

const STOPPED_WRITE = /Read-only file system|Operation not permitted/i;
const STOPPED_LOOKUP = /Could not resolve host|Temporary failure in name resolution|\bEAI_AGAIN\b/;

/** The sandbox leaves no mark of its own on a command that it stops, so the output of a failed one must tell. */
export function showsSandbox(output: string, sandbox: unknown): boolean {
  if (valueAt(sandbox, "type") === "dangerFullAccess") return false;
  return STOPPED_WRITE.test(output) ||
    (valueAt(sandbox, "networkAccess") === false && STOPPED_LOOKUP.test(output));
}

const FAILURES = new Map<unknown, Reading["failure"]>([
  ["usageLimitExceeded", "usage_limit"],
  ["rateLimitExceeded", "usage_limit"],
  ["apiKeySpendLimitExceeded", "usage_limit"],
  ["projectSpendLimitExceeded", "usage_limit"],
  ["organizationSpendLimitExceeded", "usage_limit"],
  ["serverOverloaded", "overloaded"],
  ["internalServerError", "overloaded"],
  ["flexUnavailable", "overloaded"],
  ["policyCapacityUnavailable", "overloaded"],
  ["unauthorized", "signed_out"],
]);

const OUT_OF_BUDGET = {
  failure: "out_of_turns",
  remark: "used up its budget of tokens before the work was done",
} as const;

/** How a run falls short whose goal ends with this status. */
export const UNMET_GOALS = new Map<unknown, Omit<Reading, "text">>([
  ["budgetLimited", OUT_OF_BUDGET],
  ["blocked", { failure: "out_of_turns", remark: "gave up on its goal before the work was done" }],
]);

/** An error's kind is a name, or else a table with one entry. */
export function httpStatusOf(error: unknown): unknown {
  const kind = valueAt(error, "codexErrorInfo");
  return isObject(kind) ? valueAt(Object.values(kind)[0], "httpStatusCode") : undefined;
}

/** The reading for a turn that failed with `error`, when it had got as far as `answer`. */
export function readFailure(error: unknown, answer: string): Reading {
  const [words, kind] = [stringAt(error, "message") ?? "", valueAt(error, "codexErrorInfo")];
  if (words.endsWith("reason: max_output_tokens")) return { text: answer, ...CUT_OFF };
  if (words.endsWith("reason: content_filter")) return { text: answer, ...FILTERED };
  if (kind === "sessionBudgetExceeded") return { text: answer, ...OUT_OF_BUDGET };
  if (kind === "tooManyDenials") return { text: answer, ...IN_A_LOOP };
  const failure = FAILURES.get(kind) ?? failureKind(words, httpStatusOf(error));
  if (failure === "error" && answer && words.startsWith("stream disconnected")) {
    return { text: answer, ...BROKE_OFF };
  }
  // Of a request that the API refuses, Codex passes on the whole body.
  const said = stringAt(parseObject(words), "error", "message") || words;
  return { text: [answer, said].filter(Boolean).join("\n\n"), failure };
}
