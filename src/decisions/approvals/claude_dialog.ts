// Claude Code 2.1 shows its dialog while the hook runs. A no there ends the hook, but a yes tells it nothing. The
// only sign is the status that Claude Code keeps in a file for each of its processes.

import { until } from "../../base/async.ts";
import { parseObject, stringAt } from "../../base/text/json.ts";
import { claudeFolder } from "../../config/claude_code.ts";
import type { Environment } from "../../config/environment.ts";
import { processExists } from "../../runner/process_exists.ts";

function statusIn(path: string): string | undefined {
  try {
    return stringAt(parseObject(Deno.readTextFileSync(path)), "status");
  } catch {
    return undefined;
  }
}

/** Resolves to why the dialog of the Claude Code that runs this hook has closed, or to nothing at `signal`. */
export function dialogClosed(environment: Environment, signal: AbortSignal): Promise<string | undefined> {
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
