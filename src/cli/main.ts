import {
  ArgumentScannerError,
  buildApplication,
  formatMessageForArgumentScannerError,
  run,
  text_en,
} from "@stricli/core";
import { checkAccess } from "../calls/access.ts";
import { agentInEnvironment } from "../calls/origin.ts";
import { configPath, type Environment } from "../config/environment.ts";
import { RESERVED_COMMANDS } from "../config/names.ts";
import { parseToml, readTomlFile } from "../config/toml_file.ts";
import { asHailError, EXIT_CODES, HailError, messageOf } from "../errors.ts";
import { ownArguments, VERSION } from "../runner/self.ts";
import { valueAt } from "../text/json.ts";
import { didYouMean } from "../text/likely_name.ts";
import { sortArguments } from "./arguments.ts";
import type { CommandSpec, Context } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { overview } from "./overview.ts";
import { Session } from "./session.ts";
import { Terminal } from "./terminal.ts";

type Work = (session: Session) => Promise<number | void>;

/** Commands with which hail starts itself. No agent's name can begin with `_`. */
const INTERNAL = new Map<string, () => Promise<{ run: (session: Session, args: string[]) => Promise<void> }>>(
  [
    ["_demo-agent", () => import("./commands/demo_agent.ts")],
  ],
);

/** An agent's name wins over a command that is not reserved, so that a new command never breaks a config. */
function isShadowed(command: string, environment: Environment): boolean {
  if (RESERVED_COMMANDS.includes(command)) return false;
  try {
    const file = readTomlFile(configPath(environment));
    return file !== undefined && valueAt(parseToml(file), "agents", command) !== undefined;
  } catch {
    // The command reports the broken file, if it needs it.
    return false;
  }
}

/** Returns the work that the arguments ask for, or nothing after printing help. */
async function parse(
  name: string,
  command: CommandSpec,
  args: string[],
  terminal: Terminal,
): Promise<Work | undefined> {
  const { flags, words } = sortArguments(args, command);
  const describe = (error: unknown): string =>
    error instanceof ArgumentScannerError
      ? formatMessageForArgumentScannerError(error, {})
      : messageOf(error);
  const application = buildApplication(command.parser, {
    name: `hail ${name}`,
    scanner: { caseStyle: "allow-kebab-for-camel", allowArgumentEscapeSequence: true },
    documentation: { disableAnsiColor: true, onlyRequiredInUsageLine: true },
    localization: { text: { ...text_en, exceptionWhileParsingArguments: describe } },
  });
  let work: Work | undefined;
  const complaints: string[] = [];
  const context: Context = {
    process: {
      stdout: { write: (text) => terminal.write(text) },
      stderr: { write: (text) => void complaints.push(text.trim()) },
    },
    accept: (accepted) => work = accepted,
  };
  await run(application, flags.includes("--help") ? flags : [...flags, "--", ...words], context);
  if (complaints.length > 0) throw new HailError("usage", `${complaints.join(". ")}. See: hail help ${name}`);
  return work;
}

async function showHelp(topic: string | undefined, terminal: Terminal): Promise<void> {
  if (topic === undefined || ["help", "version", "--help", "-h"].includes(topic)) {
    return terminal.print(overview(COMMANDS));
  }
  const command = COMMANDS.get(topic);
  if (command) return void await parse(topic, command, ["--help"], terminal);
  throw new HailError(
    "usage",
    `there is no help on "${topic}".${didYouMean(topic, COMMANDS.keys())} See: hail help`,
  );
}

async function dispatch(args: string[], session: Session): Promise<number | void> {
  const { environment, terminal } = session;
  const [first = "help", ...rest] = args;
  if (["help", "--help", "-h"].includes(first)) return await showHelp(rest[0], terminal);
  if (["version", "--version", "-V"].includes(first)) return terminal.print(`hail ${VERSION}`);
  const internal = INTERNAL.get(first);
  if (internal) return await (await internal()).run(session, rest);

  const isCommand = COMMANDS.has(first) && !isShadowed(first, environment);
  if (!isCommand && RESERVED_COMMANDS.includes(first)) {
    throw new HailError("usage", `this version of hail has no "${first}" command. See: hail help`);
  }
  const name = isCommand ? first : "ask";
  const command = COMMANDS.get(name)!;
  const work = await parse(name, command, isCommand ? rest : args, terminal);
  if (work && command.access !== "none" && agentInEnvironment(environment.variables)) {
    checkAccess((await session.config()).policy, command.access, `hail ${name}`);
  }
  return await work?.(session);
}

/** Runs the command line, and returns the exit code. */
export async function main(args: string[], environment: Environment): Promise<number> {
  const session = new Session(environment, new Terminal(environment.variables), [...COMMANDS.keys()]);
  try {
    return await dispatch(ownArguments(args), session) ?? 0;
  } catch (error) {
    const { kind, message } = asHailError(error);
    session.terminal.remark(message);
    return EXIT_CODES[kind];
  } finally {
    await session.close();
  }
}
