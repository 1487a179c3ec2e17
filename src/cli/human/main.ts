import { asHailError, HailError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { holdsBotToken, withoutBotTokens } from "../../base/text/mask_secrets.ts";
import { excerpt } from "../../base/text/characters.ts";
import { didYouMean } from "../../base/text/likely_name.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { ChannelClosed } from "../../decisions/channel.ts";
import { dropUnneeded } from "../permissions.ts";
import { withSandboxHint } from "../sandbox_hint.ts";
import { Session } from "../session.ts";
import { HUMAN_COMMANDS } from "./catalog.ts";
import { HUMAN_EXIT } from "./context.ts";
import { Arguments } from "./flags.ts";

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
  const subcommand = isHelp ? undefined : HUMAN_COMMANDS.get(name);
  if (!isHelp && !subcommand) {
    throw new HailError(
      "usage",
      `"${excerpt(withoutBotTokens(name), 40)}" is not a command of hail human.${
        didYouMean(name, HUMAN_COMMANDS.keys())
      } See: hail human --help`,
    );
  }
  if (!subcommand || args.isOn("help")) {
    dropUnneeded("help");
    const { showHelp } = await import("../help/help.ts");
    return await showHelp(["human", ...isHelp ? args.words : [name]], outer);
  }
  dropUnneeded(`human ${name}`);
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
      `"${excerpt(extra, 40)}" is one word too many. ${
        subcommand.wordHint ?? `See: hail human ${name} --help`
      }`,
    );
  }

  const session = new Session(withFlags(outer.environment, args), outer.terminal);
  session.isQuiet = args.isOn("quiet");
  try {
    await outer.checkAccess(subcommand.access, `human ${name}`);
    const run = await subcommand.load();
    if (!subcommand.editsConfig) return await run(session, args);
    return await (await import("../config_audit.ts")).auditingConfig(
      session,
      `human ${name}`,
      () => run(session, args),
    );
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
    session.terminal.remark(withSandboxHint(withoutBotTokens(message), session.environment.variables));
    if (error instanceof ChannelClosed) return HUMAN_EXIT[error.channel];
    if (kind === "interrupted") return HUMAN_EXIT.canceled;
    return kind === "usage" || kind === "config" ? HUMAN_EXIT.usage : HUMAN_EXIT.error;
  }
}
