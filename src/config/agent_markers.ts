import type { Config } from "./config.ts";
import type { Variables } from "./environment.ts";

/** What agent programs set for the commands that they run, each with its program's preset. Several set `AI_AGENT`. */
const MARKED_PROGRAMS: Readonly<Record<string, string | undefined>> = {
  CLAUDECODE: "claude",
  CODEX_THREAD_ID: "codex",
  CODEX_SANDBOX: "codex",
  CODEX_CI: "codex",
  COPILOT_CLI: "copilot",
  GEMINI_CLI: "gemini",
  OPENCODE: "opencode",
  OPENCLAW_SHELL: "openclaw",
  PI_CODING_AGENT: "pi",
  AI_AGENT: undefined,
};
const AGENT_MARKERS = Object.keys(MARKED_PROGRAMS);

const ABOUT_THE_CALLER =
  /^(?:HAIL_(?:SELF|THREAD|HOP|MODE|ACCESS|RUN_TAGS)|HITL_(?:AGENT|CHANNEL|TIMEOUT|TRANSPORTS)|HERDR_\w+|CLAUDE_(?:CODE_SESSION_ID|PROJECT_DIR)|OPENCODE_PID|COPILOT_(?:AGENT_SESSION_ID|LOADER_PID)|OLDPWD)$/;

/** The variable that shows that an agent's program is running this command, if one does. */
export function agentMarker(variables: Variables): string | undefined {
  return AGENT_MARKERS.find((name) => variables[name]);
}

/** The preset of that program. Undefined also where one program has started another, since either may be calling. */
export function markedProgram(variables: Variables): string | undefined {
  const [only, another] = new Set(
    AGENT_MARKERS.flatMap((name) => variables[name] && MARKED_PROGRAMS[name] || []),
  );
  return another ? undefined : only;
}

/** The name under which the person's own session of a program calls hail. */
export function identityOf(preset: string, { agents }: Pick<Config, "agents">): string {
  const [only, another] = agents.values().filter((agent) => agent.preset.name === preset && !agent.host);
  return only && !another ? only.name : preset;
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
