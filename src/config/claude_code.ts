import { absolutePath, type Environment } from "./environment.ts";

export function claudeFolder(environment: Environment): string {
  return absolutePath(environment.variables.CLAUDE_CONFIG_DIR || "~/.claude", environment);
}

/** Apart from the skill's folder, since Claude Code switches off all of a plugin's folder or none of it. */
export function modFolder(environment: Environment): string {
  return `${claudeFolder(environment)}/skills/hail-mod`;
}
