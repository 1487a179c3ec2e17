import { asHailError, usageError } from "../../base/errors.ts";
import { parentFolder, statOrNothing } from "../../base/files.ts";
import { excerpt } from "../../base/text/characters.ts";
import { didYouMean } from "../../base/text/likely_name.ts";
import { holdsBotToken, withoutBotTokens } from "../../base/text/mask_secrets.ts";
import { absolutePath, type Environment, type Variables } from "../../config/environment.ts";
import { ChannelClosed } from "../../decisions/channel.ts";
import { type Command, defineCommand, type FlagsOf } from "../command.ts";
import type { Loader } from "../command_spec.ts";
import type { CliContext } from "../context.ts";
import {
  asksForHelp,
  type Dialect,
  type KnownFlags,
  readArguments,
  scanArguments,
  type ScannedArguments,
  type SpelledFlag,
} from "../parse.ts";
import { runCommand, showHelp } from "../run_command.ts";
import { withSandboxHint } from "../sandbox_hint.ts";
import { COMMON_FLAGS, HUMAN_EXIT } from "./verb.ts";

type CommonFlags = FlagsOf<typeof COMMON_FLAGS>;

const VERBS: Readonly<Record<string, Loader<Command>>> = {
  ask: async () => (await import("./asking.ts")).askCommand,
  notify: async () => (await import("./asking.ts")).notifyCommand,
  pending: async () => (await import("./answering.ts")).pendingCommand,
  answer: async () => (await import("./answering.ts")).answerCommand,
  cancel: async () => (await import("./answering.ts")).cancelCommand,
  channel: async () => (await import("./away.ts")).channelCommand,
  away: async () => (await import("./away.ts")).awayCommand,
  afk: async () => (await import("./away.ts")).afkCommand,
  here: async () => (await import("./away.ts")).hereCommand,
  setup: async () => (await import("./setup.ts")).setupCommand,
  doctor: async () => (await import("./upkeep.ts")).doctorCommand,
  config: async () => (await import("./upkeep.ts")).configCommand,
  daemon: async () => (await import("./upkeep.ts")).daemonCommand,
  relay: async () => (await import("./asking.ts")).relayCommand,
  version: async () => (await import("./upkeep.ts")).versionCommand,
  serve: async () => (await import("./upkeep.ts")).serveCommand,
  "install-cli": async () => (await import("./upkeep.ts")).installCliCommand,
};

/** `-vq` is two switches, and what follows a letter that takes a value is that value, as in `-ojson`. */
function shortFlagsIn(letters: string, known: KnownFlags): SpelledFlag[] {
  const [spelling, rest] = [`-${letters[0]}`, letters.slice(1)];
  if (rest === "") return [{ spelling }];
  if (rest.startsWith("=")) return [{ spelling, attached: rest.slice(1) }];
  // The rest of an unknown flag may be a whole text, which is not worth taking apart.
  const isSwitch = known.has(spelling) && known.get(spelling)!.value === undefined;
  return isSwitch ? [{ spelling }, ...shortFlagsIn(rest, known)] : [{ spelling, attached: rest }];
}

/** Scripts written for herdr-hitl rely on Go's ways: `--free=false`, `--default ""`, and a value with a dash first. */
export const HERDR_DIALECT: Dialect = {
  flagsIn(arg, known) {
    if (!arg.startsWith("-") || arg === "-") return [];
    if (!arg.startsWith("--")) return shortFlagsIn(arg.slice(1), known);
    const [, spelling = arg, attached] = /^(--[^=]+)=([^]*)$/.exec(arg) ?? [];
    return [{ spelling, attached }];
  },
  checkFlag({ spelling, flag, text }, { known }) {
    if (flag?.value && text === undefined) throw usageError(`${spelling} needs a value.`);
    if (flag) return;
    const names = known.values().map(({ name }) => name.slice(2));
    const hint = didYouMean(spelling.replace(/^--?/, ""), names) || " See: --help";
    throw usageError(`${excerpt(spelling, 40)} is not a flag of this command.${hint}`);
  },
  extraWord(word, { name, command: { extraWordHint = `See: hail ${name} --help` } }) {
    return name === "human setup" || holdsBotToken(word)
      ? 'a token is never an argument, since the shell\'s history would keep it. "hail human setup" asks for it, or reads it from a pipe.'
      : `"${excerpt(word, 40)}" is one word too many. ${extraWordHint}`;
  },
  badValue: (flagName, { text, expected }) =>
    `"${excerpt(text, 40)}" will not do for ${flagName}. Give ${expected}.`,
  join: ([first]) => first!,
};

