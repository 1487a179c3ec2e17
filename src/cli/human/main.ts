import { checkAccess } from "../../calls/access.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { statOrNothing } from "../../config/files.ts";
import { PERSON } from "../../config/names.ts";
import { asHailError, HailError } from "../../errors.ts";
import { ChannelClosed } from "../../human/channel.ts";
import { holdsBotToken, withoutBotTokens } from "../../text/bot_tokens.ts";
import { excerpt } from "../../text/characters.ts";
import { didYouMean } from "../../text/likely_name.ts";
import { Session } from "../session.ts";
import { HUMAN_EXIT, type HumanHandler } from "./context.ts";
import { Arguments, COMMON_FLAGS, flagLines, type FlagName } from "./flags.ts";

interface Subcommand {
  /** The word that may follow its name. */
  readonly word?: string;
  /** Absent for a spelling that is kept only for old scripts. */
  readonly brief?: string;
  readonly flags?: readonly FlagName[];
  /** What `cli_access` must allow for an agent to run it. */
  readonly access: "none" | "read" | "all";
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

const SUBCOMMANDS = new Map<string, Subcommand>(Object.entries(
  {
    ask: {
      brief: "Ask the person, and wait for the answer",
      flags: [...LETTER_FLAGS, "choice", "primary", "danger", "free", "timeout", "default", "format"],
      access: "all",
      load: async () => (await import("./asking.ts")).ask,
    },
    notify: {
      brief: "Tell the person something",
      flags: LETTER_FLAGS,
      access: "all",
      load: async () => (await import("./asking.ts")).notify,
    },
    pending: {
      brief: "List the open questions",
      flags: ["format"],
      access: "read",
      load: async () => (await import("./answering.ts")).pending,
    },
    answer: {
      word: "[id]",
      brief: "Answer a question here. With no id, pick one",
      flags: ["choice", "text", "decline"],
      access: "none",
      load: async () => (await import("./answering.ts")).answer,
    },
    cancel: {
      word: "<id>",
      brief: "Withdraw a question",
      flags: ["reason"],
      access: "all",
      load: async () => (await import("./answering.ts")).cancel,
    },
    channel: {
      brief: "Show where a question would go",
      flags: ["channel", "format"],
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
      access: "none",
      load: async () => (await import("./setup.ts")).setup,
    },
    doctor: {
      brief: "Check that questions can reach you",
      flags: ["format"],
      access: "read",
      load: async () => (await import("./upkeep.ts")).doctor,
    },
    config: {
      word: "<path|show|init>",
      brief: "Find, show or start the settings",
      flags: ["force", "format"],
      access: "all",
      load: async () => (await import("./upkeep.ts")).config,
    },
    daemon: {
      word: "<start|status|restart|stop>",
      brief: "The same as hail daemon",
      flags: ["format"],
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
      flags: ["format"],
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

const EXIT_HELP = "Exit codes: 0 answered, 1 error, 2 usage, 3 timeout, 4 declined or withdrawn,\n" +
  "5 ask in your own interface, 6 the person is unavailable. Only an answer can approve anything.";

function helpText(name: string): string {
  const { word = "", brief, flags = [] } = SUBCOMMANDS.get(name) ?? {};
  if (brief) {
    return [
      `hail human ${name} ${word}`,
      "",
      brief,
      "",
      ...flagLines([...flags, ...COMMON_FLAGS]),
      "",
      EXIT_HELP,
    ].join("\n");
  }
  const lines = [...SUBCOMMANDS].flatMap(([name, { brief }]) =>
    brief ? `  hail human ${name.padEnd(8)} ${brief}` : []
  );
  return [
    "hail human reaches the person, on their phone or at a terminal.",
    "",
    ...lines,
    "",
    "More: hail human COMMAND --help",
  ].join("\n");
}

function withFlags(environment: Environment, args: Arguments): Environment {
  const variables = { ...environment.variables };
  variables.HITL_SOCKET = args.text("socket") ?? variables.HITL_SOCKET;
  const folder = args.text("config-dir") ?? (variables.HAIL_CONFIG ? undefined : variables.HITL_CONFIG_DIR);
  const path = folder && absolutePath(`${folder}/agents.toml`, environment);
  // A script may still name herdr-hitl's folder, whose settings have been imported.
  const isHerdrs = path && !statOrNothing(path) &&
    statOrNothing(path.replace(/agents\.toml$/, "config.toml"));
  if (path && !isHerdrs) variables.HAIL_CONFIG = path;
  return { ...environment, variables };
}

async function dispatch(outer: Session, args: Arguments): Promise<number | void> {
  const name = args.words.shift();
  const isHelp = name === undefined || name === "help";
  const subcommand = isHelp ? undefined : SUBCOMMANDS.get(name);
  if (!isHelp && !subcommand) {
    throw new HailError(
      "usage",
      `"${excerpt(withoutBotTokens(name), 40)}" is not a command of hail human.${
        didYouMean(name, SUBCOMMANDS.keys())
      } See: hail human --help`,
    );
  }
  if (!subcommand || args.isOn("help")) {
    return outer.terminal.print(helpText((isHelp ? args.words[0] : name) ?? ""));
  }
  args.checkFlags(subcommand.flags ?? []);
  const extra = args.words[subcommand.word ? 1 : 0];
  if (extra !== undefined && (name === "setup" || holdsBotToken(extra))) {
    throw new HailError(
      "usage",
      'a token is never an argument, since the shell\'s history would keep it. "hail human setup" asks for it, or reads it from a pipe.',
    );
  }
  if (extra !== undefined) {
    throw new HailError(
      "usage",
      `"${excerpt(extra, 40)}" is one word too many. See: hail human ${name} --help`,
    );
  }

  const session = new Session(withFlags(outer.environment, args), outer.terminal);
  session.isQuiet = args.isOn("quiet");
  try {
    if (subcommand.access !== "none" && session.caller !== PERSON) {
      checkAccess((await outer.config()).policy, subcommand.access, `hail human ${name}`);
    }
    return await (await subcommand.load())(session, args);
  } finally {
    await session.close();
  }
}

/** Runs `hail human …`, and returns the exit code. */
export async function run(session: Session, words: string[]): Promise<number> {
  const isVersion = words[0] === "--version" || words[0] === "-V";
  try {
    return await dispatch(session, new Arguments(isVersion ? words.with(0, "version") : words)) ?? 0;
  } catch (error) {
    const { kind, message } = asHailError(error);
    session.terminal.remark(withoutBotTokens(message));
    if (error instanceof ChannelClosed) return HUMAN_EXIT[error.channel];
    if (kind === "interrupted") return HUMAN_EXIT.canceled;
    return kind === "usage" || kind === "config" ? HUMAN_EXIT.usage : HUMAN_EXIT.error;
  }
}
