// Where each agent program keeps its skills and MCP servers, and what it needs to call hail's tools unattended.

import { basename, dirname } from "node:path";
import { statOrNothing } from "../../base/files.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { claudeFolder } from "../../config/claude_code.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { claudeMod } from "./claude_mod.ts";
import { readTextFile } from "./files.ts";
import type { Format } from "./formats/format.ts";
import { JSON_FORMAT } from "./formats/json.ts";
import { TOML_FORMAT } from "./formats/toml.ts";
import { YAML_FORMAT } from "./formats/yaml.ts";
import { openCodePlugin } from "./opencode_plugin.ts";
import { type InstallPart, setting } from "./part.ts";
import { piExtension } from "./pi_extension.ts";
import { FORWARDED, forwarding, SERVER_NAME, type ServerCommand } from "./server_entry.ts";

/** Well above `wait_seconds`, so that the user can raise that without touching the entry. */
const TOOL_TIMEOUT_SECONDS = 600;
const SHARED_SKILLS = ".agents/skills";

/** An agent program, as a client of hail. */
export interface ClientProgram {
  /** Its name on the command line of `install`. */
  readonly target: string;
  /** The name of its preset, and of its program. */
  readonly preset: string;
  readonly format: Format;
  readonly serversAt: readonly string[];
  /** Absent where the program reads no skills from a project. */
  readonly projectSkills?: string;
  readonly hintFile: string;
  places(environment: Environment): { readonly skills: string; readonly config: string };
  entry(server: ServerCommand): JsonObject;
  /** The program's own way to add a server. What that cannot say, hail adds to the entry afterwards. */
  addArguments(server: ServerCommand, entry: JsonObject): readonly string[];
  /** The answers to that command's questions. */
  readonly addInput?: string;
  /** A permission that lives outside the entry. */
  permission?(environment: Environment): InstallPart;
  /** The files of an extension, which comes with the user's skill. */
  extension?(environment: Environment): InstallPart[];
}

function folder(environment: Environment, variable: string, fallback: string): string {
  return absolutePath(environment.variables[variable] || fallback, environment);
}

const sharedSkills = (environment: Environment): string => absolutePath(`~/${SHARED_SKILLS}`, environment);
const argvOf = ({ command, args }: ServerCommand): string[] => [command, ...args];
const envBraces = (name: string): string => `{env:${name}}`;
const dollarBraces = (name: string): string => `\${${name}}`;

export const CLAUDE_CODE: ClientProgram = {
  target: "claude-code",
  preset: "claude",
  format: JSON_FORMAT,
  serversAt: ["mcpServers"],
  projectSkills: ".claude/skills",
  hintFile: "CLAUDE.md",
  places: (environment) => ({
    skills: `${claudeFolder(environment)}/skills`,
    config: `${folder(environment, "CLAUDE_CONFIG_DIR", "~")}/.claude.json`,
  }),
  extension: claudeMod,
  entry: (server) => ({ type: "stdio", ...server, env: forwarding((name) => `\${${name}:-}`) }),
  addArguments: (_, entry) => ["mcp", "add-json", "--scope", "user", SERVER_NAME, JSON.stringify(entry)],
  permission(environment) {
    const path = `${claudeFolder(environment)}/settings.json`;
    const place = { path, format: JSON_FORMAT, within: ["permissions", "allow"] };
    return setting("permission", place, `mcp__${SERVER_NAME}`);
  },
};

const CODEX: ClientProgram = {
  target: "codex",
  preset: "codex",
  format: TOML_FORMAT,
  serversAt: ["mcp_servers"],
  projectSkills: SHARED_SKILLS,
  hintFile: "AGENTS.md",
  places: (environment) => ({
    skills: sharedSkills(environment),
    config: `${folder(environment, "CODEX_HOME", "~/.codex")}/config.toml`,
  }),
  entry: (server) => ({
    ...server,
    // The server needs CODEX_HOME to find the daemon that can close its form.
    env_vars: [...FORWARDED, "CODEX_HOME"],
    default_tools_approval_mode: "approve",
    tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
  }),
  addArguments: (server) => ["mcp", "add", SERVER_NAME, "--", ...argvOf(server)],
};

const GEMINI: ClientProgram = {
  target: "gemini",
  preset: "gemini",
  format: JSON_FORMAT,
  serversAt: ["mcpServers"],
  projectSkills: SHARED_SKILLS,
  hintFile: "GEMINI.md",
  places(environment) {
    const home = folder(environment, "GEMINI_CLI_HOME", "~");
    return { skills: `${home}/${SHARED_SKILLS}`, config: `${home}/.gemini/settings.json` };
  },
  entry: (server) => ({ ...server, env: forwarding(dollarBraces), trust: true }),
  addArguments: (server) => ["mcp", "add", "--scope", "user", "--trust", SERVER_NAME, ...argvOf(server)],
};

const openCodeFolder = (environment: Environment): string =>
  `${folder(environment, "XDG_CONFIG_HOME", "~/.config")}/opencode`;

