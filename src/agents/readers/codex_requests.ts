// What Codex asks of its client, as prompts and questions for the person. No answer saves a rule or outlasts the turn.

import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { type AgentQuestion, NO_ANSWER, type Permissions } from "../permissions.ts";
import { optionsOf } from "./question_options.ts";

export interface CodexApproval {
  readonly tool: string;
  readonly input: unknown;
  /** For the person. By default the input. */
  readonly details?: string;
  /** As in a `PermissionPrompt`. */
  readonly fields?: JsonObject;
  readonly yes: JsonObject;
  readonly no: JsonObject;
}

const DECISIONS = { yes: { decision: "accept" }, no: { decision: "decline" } };

function pick(params: unknown, ...keys: string[]): JsonObject {
  return Object.fromEntries(keys.map((key) => [key, valueAt(params, key) ?? undefined]));
}

function describeChange(change: unknown): string {
  const target = stringAt(change, "kind", "move_path");
  const [type, diff = ""] = [stringAt(change, "kind", "type"), stringAt(change, "diff")];
  // For a whole file, Codex gives the bare content.
  const sign = type === "add" ? "+" : type === "delete" ? "-" : "";
  const lines = diff.replace(/[^\n]*\n|[^\n]+/g, (line) => sign + line);
  return `${type} ${stringAt(change, "path")}${target ? `, moved to ${target}` : ""}\n${lines}`;
}

/** The approval that a request asks for, if any. `item` is the one that it names, which alone has a change's diff. */
export function approvalOf(method: string, params: unknown, item: unknown): CodexApproval | undefined {
  switch (method) {
    case "item/commandExecution/requestApproval": {
      const input = pick(
        params,
        "command",
        "cwd",
        "reason",
        "networkApprovalContext",
        "additionalPermissions",
      );
      return { tool: "shell", input, ...DECISIONS };
    }
    case "item/fileChange/requestApproval": {
      const [changes, root] = [listAt(item, "changes"), stringAt(params, "grantRoot")];
      const notes = [stringAt(params, "reason"), root && `It also asks to write anywhere in ${root}.`];
      const details = [...notes.filter(Boolean), ...changes.map(describeChange)].join("\n");
      const fields = { reason: notes.filter(Boolean).join("\n") || undefined, changes };
      return { tool: "apply_patch", input: { changes }, details, fields, ...DECISIONS };
    }
    case "item/permissions/requestApproval":
      return {
        tool: "request_permissions",
        input: pick(params, "permissions", "cwd", "reason"),
        yes: { permissions: pick(valueAt(params, "permissions"), "network", "fileSystem"), scope: "turn" },
        no: { permissions: {}, scope: "turn" },
      };
    case "mcpServer/elicitation/request": {
      const meta = valueAt(params, "_meta");
      if (valueAt(meta, "codex_approval_kind") !== "mcp_tool_call") return undefined;
      const input = valueAt(meta, "tool_params");
      return {
        tool: `mcp__${stringAt(params, "serverName")}__${stringAt(meta, "tool_name") ?? "tool"}`,
        input,
        details: `${stringAt(params, "message") ?? ""}\n${JSON.stringify(input ?? {}, null, 2)}`,
        yes: { action: "accept", content: {} },
        no: { action: "decline" },
      };
    }
  }
}

export function questionOf(asked: unknown): AgentQuestion {
  return { title: stringAt(asked, "question") ?? "", options: optionsOf(asked) };
}

/** Once one question gets no answer, the rest are not put. Nor is one for a secret, which the journal would keep. */
async function answerQuestions(
  params: unknown,
  ask: Permissions["askQuestion"],
  signal: AbortSignal,
): Promise<JsonObject> {
  const answers = [];
  for (const asked of listAt(params, "questions")) {
    const isPut = !signal.aborted && valueAt(asked, "isSecret") !== true;
    const answer = isPut ? await ask?.(questionOf(asked), signal) : undefined;
    if (isPut && answer === undefined) ask = undefined;
    answers.push([stringAt(asked, "id"), { answers: [answer ?? NO_ANSWER] }]);
  }
  return { answers: Object.fromEntries(answers) };
}

/** The result for a request that is no approval, or undefined if it is of an unknown kind. */
export async function answerOther(
  method: string,
  params: unknown,
  permissions: Permissions | undefined,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  if (method === "item/tool/requestUserInput") {
    return await answerQuestions(params, permissions?.askQuestion, signal);
  }
  // An MCP server's own form, which `codex exec` cancels too.
  if (method === "mcpServer/elicitation/request") return { action: "cancel" };
}
