import { type Catalog, defineCommand, JSON_FLAG, oneWord, switchFlag, textFlag, word } from "./command.ts";
import type { AddFlags, JsonFlags, NoFlags } from "./flags.ts";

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
    docs: {
      brief: "Add an agent",
      customUsage: ["<name> --preset name [--host alias] [--command line] [--set key=value]..."],
      fullDescription: "Add an agent. On a terminal, hail asks for what is missing.\n" +
        "Example: hail add vps --preset hermes --host my-vps --set timeout=300 --set skills=ops,cron",
    },
    parameters: {
      flags: {
        preset: textFlag(
          "name",
          "How to run it: claude, codex, hermes, command and others",
        ),
        host: textFlag("alias", "The SSH host that it runs on"),
        command: textFlag("line", "For the command preset: a shell command that reads the message on stdin"),
        set: { ...textFlag("key=value", "Any other setting. May be repeated"), variadic: true },
      },
      positional: { kind: "tuple", parameters: [{ ...word("name", "What to call it"), optional: true }] },
    },
    load: () => import("../commands/add.ts"),
  }),

  remove: defineCommand<NoFlags, [string]>({
    synopsis: "remove <name>",
    access: "all",
    docs: { brief: "Remove an agent" },
    parameters: { positional: oneWord("name", "The agent") },
    load: () => import("../commands/remove.ts"),
  }),

  list: defineCommand<JsonFlags, []>({
    synopsis: "list",
    access: "read",
    docs: { brief: "List the agents" },
    parameters: { flags: { json: JSON_FLAG } },
    load: () => import("../commands/list.ts"),
  }),

  doctor: defineCommand<JsonFlags, string[]>({
    synopsis: "doctor",
    access: "read",
    docs: { brief: "Check that every agent can be reached, at no cost" },
    parameters: {
      flags: { json: JSON_FLAG },
      positional: { kind: "array", parameter: word("agent", "Check only these") },
    },
    load: () => import("../commands/doctor.ts"),
  }),

  mcp: defineCommand<{ tools?: string }, []>({
    synopsis: "mcp",
    // The server always starts. Each tool is checked when it is called.
    access: "none",
    docs: { brief: "Serve hail's tools to an MCP client, over stdio" },
    parameters: {
      flags: { tools: textFlag("sets", "Only these, with commas: ask, tasks, council, threads") },
    },
    load: () => import("../commands/mcp.ts"),
  }),
};
