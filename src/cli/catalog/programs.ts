import {
  type Catalog,
  CONFIG_FLAG,
  countFlag,
  defineCommand,
  oneWord,
  switchFlag,
  textFlag,
} from "./command.ts";
import type { InstallFlags, McpFlags } from "./flags.ts";

const INSTALL_TARGET = oneWord(
  "target",
  "claude-code, codex, gemini, opencode, hermes, openclaw, pi, all, mcp or cli",
);

const INSTALL_FLAGS = {
  project: switchFlag("Only the skill, and in this folder"),
  projectHint: switchFlag("Also a short block in this folder's CLAUDE.md, GEMINI.md or AGENTS.md"),
  approvals: switchFlag("For claude-code: also a hook that asks your phone while you are away"),
  write: switchFlag("For mcp: the entry in this folder's .mcp.json"),
  dir: textFlag("folder", "For cli: where the link is. The default is ~/.local/bin"),
  dryRun: switchFlag("List the changes, and make none"),
  force: switchFlag("Go ahead over what you wrote or edited. It is kept"),
};

export const PROGRAM_COMMANDS: Catalog = {
  install: defineCommand<InstallFlags, [string]>({
    synopsis: "install <target>",
    access: "all",
    docs: {
      brief: "Give an agent hail's skill and MCP tools",
      fullDescription: "Give an agent hail's skill and MCP tools, or all the agents that are found.\n" +
        "The target mcp registers only the server, and cli puts this hail on PATH.",
    },
    parameters: {
      flags: {
        ...INSTALL_FLAGS,
        print: switchFlag("Show the text, and write nothing. For mcp: entries for Cursor and Claude Desktop"),
      },
      positional: INSTALL_TARGET,
    },
    load: () => import("../commands/install.ts"),
  }),

  uninstall: defineCommand<Omit<InstallFlags, "print">, [string]>({
    synopsis: "uninstall <target>",
    access: "all",
    docs: { brief: "Undo the install that had the same target and flags" },
    parameters: {
      flags: {
        ...INSTALL_FLAGS,
        project: switchFlag("Only the skill in this folder"),
        projectHint: switchFlag("Also the block in this folder's CLAUDE.md, GEMINI.md or AGENTS.md"),
        approvals: switchFlag("Has no effect: the hook in claude-code always goes"),
      },
      positional: INSTALL_TARGET,
    },
    load: () => import("../commands/uninstall.ts"),
  }),

  mcp: defineCommand<McpFlags, []>({
    synopsis: "mcp",
    // The server always starts. Each tool is checked when it is called.
    access: "none",
    docs: { brief: "Serve hail's tools to an MCP client, over stdio" },
    parameters: {
      flags: {
        tools: textFlag(
          "sets",
          "Only these, with commas: ask, tasks, council, threads, feeds, human, actions, missions, default, all",
        ),
        config: CONFIG_FLAG,
        as: textFlag("name", "The agent that is calling, unless HAIL_SELF says"),
      },
    },
    load: () => import("../commands/mcp.ts"),
  }),

  serve: defineCommand<
    McpFlags & { listen?: string; port?: number; allowTailnet?: boolean; tokenEnv?: string },
    []
  >({
    synopsis: "serve",
    access: "all",
    docs: { brief: "Serve hail's tools to MCP clients, over HTTP" },
    parameters: {
      flags: {
        listen: textFlag("address", "A loopback or Tailscale address. The default is 127.0.0.1"),
        port: countFlag("number", "The default is 8765, and 0 picks a free one", 0),
        allowTailnet: switchFlag("Allow a Tailscale address, and there only peers on the tailnet"),
        tokenEnv: textFlag("name", "The variable that holds the bearer token. Without it, hail makes one"),
        tools: textFlag("sets", "Only these, with commas, as for hail mcp"),
        config: CONFIG_FLAG,
        as: textFlag("name", "The agent that every client counts as"),
      },
    },
    load: () => import("../commands/serve.ts"),
  }),
};
