import { DENIAL } from "../../agents/permissions.ts";
import { orAfter, until } from "../../base/async.ts";
import { isObject, type JsonObject, parseObject, stringAt, valueAt } from "../../base/text/json.ts";
import { shortHash } from "../../base/text/short_ids.ts";
import { claudeFolder, HOOK_SECONDS } from "../../config/claude_code.ts";
import type { Environment } from "../../config/environment.ts";
import { agentInEnvironment } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { processExists } from "../../runner/processes.ts";
import { isAway } from "../away_status.ts";
import { decidePermission, type Prompter } from "./approval_question.ts";

/** The tools whose dialogs take a choice, which a yes or no cannot stand for. */
const NEEDS_MORE_THAN_YES = ["AskUserQuestion", "ExitPlanMode"];

/** A Claude Code that hail started has its own `permissions`, and a headless one has no dialog to fall back on. */
function isPersonsSession({ variables }: Environment): boolean {
  const { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry } = variables;
  return !agentInEnvironment(variables) && (attended === undefined ? entry === "cli" : attended === "1");
}

function statusIn(path: string): string | undefined {
  try {
    return stringAt(parseObject(Deno.readTextFileSync(path)), "status");
  } catch {
    return undefined;
  }
}

/**
 * Resolves to why the dialog of the Claude Code that runs this hook has closed, or to nothing at `signal`. Claude Code
 * 2.1 shows its dialog while the hook runs. A no there ends the hook, but the only sign of a yes is the status that
 * Claude Code keeps in a file for each of its processes.
 */
function dialogClosed(environment: Environment, signal: AbortSignal): Promise<string | undefined> {
  const pid = Number(environment.variables.CLAUDE_PID) || Deno.ppid;
  const path = `${claudeFolder(environment)}/sessions/${pid}.json`;
  let wasShown = false;
  return until(() => {
    if (!processExists(pid)) return "Claude Code has ended";
    const status = statusIn(path);
    wasShown ||= status === "waiting";
    // A file that is being written has no status.
    return wasShown && status !== undefined && status !== "waiting"
      ? "it was answered in the terminal"
      : undefined;
  }, signal);
}

/** The reply to the input of Claude Code's PermissionRequest hook. Undefined leaves the prompt in the terminal. */
export async function answerHook(
  input: string,
  services: Omit<Services, "config">,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  const { environment } = services;
  if (!isAway(environment) || !isPersonsSession(environment)) return undefined;
  const request = parseObject(input);
  const [tool, toolInput] = [stringAt(request, "tool_name"), valueAt(request, "tool_input")];
  if (!tool || !isObject(toolInput) || NEEDS_MORE_THAN_YES.includes(tool)) return undefined;
  const prompter: Prompter = {
    agent: "claude",
    thread: `claude-${shortHash(stringAt(request, "session_id") ?? "")}`,
    folder: stringAt(request, "cwd") ?? environment.cwd,
    unanswered: "expired",
  };

  const over = new AbortController();
  // What follows from a hook's timeout is Claude Code's choice, so hail ends first.
  const asking = orAfter(AbortSignal.any([signal, over.signal]), HOOK_SECONDS - 60);
  const watching = dialogClosed(environment, asking).then((reason) => over.abort(new Error(reason)));
  const prompt = { tool, details: JSON.stringify(toolInput, null, 2) };
  const isAllowed = await decidePermission(prompt, prompter, services, asking);
  over.abort();
  await watching;
  if (isAllowed === undefined) return undefined;
  // The request's suggestions are not sent back, since they would save a rule.
  const decision = isAllowed ? { behavior: "allow" } : { behavior: "deny", message: DENIAL };
  return { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}
