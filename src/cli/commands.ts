// What the parser needs to know of each command. The work is in commands/, and is loaded only to be run.

import {
  type CommandSpec,
  countFlag,
  defineCommand,
  JSON_FLAG,
  secondsFlag,
  switchFlag,
  textFlag,
  word,
} from "./command.ts";
import type { AddFlags, AskFlags, JsonFlags, LogFlags } from "./flags.ts";

type NoFlags = Record<never, never>;

export const COMMANDS: ReadonlyMap<string, CommandSpec> = new Map(Object.entries({
  ask: defineCommand<AskFlags, string[]>({
    group: "Ask",
    synopsis: '<agent> "message"',
    access: "all",
    takesMessage: true,
    docs: {
      brief: "Ask an agent, and print its reply",
      fullDescription: 'Ask an agent, and print its reply. The word "ask" may be left out.\n' +
        "With no message, it is read from stdin. Flags may stand anywhere before --.",
      customUsage: ["<agent> [flags] [message...]"],
    },
    parameters: {
      flags: {
        thread: textFlag("id", "Continue a thread, so that the agent sees the earlier exchanges"),
        mode: textFlag(
          "advice|action",
          "advice is read-only. The default is action for you, advice for an agent",
        ),
        timeout: secondsFlag("End the agent after this long"),
        cwd: textFlag("folder", "Run the agent in this folder, on its own machine"),
        model: textFlag("name", "Use this model"),
        from: textFlag("name", "For an agent: its own name, from the [hail] header"),
        hop: countFlag("n", "For an agent: its hop, from the [hail] header", 0),
        dryRun: switchFlag("Show the command and the prompt, and run nothing"),
        json: JSON_FLAG,
      },
      positional: { kind: "array", parameter: word("word", "The agent's name, then the message") },
    },
    load: () => import("./commands/ask.ts"),
  }),

  log: defineCommand<LogFlags, []>({
    group: "Look back",
    synopsis: "log",
    access: "read",
    docs: { brief: "Show the latest messages" },
    parameters: {
      flags: {
        limit: countFlag("n", "How many to show (20)"),
        grep: textFlag("text", "Only those that hold this text"),
        json: JSON_FLAG,
      },
      aliases: { n: "limit" },
    },
    load: () => import("./commands/log.ts"),
  }),

  thread: defineCommand<JsonFlags, [string]>({
    group: "Look back",
    synopsis: "thread <id>",
    access: "read",
    docs: { brief: "Show one thread in full" },
    parameters: {
      flags: { json: JSON_FLAG },
      positional: { kind: "tuple", parameters: [word("id", "The thread")] },
    },
    load: () => import("./commands/thread.ts"),
  }),

  demo: defineCommand<NoFlags, []>({
    group: "Set up",
    synopsis: "demo",
    access: "all",
    docs: { brief: "See hail at work, with no account or config" },
    parameters: {},
    load: () => import("./commands/demo.ts"),
  }),

  init: defineCommand<{ yes?: boolean }, []>({
    group: "Set up",
    synopsis: "init",
    access: "all",
    docs: { brief: "Write the agents file, and offer the agents found here" },
    parameters: {
      flags: { yes: switchFlag("Add all the agents that are found, without asking") },
      aliases: { y: "yes" },
    },
    load: () => import("./commands/init.ts"),
  }),

  add: defineCommand<AddFlags, [string?]>({
    group: "Set up",
    synopsis: "add <name>",
    access: "all",
    docs: {
      brief: "Add an agent",
      fullDescription: "Add an agent. On a terminal, hail asks for what is missing.\n" +
        "Example: hail add vps --preset hermes --host my-vps --set timeout=300 --set skills=ops,cron",
    },
    parameters: {
      flags: {
        preset: textFlag(
          "name",
          "claude, codex, hermes, openclaw, agy, gemini, opencode, goose, ollama, pi or command",
        ),
        host: textFlag("alias", "The SSH host that it runs on"),
        command: textFlag("line", "For the command preset: a shell command that reads the message on stdin"),
        set: { ...textFlag("key=value", "Any other setting. May be repeated"), variadic: true },
      },
      positional: { kind: "tuple", parameters: [{ ...word("name", "What to call it"), optional: true }] },
    },
    load: () => import("./commands/add.ts"),
  }),

  remove: defineCommand<NoFlags, [string]>({
    group: "Set up",
    synopsis: "remove <name>",
    access: "all",
    docs: { brief: "Remove an agent" },
    parameters: { positional: { kind: "tuple", parameters: [word("name", "The agent")] } },
    load: () => import("./commands/remove.ts"),
  }),

  list: defineCommand<JsonFlags, []>({
    group: "Set up",
    synopsis: "list",
    access: "read",
    docs: { brief: "List the agents" },
    parameters: { flags: { json: JSON_FLAG } },
    load: () => import("./commands/list.ts"),
  }),

  doctor: defineCommand<JsonFlags, []>({
    group: "Set up",
    synopsis: "doctor",
    access: "read",
    docs: { brief: "Check that every agent can be reached, at no cost" },
    parameters: { flags: { json: JSON_FLAG } },
    load: () => import("./commands/doctor.ts"),
  }),
}));