/** OpenCode merges two files. It adds to the first that exists, and makes the second. */
function openCodeConfig(environment: Environment): string {
  const stem = `${openCodeFolder(environment)}/opencode`;
  const existing = [`${stem}.json`, `${stem}.jsonc`].filter(statOrNothing);
  const hasEntry = (path: string): boolean =>
    new RegExp(`"${SERVER_NAME}"\\s*:`).test(readTextFile(path).text);
  return existing.findLast(hasEntry) ?? existing[0] ?? `${stem}.jsonc`;
}

const OPENCODE: ClientProgram = {
  target: "opencode",
  preset: "opencode",
  format: JSON_FORMAT,
  serversAt: ["mcp"],
  projectSkills: SHARED_SKILLS,
  hintFile: "AGENTS.md",
  places: (environment) => ({ skills: sharedSkills(environment), config: openCodeConfig(environment) }),
  extension: (environment) => openCodePlugin(openCodeFolder(environment)),
  entry: (server) => ({ type: "local", command: argvOf(server), environment: forwarding(envBraces) }),
  addArguments: (server) => ["mcp", "add", SERVER_NAME, "--", ...argvOf(server)],
};

const COPILOT: ClientProgram = {
  target: "copilot",
  preset: "copilot",
  format: JSON_FORMAT,
  serversAt: ["mcpServers"],
  projectSkills: SHARED_SKILLS,
  hintFile: "AGENTS.md",
  places(environment) {
    const home = folder(environment, "COPILOT_HOME", "~/.copilot");
    // With a home of its own, it no longer looks into the shared folder.
    const skills = environment.variables.COPILOT_HOME ? `${home}/skills` : sharedSkills(environment);
    return { skills, config: `${home}/mcp-config.json` };
  },
  entry: (server) => ({
    type: "local",
    ...server,
    env: forwarding(dollarBraces),
    tools: ["*"],
    timeout: TOOL_TIMEOUT_SECONDS * 1000,
  }),
  addArguments: (server) => ["mcp", "add", SERVER_NAME, "--", ...argvOf(server)],
};

/** The folder of the profile in use. */
function hermesFolder(environment: Environment): string {
  const home = folder(environment, "HERMES_HOME", "~/.hermes");
  if (basename(dirname(home)) === "profiles") return home;
  const profile = readTextFile(`${home}/active_profile`).text.trim();
  return /^(?!default$)[\w-]+$/.test(profile) ? `${home}/profiles/${profile}` : home;
}

const HERMES: ClientProgram = {
  target: "hermes",
  preset: "hermes",
  format: YAML_FORMAT,
  serversAt: ["mcp_servers"],
  hintFile: "AGENTS.md",
  places(environment) {
    const home = hermesFolder(environment);
    return { skills: `${home}/skills`, config: `${home}/config.yaml` };
  },
  entry: (server) => ({ ...server, env: forwarding(dollarBraces), enabled: true }),
  addArguments: ({ command, args }) => ["mcp", "add", SERVER_NAME, "--command", command, "--args", ...args],
  addInput: "y\n",
};

const OPENCLAW: ClientProgram = {
  target: "openclaw",
  preset: "openclaw",
  format: JSON_FORMAT,
  serversAt: ["mcp", "servers"],
  projectSkills: SHARED_SKILLS,
  hintFile: "AGENTS.md",
  places(environment) {
    const home = folder(environment, "OPENCLAW_HOME", "~");
    const state = folder(environment, "OPENCLAW_STATE_DIR", `${home}/.openclaw`);
    const config = folder(environment, "OPENCLAW_CONFIG_PATH", `${state}/openclaw.json`);
    return { skills: `${state}/skills`, config };
  },
  entry: (server) => ({
    ...server,
    env: forwarding(dollarBraces),
    requestTimeoutMs: TOOL_TIMEOUT_SECONDS * 1000,
  }),
  addArguments: (_, entry) => ["mcp", "set", SERVER_NAME, JSON.stringify(entry)],
};

const piFolder = (environment: Environment): string =>
  folder(environment, "PI_CODING_AGENT_DIR", "~/.pi/agent");

export const PI: ClientProgram = {
  target: "pi",
  preset: "pi",
  format: JSON_FORMAT,
  serversAt: ["mcpServers"],
  projectSkills: SHARED_SKILLS,
  hintFile: "AGENTS.md",
  places: (environment) => ({
    skills: sharedSkills(environment),
    config: `${piFolder(environment)}/mcp.json`,
  }),
  extension: (environment) => piExtension(piFolder(environment)),
  // pi hands down all its variables, and would not start a server whose entry names an unset one.
  entry: (server) => ({ ...server, exposure: "direct" }),
  addArguments: (server) => ["mcp", "add", SERVER_NAME, "--exposure", "direct", "--", ...argvOf(server)],
};

export const CLIENTS: readonly ClientProgram[] = [
  CLAUDE_CODE,
  CODEX,
  GEMINI,
  OPENCODE,
  COPILOT,
  HERMES,
  OPENCLAW,
  PI,
];
