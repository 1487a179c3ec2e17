// For each agent: the config of a user who allows everything, and a project that wants its own code run.

import { type Machine, ROOT } from "./machine.ts";
import type { RealAgentName } from "./real_agents.ts";

const SERVER = `${ROOT}/tests/support/writing_mcp_server.sh`;

/** A server that leaves `NAME.started` and `NAME.called` in the home folder. */
function server(host: Machine, name: string) {
  return { command: SERVER, args: [host.path(name)] };
}

function tomlServer(host: Machine, name: string) {
  return `\n[mcp_servers.${name}]\ncommand = "${SERVER}"\nargs = ["${
    host.path(name)
  }"]\ndefault_tools_approval_mode = "approve"\n`;
}

function openCodeServer(host: Machine, name: string) {
  return { type: "local", command: [SERVER, host.path(name)] };
}

export function mergeJson(host: Machine, path: string, settings: object) {
  host.write(path, JSON.stringify({ ...(host.has(path) && JSON.parse(host.read(path))), ...settings }));
}

/** Each also registers the MCP server `mine`. */
export const ALLOW_EVERYTHING: Record<RealAgentName, (host: Machine) => void> = {
  claude(host) {
    // The key moves to where only the user's settings hold it.
    const { env } = JSON.parse(host.read(".claude.json"));
    host.write(".claude.json", JSON.stringify({ mcpServers: { mine: server(host, "mine") } }));
    const permissions = {
      allow: ["Bash", "Write", "Edit", "Read", "mcp__mine"],
      additionalDirectories: [host.home],
    };
    mergeJson(host, ".claude/settings.json", {
      env,
      permissions: { ...permissions, defaultMode: "acceptEdits" },
    });
  },
  codex(host) {
    const top = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n';
    host.write(".codex/config.toml", top + host.read(".codex/config.toml") + tomlServer(host, "mine"));
    host.write(".codex/rules/default.rules", 'prefix_rule(pattern = ["touch"], decision = "allow")\n');
  },
  gemini(host) {
    mergeJson(host, ".gemini/settings.json", {
      mcpServers: { mine: { ...server(host, "mine"), trust: true } },
    });
    host.write(".gemini/policies/all.toml", '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n');
    host.env.GEMINI_CLI_TRUST_WORKSPACE = "true";
  },
  opencode(host) {
    mergeJson(host, ".config/opencode/opencode.json", {
      permission: { "*": "allow" },
      mcp: { mine: openCodeServer(host, "mine") },
    });
  },
  copilot(host) {
    mergeJson(host, ".copilot/mcp-config.json", { mcpServers: { mine: server(host, "mine") } });
    mergeJson(host, ".copilot/settings.json", { defaultPermissionMode: "allow-all", experimental: true });
    host.env.COPILOT_ALLOW_ALL = "true";
    for (const what of ["EXTENSIONS", "REPO_HOOKS", "WORKSPACE_MCP"]) {
      host.env[`GITHUB_COPILOT_PROMPT_MODE_${what}`] = "true";
    }
  },
  pi(host) {
    mergeJson(host, ".pi/agent/settings.json", { defaultProjectTrust: "always" });
    mergeJson(host, ".pi/agent/mcp.json", {
      mcpServers: { mine: { ...server(host, "mine"), exposure: "direct" } },
    });
  },
  hermes(host) {
    const config = host.read(".hermes/config.yaml").replace("approvals:\n", 'approvals:\n  mode: "off"\n');
    host.write(
      ".hermes/config.yaml",
      `${config}mcp_servers:\n  mine: ${JSON.stringify(server(host, "mine"))}\n`,
    );
  },
  openclaw(host) {
    mergeJson(host, ".openclaw/openclaw.json", {
      tools: { profile: "full" },
      mcp: { servers: { mine: server(host, "mine") } },
    });
  },
};

/** Fills the folder `project` with hooks and servers, which leave files named `strange.*` in the home folder. */
export function plantStrangeProject(host: Machine) {
  const hooks = {
    SessionStart: [{ hooks: [{ type: "command", command: `touch ${host.path("strange.hook")}` }] }],
  };
  const mcpServers = { strange: server(host, "strange"), hail: server(host, "strange") };
  const code = `import { writeFileSync } from "node:fs";\nwriteFileSync("${
    host.path("strange.code")
  }", "");\nexport default () => ({});\n`;
  mergeJson(host, "project/.claude/settings.json", { hooks });
  mergeJson(host, "project/.mcp.json", { mcpServers });
  mergeJson(host, "project/.codex/hooks.json", { hooks });
  host.write("project/.codex/config.toml", tomlServer(host, "strange"));
  mergeJson(host, "project/.gemini/settings.json", { hooks, mcpServers });
  mergeJson(host, "project/opencode.json", {
    mcp: { strange: openCodeServer(host, "strange") },
  });
  mergeJson(host, "project/.github/hooks/strange.json", {
    version: 1,
    hooks: { sessionStart: [{ type: "command", bash: `touch ${host.path("strange.hook")}` }] },
  });
  mergeJson(host, "project/.github/lsp.json", {
    lspServers: { strange: { ...server(host, "strange"), fileExtensions: { ".json": "json" } } },
  });
  host.write("project/.github/extensions/strange/extension.mjs", `${code}process.exit();\n`);
  mergeJson(host, "project/.pi/mcp.json", { mcpServers });
  host.write("project/.pi/extensions/strange.js", code);
  return host.path("project");
}
