// What the installer of Claude Code's permission hook and the hook itself must agree on.

import { absolutePath, type Environment } from "./environment.ts";

export const HOOK_COMMAND = "_permission-hook";
/** Claude Code's limit for the hook. It is generous, so that `approval_timeout` can change without an install. */
export const HOOK_SECONDS = 86_400;

export function claudeFolder(environment: Environment): string {
  return absolutePath(environment.variables.CLAUDE_CONFIG_DIR || "~/.claude", environment);
}
