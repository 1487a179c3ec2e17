import { absolutePath, type Environment } from "./environment.ts";

export function claudeFolder(environment: Environment): string {
  return absolutePath(environment.variables.CLAUDE_CONFIG_DIR || "~/.claude", environment);
}

/** Where hail's skill and its mod are. */
export function modFolder(environment: Environment): string {
  return `${claudeFolder(environment)}/skills/hail`;
}
