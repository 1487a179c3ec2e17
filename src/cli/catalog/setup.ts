import { type Catalog, defineCommand, JSON_FLAG, oneWord, switchFlag, textFlag, word } from "./command.ts";
import type { AddFlags, DoctorFlags, ImportFlags, JsonFlags, NoFlags } from "./flags.ts";

export const SETUP_COMMANDS: Catalog = {
  demo: defineCommand<NoFlags, []>({
    synopsis: "demo",
    access: "all",
    docs: { brief: "See hail at work, with no account or config" },
    parameters: {},
    load: () => import("../commands/demo.ts"),
  }),

  init: defineCommand<{ yes?: boolean }, []>({
    synopsis: "init",
    access: "all",
    editsConfig: true,
    docs: { brief: "Write the agents file, and offer the agents found here" },
    parameters: {
      flags: { yes: switchFlag("Add all the agents that are found, without asking") },
      aliases: { y: "yes" },
    },
    load: () => import("../commands/init.ts"),
  }),

  add: defineCommand<AddFlags, [string?]>({
    synopsis: "add <name>",
    access: "all",
    editsConfig: true,
    docs: {
      brief: "Add an agent, or change one",
      customUsage: ["<name> [--preset name] [--host alias] [--command line] [--set key=value]..."],
      fullDescription: "Add an agent. On a terminal, hail asks for what is missing.\n" +
        "With --set and no --preset, it changes an agent that is already there.\n" +
        "Example: hail add vps --preset hermes --host my-vps --set timeout=300 --set skills=ops,cron",
    },
    parameters: {
      flags: {
        preset: textFlag(
          "preset",
          "How to run it: claude, codex, hermes, command and others. The default is the preset of that name",
        ),
        host: textFlag("alias", "The SSH host that it runs on"),
        command: textFlag("line", "For the command preset: a shell command that reads the message on stdin"),
        set: { ...textFlag("key=value", "Any other setting"), variadic: true },
      },
      positional: { kind: "tuple", parameters: [{ ...word("name", "What to call it"), optional: true }] },
    },
    load: () => import("../commands/add.ts"),
  }),

  remove: defineCommand<NoFlags, [string]>({
    synopsis: "remove <agent>",
    access: "all",
    editsConfig: true,
    docs: { brief: "Remove an agent" },
    parameters: { positional: oneWord("agent", "Its name") },
    load: () => import("../commands/remove.ts"),
  }),

  list: defineCommand<JsonFlags, []>({
    synopsis: "list",
    access: "read",
    docs: { brief: "List the agents" },
    parameters: { flags: { json: JSON_FLAG } },
    load: () => import("../commands/list.ts"),
  }),

  doctor: defineCommand<DoctorFlags & { fix?: boolean }, string[]>({
    synopsis: "doctor [agent...]",
    access: "read",
    editsConfig: true,
    docs: { brief: "Check the agents and what is installed in them, at no cost" },
    parameters: {
      flags: {
        json: JSON_FLAG,
        fix: switchFlag("Put the lines that it suggests into the agents file"),
        probe: switchFlag("Also send each agent one real message, which costs a call"),
        permissions: switchFlag("Only show which permissions each command keeps"),
      },
      positional: { kind: "array", parameter: word("agent", "Check only these") },
    },
    load: () => import("../commands/doctor.ts"),
  }),

  completions: defineCommand<NoFlags, [string]>({
    synopsis: "completions <bash|zsh|fish>",
    access: "none",
    docs: { brief: "Print the script that makes Tab complete hail" },
    parameters: { positional: oneWord("shell", "The script's first lines say where it goes") },
    load: () => import("../completion/scripts.ts"),
  }),

  import: defineCommand<ImportFlags, [string]>({
    synopsis: "import <herdr-hitl|hermes-action|hai>",
    access: "all",
    editsConfig: true,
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
