import type { Variables } from "../config/environment.ts";

const UNWRITABLE =
  /(Read-only file system|readonly database|Operation not permitted)([^]*?)\.? Make (?:its|that) folder writable[^]*$/;

/** In Codex's sandbox, hail's folder is read-only whatever its rights are, so the usual remedy would mislead. */
export function withSandboxHint(message: string, variables: Variables): string {
  if (!variables.CODEX_SANDBOX && !variables.CODEX_SANDBOX_NETWORK_DISABLED) return message;
  return message.replace(
    UNWRITABLE,
    "$1$2. Codex's sandbox keeps its shell from hail's files. Use hail's MCP tools, such as hail_ask and " +
      "hail_ask_human, which the person adds with: hail install codex",
  );
}
