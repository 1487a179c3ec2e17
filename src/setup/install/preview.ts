import { JSON_FORMAT } from "./formats/json.ts";
import { forwarding } from "./forwarded.ts";
import { type Part, setting } from "./part.ts";
import { SERVER_NAME, serverCommand } from "./server_command.ts";

/** Entries for the clients that hail does not set up itself. */
export function desktopEntries(): Part[] {
  const part = (label: string, path: string, entry: object): Part =>
    setting(label, { path, format: JSON_FORMAT, within: ["mcpServers"] }, entry, SERVER_NAME);
  return [
    part("Cursor", "~/.cursor/mcp.json", {
      ...serverCommand("cursor"),
      env: forwarding((name) => `\${env:${name}}`),
    }),
    // Claude Desktop expands no variables.
    part("Claude Desktop", "claude_desktop_config.json", serverCommand("claude-desktop")),
  ];
}

/** Each part as it would stand in an empty file, so that nothing of the user's own files is shown. */
export function preview(parts: readonly Part[]): string {
  const sections = parts.map((part) =>
    `==> ${part.label}: ${part.path}\n${part.write("", part.wanted).trimEnd()}`
  );
  return [...new Set(sections)].join("\n\n");
}
