import { usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { defineCommand, flag, type FlagsOf, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";

const IMPORT_FLAGS = {
  from: flag.text(
    "path",
    "herdr-hitl's config folder, hermes-action's file or HAI_HOME, if not the usual one",
  ),
  mirror: flag.switch("Also post every thread to herdr-hitl's Telegram chat"),
  dryRun: flag.switch("Show what would be written, and write nothing"),
};

interface Importer {
  /** Returns a line for each thing that was converted. */
  readonly convert: (flags: FlagsOf<typeof IMPORT_FLAGS>, cli: CliContext) => Promise<string[]>;
  readonly next: string;
}

const TOOLS = new Map<string, Importer>([
  ["herdr-hitl", {
    convert: async (flags, { environment, warn }) =>
      (await import("../../setup/import/herdr_hitl.ts")).importHerdrHitl(flags, environment, warn),
    next: "stop herdr-hitl's daemon, since only one program can poll a bot. Then run: hail human doctor",
  }],
  ["hermes-action", {
    convert: async (flags, { environment, warn }) =>
      (await import("../../setup/import/hermes_action/import_hermes_action.ts")).importHermesAction(
        flags,
        environment,
        warn,
      ),
    next:
      "the bridge's skill, MCP entries and audit log were not carried over. Run: hermes-action uninstall all; hail install all; hail doctor",
  }],
  ["hai", {
    convert: async (flags, cli) =>
      (await import("../../setup/import/hai/import_hai.ts")).importHai(flags, cli),
    next:
      "in each MCP client, put `hail mcp --tools missions` in place of hai-mcp. Then run: hail mission status",
  }],
]);

export const importCommand = defineCommand({
  synopsis: "import <herdr-hitl|hermes-action|hai>",
  brief: "Convert the settings of herdr-hitl or hermes-action, or the state of HAI-MCP",
  access: "all",
  needs: "files",
  editsConfig: true,
  flags: IMPORT_FLAGS,
  words: oneWord("tool", "herdr-hitl, hermes-action or hai"),
  async run(cli, flags, name) {
    const tool = TOOLS.get(name);
    if (!tool) {
      const known = [...TOOLS.keys()].join(", ");
      throw usageError(`hail cannot import "${excerpt(name, 40)}". It can import: ${known}.`);
    }
    if (flags.mirror && name !== "herdr-hitl") {
      throw usageError("--mirror is only for herdr-hitl. Leave it out.");
    }
    const { terminal } = cli;
    for (const line of await tool.convert(flags, cli)) terminal.print(line);
    if (!flags.dryRun) terminal.print(`Next: ${tool.next}`);
  },
});
