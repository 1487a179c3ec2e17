import { type Catalog, defineCommand, JSON_FLAG, oneWord, switchFlag, textFlag } from "./command.ts";
import type { ImportFlags, NoFlags } from "./flags.ts";

export const PERSON_COMMANDS: Catalog = {
  // Only for the overview: it reads its own flags, and is started from ../main.ts.
  human: defineCommand<NoFlags, []>({
    synopsis: "human <command>",
    access: "none",
    docs: { brief: "Ask the person, answer, or set that up" },
    parameters: {},
    load: async () => {
      const { run } = await import("../human/main.ts");
      return { run: (session) => run(session, []) };
    },
  }),

  telegram: defineCommand<NoFlags, [string]>({
    synopsis: "telegram <test|watch>",
    access: "all",
    docs: { brief: "Test the Telegram mirror, or take commands from it" },
    parameters: { positional: oneWord("verb", "test or watch") },
    load: () => import("../commands/telegram.ts"),
  }),

  daemon: defineCommand<{ json?: boolean; systemd?: boolean; launchd?: boolean }, [string]>({
    synopsis: "daemon <verb>",
    // Each verb is checked by itself.
    access: "none",
    docs: { brief: "Start, stop or look at the process that holds the messengers" },
    parameters: {
      flags: {
        json: JSON_FLAG,
        systemd: switchFlag("With unit: for systemd"),
        launchd: switchFlag("With unit: for launchd"),
      },
      positional: oneWord(
        "verb",
        "start, status, restart, stop, run (in the foreground) or unit (print a service file)",
      ),
    },
    load: () => import("../commands/daemon.ts"),
  }),

  import: defineCommand<ImportFlags, [string]>({
    synopsis: "import <tool>",
    access: "all",
    docs: { brief: "Convert the settings of herdr-hitl or hermes-action, or the state of HAI-MCP" },
    parameters: {
      flags: {
        from: textFlag(
          "path",
          "herdr-hitl's config folder, hermes-action's file or HAI_HOME, if not the usual one",
        ),
        mirror: switchFlag("Also post every thread to herdr-hitl's Telegram chat"),
        dryRun: switchFlag("Show what would be written, and write nothing"),
      },
      positional: oneWord("tool", "herdr-hitl, hermes-action or hai"),
    },
    load: () => import("../commands/import.ts"),
  }),
};
