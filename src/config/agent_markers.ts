import type { Variables } from "./environment.ts";

/** What agent programs set for the commands that they run. */
const AGENT_MARKERS = [
  "CLAUDECODE",
  "CODEX_THREAD_ID",
  "CODEX_SANDBOX",
  "CODEX_CI",
  "COPILOT_CLI",
  "GEMINI_CLI",
  "OPENCODE",
  "OPENCLAW_SHELL",
  "PI_CODING_AGENT",
  "AI_AGENT",
];

const ABOUT_THE_CALLER =
  /^(?:HAIL_(?:SELF|THREAD|HOP|MODE|ACCESS|RUN_TAGS)|HITL_(?:AGENT|CHANNEL|TIMEOUT|TRANSPORTS)|HERDR_\w+|CLAUDE_(?:CODE_SESSION_ID|PROJECT_DIR)|OPENCODE_PID|COPILOT_(?:AGENT_SESSION_ID|LOADER_PID)|OLDPWD)$/;

/** The variable that shows that an agent's program is running this command, if one does. */
export function agentMarker(variables: Variables): string | undefined {
  return AGENT_MARKERS.find((name) => variables[name]);
}

/** Whether Codex, Claude Code or Gemini CLI says that this process runs in its sandbox. */
export function isInAgentSandbox(variables: Variables): boolean {
  return ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX_RUNTIME"].some((name) =>
    variables[name]
  ) ||
    Boolean(variables.GEMINI_CLI && variables.SANDBOX);
}

export function isCallerVariable(name: string): boolean {
  return AGENT_MARKERS.includes(name) || ABOUT_THE_CALLER.test(name);
}
