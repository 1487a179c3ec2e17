import type { Access } from "../../config/policy.ts";
import type { HumanHandler } from "./context.ts";
import type { FlagName } from "./flags.ts";

interface Subcommand {
  /** The word that may follow its name. */
  readonly word?: string;
  /** Absent for a spelling that is kept only for old scripts. */
  readonly brief?: string;
  readonly flags?: readonly FlagName[];
  /** For the flags that mean something else here: what the value is called, and the help. */
  readonly ownHelp?: Partial<Record<FlagName, { readonly value: string; readonly help: string }>>;
  /** Where the value of a stray word belongs. */
  readonly wordHint?: string;
  /** What `cli_access` must allow for an agent to run it. */
  readonly access: Access;
  readonly editsConfig?: boolean;
  readonly load: () => Promise<HumanHandler>;
}

const LETTER_FLAGS = [
  "title",
  "message",
  "message-file",
  "attach",
  "transport",
  "channel",
  "agent",
  "thread",
] as const;

const OUTPUT_FLAGS = ["json", "format"] as const;

const TITLE_HINT = "Give a title with -t, and a body with -m.";

export const HUMAN_COMMANDS: ReadonlyMap<string, Subcommand> = new Map<string, Subcommand>(Object.entries(
  {
    ask: {
      brief: "Ask the person, and wait for the answer",
      flags: [...LETTER_FLAGS, "choice", "primary", "danger", "free", "timeout", "default", ...OUTPUT_FLAGS],
      wordHint: TITLE_HINT,
      access: "work",
      load: async () => (await import("./asking.ts")).ask,
    },
    notify: {
      brief: "Tell the person something",
      flags: LETTER_FLAGS,
      wordHint: TITLE_HINT,
      access: "work",
      load: async () => (await import("./asking.ts")).notify,
    },
    pending: {
      brief: "List the open questions",
      flags: OUTPUT_FLAGS,
      access: "read",
      load: async () => (await import("./answering.ts")).pending,
    },
    answer: {
      word: "[id]",
      brief: "Answer a question here. With no id, pick one",
      flags: ["choice", "text", "decline"],
      ownHelp: { choice: { value: "id", help: "The choice that you take" } },
      wordHint: "Give the answer with --choice or --text.",
      access: "none",
      load: async () => (await import("./answering.ts")).answer,
    },
    cancel: {
      word: "<id>",
      brief: "Withdraw a question",
      flags: ["reason"],
      access: "work",
      load: async () => (await import("./answering.ts")).cancel,
    },
    channel: {
      brief: "Show where a question would go",
      flags: ["channel", ...OUTPUT_FLAGS],
      access: "read",
      load: async () => (await import("./presence.ts")).channel,
    },
    away: {
      brief: "Say that nobody is watching the terminal",
      flags: ["for"],
      access: "all",
      load: async () => (await import("./presence.ts")).away,
    },
    afk: {
      brief: "Say that you cannot be reached at all",
      flags: ["for"],
      access: "all",
      load: async () => (await import("./presence.ts")).afk,
    },
    here: {
      brief: "Say that you are back",
      access: "all",
      load: async () => (await import("./presence.ts")).here,
    },
    setup: {
      brief: "Go from a bot's token to an answered question",
      flags: ["transport", "mirror", "api-base"],
      ownHelp: { transport: { value: "telegram|discord", help: "The messenger to set up" } },
      access: "none",
      editsConfig: true,
      load: async () => (await import("./setup.ts")).setup,
    },
    doctor: {
      brief: "Check that questions can reach you",
      flags: OUTPUT_FLAGS,
      access: "read",
      load: async () => (await import("./upkeep.ts")).doctor,
    },
    config: {
      word: "<path|show|init>",
      brief: "Find, show or start the settings",
      flags: ["force", ...OUTPUT_FLAGS],
      access: "all",
      editsConfig: true,
      load: async () => (await import("./upkeep.ts")).config,
    },
    daemon: {
      word: "<start|status|restart|stop>",
      brief: "The same as hail daemon",
      flags: OUTPUT_FLAGS,
      access: "none",
      load: async () => (await import("./upkeep.ts")).daemon,
    },
    relay: {
      brief: "Take another machine's questions, over SSH",
      access: "all",
      load: async () => (await import("./relay.ts")).serveRelay,
    },
    version: {
      brief: "Show the version",
      flags: OUTPUT_FLAGS,
      access: "none",
      load: async () => (await import("./upkeep.ts")).version,
    },
    serve: { access: "all", load: async () => (await import("./upkeep.ts")).serve },
    "install-cli": {
      flags: ["dir", "force"],
      access: "all",
      load: async () => (await import("./upkeep.ts")).installCli,
    },
  } satisfies Record<string, Subcommand>,
));

export const HUMAN_EXIT_HELP =
  "Exit codes: 0 answered, 1 error, 2 usage, 3 timeout, 4 declined or withdrawn,\n" +
  "5 ask in your own interface, 6 the person is unavailable.\nOnly an answer can approve anything.";