function variablesWith({ socket, configDir }: CommonFlags, environment: Environment): Variables {
  const variables = { ...environment.variables };
  variables.HITL_SOCKET = socket ?? variables.HITL_SOCKET;
  const folder = configDir ?? (variables.HAIL_CONFIG ? undefined : variables.HITL_CONFIG_DIR);
  const path = folder && absolutePath(`${folder}/agents.toml`, environment);
  // A script may still name herdr-hitl's folder, whose settings have been imported.
  const isHerdrs = path && !statOrNothing(path) && statOrNothing(`${parentFolder(path)}/config.toml`);
  if (path && !isHerdrs) variables.HAIL_CONFIG = path;
  return variables;
}

/** Flags may stand before the verb, and a flag's value may be a verb's name, so each name is tried with its own flags. */
async function findVerb(args: readonly string[]): Promise<[Command, ScannedArguments] | undefined> {
  let withUnknownFlag: [Command, ScannedArguments] | undefined;
  for (const name of args.filter((arg) => Object.hasOwn(VERBS, arg))) {
    const verb = await VERBS[name]!();
    const { words, ...scanned } = scanArguments(`human ${name}`, verb, args, HERDR_DIALECT);
    const found: [Command, ScannedArguments] = [verb, { ...scanned, words: words.slice(1) }];
    if (scanned.given.some(({ flag }) => !flag)) withUnknownFlag ??= words.includes(name) ? found : undefined;
    else if (words[0] === name) return found;
  }
  return withUnknownFlag;
}

function withoutVerb(cli: CliContext, args: readonly string[]): Promise<void> {
  const { words } = scanArguments("human", { ...humanCommand, flags: COMMON_FLAGS }, args, HERDR_DIALECT);
  const [name = "help", ...topic] = words;
  if (name === "help") return showHelp(cli, ["human", ...topic]);
  const hint = didYouMean(name, Object.keys(VERBS));
  throw usageError(
    `"${excerpt(withoutBotTokens(name), 40)}" is not a command of hail human.${hint} See: hail human --help`,
  );
}

async function runVerb(outer: CliContext, args: readonly string[]): Promise<number | void> {
  const [verb, scanned] = await findVerb(args) ?? [];
  if (!verb || !scanned) return await withoutVerb(outer, args);
  outer.keepOnly(verb.needs);
  // Help is given whatever else is wrong with the line.
  const parsed = asksForHelp(scanned) ? undefined : await readArguments(scanned, HERDR_DIALECT);
  if (!parsed) return await showHelp(outer, scanned.name.split(" "));
  const common: CommonFlags = parsed.flags;
  // Access goes by the usual config, since --config-dir is the caller's choice.
  await outer.checkAccess(verb.access, scanned.name);
  const cli = outer.withVariables(variablesWith(common, outer.environment));
  cli.isQuiet = common.quiet ?? false;
  return await runCommand(cli, scanned.name, verb, parsed).finally(() => cli.close());
}

export const humanCommand: Command = defineCommand({
  synopsis: "human <command>",
  brief: "Ask the person, answer, or set that up",
  description: "Reach the person, on their phone or at a terminal.",
  usage: ["<command> [flags]"],
  // Each verb has its own access and needs.
  access: "none",
  needs: "network",
  verbs: VERBS,
  readsOwnArguments: true,
  async run(cli, _, ...args) {
    try {
      return await runVerb(cli, args[0] === "--version" || args[0] === "-V" ? args.with(0, "version") : args);
    } catch (error) {
      const reported = asHailError(error);
      const { kind } = reported;
      cli.terminal.remark(withoutBotTokens(withSandboxHint(reported, cli.environment.variables)));
      if (error instanceof ChannelClosed) return HUMAN_EXIT[error.channel];
      if (kind === "interrupted") return HUMAN_EXIT.canceled;
      return kind === "usage" || kind === "config" ? HUMAN_EXIT.usage : HUMAN_EXIT.error;
    }
  },
});
