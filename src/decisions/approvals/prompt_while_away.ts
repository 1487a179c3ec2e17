// `--approvals`, for a Claude Code that is not shared. Its mod runs this at a permission prompt, with or without a
// daemon, and ends it when the dialog closes.

import { DENIAL } from "../../agents/permissions.ts";
import { orAfter, until } from "../../base/async.ts";
import { isObject, type JsonObject, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { shortHash } from "../../base/text/short_ids.ts";
import type { Environment } from "../../config/environment.ts";
import { agentInEnvironment } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { processExists } from "../../runner/processes.ts";
import { isAway } from "../away_status.ts";
import { decidePermission, type Prompter } from "./approval_question.ts";

const LONGEST_WAIT_SECONDS = 86_400 - 60;
/** The tools whose dialogs take a choice, which a yes or no cannot stand for. */
const NEEDS_MORE_THAN_YES = ["AskUserQuestion", "ExitPlanMode"];

/** A Claude Code that hail started has its own `permissions`, and a headless one has no dialog to fall back on. */
function isPersonsSession({ variables }: Environment): boolean {
  const { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry } = variables;
  return !agentInEnvironment(variables) && (attended === undefined ? entry === "cli" : attended === "1");
}

/** Resolves once Claude Code has gone, or to nothing at `signal`. One that is killed cannot end this process. */
function programEnded({ variables }: Environment, signal: AbortSignal): Promise<string | undefined> {
  const pid = Number(variables.CLAUDE_PID) || Deno.ppid;
  return until(() => processExists(pid) ? undefined : "Claude Code has ended", signal);
}

/**
 * Takes and gives what a PermissionRequest hook does. Undefined leaves the prompt in the terminal. With `is_on_screen`
 * in the input, this waits for the person to leave.
 */
export async function askWhileAway(
  input: string,
  services: Omit<Services, "config">,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  const { environment } = services;
  if (!isPersonsSession(environment)) return undefined;
  const request = parseObject(input);
  const [tool, toolInput] = [stringAt(request, "tool_name"), valueAt(request, "tool_input")];
  if (!tool || !isObject(toolInput) || NEEDS_MORE_THAN_YES.includes(tool)) return undefined;
  if (!isAway(environment) && valueAt(request, "is_on_screen") !== true) return undefined;
  const prompter: Prompter = {
    agent: "claude",
    thread: `claude-${shortHash(stringAt(request, "session_id") ?? "")}`,
    folder: stringAt(request, "cwd") ?? environment.cwd,
    unanswered: "expired",
  };

  const over = new AbortController();
  const asking = orAfter(AbortSignal.any([signal, over.signal]), LONGEST_WAIT_SECONDS);
  const watching = programEnded(environment, asking).then((reason) => over.abort(new Error(reason)));
  const prompt = { tool, details: JSON.stringify(toolInput, null, 2) };
  await until(() => isAway(environment) || undefined, asking);
  const isAllowed = asking.aborted ? undefined : await decidePermission(prompt, prompter, services, asking);
  over.abort();
  await watching;
  if (isAllowed === undefined) return undefined;
  // The request's suggestions are not sent back, since they would save a rule.
  const decision = isAllowed ? { behavior: "allow" } : { behavior: "deny", message: DENIAL };
  return { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}
