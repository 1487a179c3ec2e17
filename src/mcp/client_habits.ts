// What hail knows of single MCP clients, by the name that they give. Claude Code was run at 2.1.358, and Codex at 0.177.3.

import { CLIENT_INFO_META_KEY, type JSONRPCMessage, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { stringAt, valueAt } from "../base/text/json.ts";

/** These show forms, and fall back to a 2025 protocol. */
const CLIENTS_THAT_FALL_BACK = ["claude-code"];
/** These show a form's box as a list of True and False, in which False is a no that the person means. */
const CLIENTS_WITHOUT_BOXES = ["codex-mcp-client"];

export function showsBoxes(client = ""): boolean {
  return !CLIENTS_WITHOUT_BOXES.includes(client);
}

/**
 * The answer to `message` if it probes for the 2026 protocol, and its client is better off without. A 2026 form cannot
 * be withdrawn, so it would hold the agent's turn after a yes from the phone, and after the approval has expired.
 */
export function declinedProbe(message: unknown): JSONRPCMessage | undefined {
  if (valueAt(message, "method") !== "server/discover") return undefined;
  const id = valueAt(message, "id");
  const client = stringAt(message, "params", "_meta", CLIENT_INFO_META_KEY, "name") ?? "";
  if (!CLIENTS_THAT_FALL_BACK.includes(client)) return undefined;
  if (typeof id !== "string" && typeof id !== "number") return undefined;
  const error = { code: ProtocolErrorCode.MethodNotFound, message: "Send initialize, with a 2025 protocol." };
  return { jsonrpc: "2.0", id, error };
}
