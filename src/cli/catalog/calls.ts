import { PERMISSION_LEVELS } from "../../config/agent.ts";
import {
  type Catalog,
  CONFIG_FLAG,
  countFlag,
  defineCommand,
  JSON_FLAG,
  secondsFlag,
  switchFlag,
  textFlag,
  word,
} from "./command.ts";
import type { AskFlags, ConfigFlags, CouncilFlags, JsonFlags, SendFlags } from "./flags.ts";

const CALL_FLAGS = {
  thread: textFlag("thread", "Continue a thread, with its exchanges, folder, mode and model"),
  mode: textFlag(
    "mode",
    "Read-only: advice, plan, draft. Or action (your default), execute (once approved), request-approval",
  ),
  context: {
    ...textFlag("file", "Send this text file along, or with - what is piped in"),
    variadic: true,
  } as const,
  timeout: secondsFlag("End the agent after this long: seconds, or such as 10m"),
  from: textFlag("name", "For an agent: its own name, from the [hail] header"),
  hop: countFlag("n", "For an agent: its hop, from the [hail] header", 0),
  config: CONFIG_FLAG,
  json: JSON_FLAG,
};

const ASK_FLAGS = {
  continue: switchFlag("Continue your last thread with this agent in this project"),
  skill: textFlag("name", "Name no agent, and ask the cheapest one with this skill"),
  cwd: textFlag("folder", "Run the agent in this folder, on its own machine"),
  profile: textFlag("profile", "Use the options of this profile. See: hail profiles"),
  preset: { ...textFlag("name", "The same as --profile"), hidden: true },
  model: textFlag("name", "Use this model"),
  provider: textFlag("name", "Use this provider of models"),
  maxTurns: countFlag("n", "Allow the agent this many turns"),
  source: textFlag("name", "Label the agent's session"),
  permissions: {
    kind: "enum",
    values: PERMISSION_LEVELS,
    optional: true,
    placeholder: "level",
    brief: "What it may do: inherit (its own settings), edit (files), ask (you each time) or full",
  } as const,
  extraArgs: {
    ...textFlag("words", 'Hand these to the agent\'s program, as in --extra-args "--effort high"'),
    variadic: true,
  } as const,
  yolo: switchFlag("Execute without your approval, and without Hermes' own prompts"),
  mission: switchFlag("Work under the active mission's contract, and check for drift"),
  criterion: {
    ...textFlag("id", "With --mission: work only on this done criterion"),
    variadic: true,
  } as const,
  dryRun: switchFlag("Show the command and the prompt, and run nothing"),
  ...CALL_FLAGS,
};

const ASK_ALIASES = { c: "continue", m: "model" } as const;

const AGENT_AND_MESSAGE = {
  kind: "array",
  parameter: word("word", "The agent's name, then the message"),
} as const;
const FROM_STDIN =
  "What is piped in goes along as context, or is the message if there is none. Flags may stand anywhere before --.";

export const CALL_COMMANDS: Catalog = {
  ask: defineCommand<AskFlags, string[]>({
    synopsis: '<agent> "message"',
    access: "work",
    takesMessage: true,
    docs: {
      brief: "Ask an agent, and print its reply",
      fullDescription: `Ask an agent, and print its reply. The word "ask" may be left out.\n${FROM_STDIN}`,
      customUsage: ["<agent> [flags] [message...]", "--skill name [flags] [message...]"],
    },
    parameters: { flags: ASK_FLAGS, aliases: ASK_ALIASES, positional: AGENT_AND_MESSAGE },
    load: () => import("../commands/ask.ts"),
  }),

  send: defineCommand<SendFlags, string[]>({
    synopsis: 'send <agent> "message"',
    access: "work",
    takesMessage: true,
    docs: {
      brief: "Ask in the background, and print a task id",
      fullDescription: `Ask in the background, and print a task id for hail wait.\n${FROM_STDIN}`,
      customUsage: ["<agent> [flags] [message...]"],
    },
    parameters: {
      flags: { ref: textFlag("name", "Makes a retry safe: the same ref gives the same task"), ...ASK_FLAGS },
      aliases: ASK_ALIASES,
      positional: AGENT_AND_MESSAGE,
    },
    load: () => import("../commands/send.ts"),
  }),

  council: defineCommand<CouncilFlags, string[]>({
    synopsis: 'council "question"',
    access: "work",
    takesMessage: true,
    docs: {
      brief: "Ask several agents at once (--agents a,b)",
      fullDescription: `Ask several agents at once.\n${FROM_STDIN}`,
      customUsage: ["--agents a,b [--synth c] [flags] [question...]"],
    },
    parameters: {
      flags: {
        agents: textFlag("agents", "The 2 to 6 members, with commas"),
        synth: textFlag("agent", "An agent to sum up the answers"),
        ...CALL_FLAGS,
        mode: textFlag("mode", "Read-only: advice (the default), plan, draft. Or action"),
      },
      positional: { kind: "array", parameter: word("word", "The question") },
    },
    load: () => import("../commands/council.ts"),
  }),

  profiles: defineCommand<JsonFlags & ConfigFlags, []>({
    synopsis: "profiles",
    access: "read",
    docs: { brief: "List the sets of options that --profile chooses from" },
    parameters: { flags: { config: CONFIG_FLAG, json: JSON_FLAG } },
    load: () => import("../commands/profiles.ts"),
  }),
};
