import { type HailError, writableAdviceOf } from "../base/errors.ts";
import type { Variables } from "../config/environment.ts";

/** How the system and SQLite tell of a write that the sandbox has stopped. */
const STOPPED_WRITE = /Read-only file system|readonly database|Operation not permitted/;

const HINT =
  "Codex's sandbox keeps its shell from hail's files. Use hail's MCP tools, such as hail_ask and " +
  "hail_ask_human, which the person adds with: hail install codex";

/** In Codex's sandbox, hail's folder is read-only whatever its rights are, so the usual remedy would mislead. */
export function withSandboxHint(error: HailError, variables: Variables): string {
  const { message } = error;
  const isInSandbox = variables.CODEX_SANDBOX || variables.CODEX_SANDBOX_NETWORK_DISABLED;
  const advice = isInSandbox && STOPPED_WRITE.test(message) && writableAdviceOf(error);
  return advice ? message.replace(advice, HINT) : message;
}
