import { defineCommand, flag, oneWord } from "../command.ts";

const INSTALL_TARGET = oneWord(
  "target",
  "claude-code, codex, gemini, opencode, copilot, hermes, openclaw, pi, all, mcp or cli",
);

const INSTALL_FLAGS = {
  project: flag.switch("Only the skill, and in this folder"),
  projectHint: flag.switch("Also a short block in this folder's CLAUDE.md, GEMINI.md or AGENTS.md"),
  approvals: flag.switch("For claude-code: send its permission prompts to your phone while you are away"),
  write: flag.switch("For mcp: the entry in this folder's .mcp.json"),
  dir: flag.text("folder", "For cli: where the link is. The default is ~/.local/bin"),
  dryRun: flag.switch("List the changes, and make none"),
  force: flag.switch("Go ahead over what you wrote or edited. It is kept"),
};

export const installCommand = defineCommand({
  synopsis: "install <target>",
  brief: "Give an agent hail's skill and MCP tools",
  description: "Give an agent hail's skill and MCP tools, or all the agents that are found.\n" +
    "The target mcp registers only the server, and cli puts this hail on PATH.",
  access: "all",
  needs: "programs",
  flags: {
    ...INSTALL_FLAGS,
    print: flag.switch("Show the text, and write nothing. For mcp: entries for Cursor and Claude Desktop"),
  },
  words: INSTALL_TARGET,
  run: async (cli, flags, target) => await (await import("../installing.ts")).runInstall(cli, flags, target),
});

export const uninstallCommand = defineCommand({
  synopsis: "uninstall <target>",
  brief: "Undo the install that had the same target and flags",
  access: "all",
  needs: "daemon",
  flags: {
    ...INSTALL_FLAGS,
    project: flag.switch("Only the skill in this folder"),
    projectHint: flag.switch("Also the block in this folder's CLAUDE.md, GEMINI.md or AGENTS.md"),
    approvals: flag.switch("Has no effect: what it adds to claude-code always goes"),
  },
  words: INSTALL_TARGET,
  run: async (cli, flags, target) =>
    await (await import("../installing.ts")).runUninstall(cli, flags, target),
});
