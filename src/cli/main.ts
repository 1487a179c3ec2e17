import { asHailError, EXIT_CODES, HailError } from "../base/errors.ts";
import { valueAt } from "../base/text/json.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { CallError } from "../calls/ask.ts";
import { UnknownAgent } from "../calls/find_agent.ts";
import { configPath, type Environment, environmentOf, type Variables } from "../config/environment.ts";
import { RESERVED_COMMANDS } from "../config/names.ts";
import { readSettingsFile } from "../config/settings_file.ts";
import { parseToml } from "../config/toml_file.ts";
import { ownArguments, VERSION } from "../runner/self.ts";
import { SYSTEM_CLOCK } from "../runner/system_clock.ts";
import type { CommandSpec } from "./catalog/command.ts";
import { COMMANDS } from "./catalog/commands.ts";
import { jsonLine } from "./json_line.ts";
import { parse } from "./parse.ts";
import { dropUnneeded } from "./permissions.ts";
import { withSandboxHint } from "./sandbox_hint.ts";
import { Session } from "./session.ts";
import { Terminal } from "./terminal.ts";

/** Commands with which hail starts itself, or a hook or shell starts it. No agent's name can begin with `_`. */
const INTERNAL = new Map<string, () => Promise<{ run: (session: Session, args: string[]) => Promise<void> }>>(
  [
    ["_demo-agent", () => import("./commands/demo_agent.ts")],
    ["_complete", () => import("./completion/complete.ts")],
    ["_task", () => import("./commands/task_worker.ts")],
    ["_owner-question", () => import("./commands/owner_question.ts")],
    ["_permission-hook", () => import("./commands/permission_hook.ts")],
    ["_pinned", () => import("./commands/pinned.ts")],
    ["_daemon", async () => (await import("./commands/daemon.ts")).inBackground],
  ],
);

export const INTERNAL_NAMES: readonly string[] = [...INTERNAL.keys()];

/** An agent's name wins over a command that is not reserved, so that a new command never breaks a config. */
function isShadowed(command: string, environment: Environment): boolean {
  if (RESERVED_COMMANDS.includes(command)) return false;
  try {
    const file = readSettingsFile(configPath(environment));
    return file !== undefined && valueAt(parseToml(file), "agents", command) !== undefined;
  } catch {
    // The command reports the broken file, if it needs it.
    return false;
  }
}

async function showHelp(words: string[], session: Session): Promise<void> {
  dropUnneeded("help");
  await (await import("./help/help.ts")).showHelp(words, session);
}

async function runCommand(
  name: string,
  command: CommandSpec,
  args: string[],
  session: Session,
): Promise<number | void> {
  const [verb, ...rest] = args;
  if (command.verbs && verb !== undefined) {
    const verbs = await command.verbs();
    if (Object.hasOwn(verbs, verb)) return await runCommand(`${name} ${verb}`, verbs[verb]!, rest, session);
    if (["help", "--help", "-h"].includes(verb)) return await showHelp([name, ...rest], session);
    if (!verb.startsWith("-")) {
      const hint = didYouMean(verb, Object.keys(verbs));
      throw new HailError("usage", `hail ${name} has no command "${verb}".${hint} See: hail help ${name}`);
    }
  }
  dropUnneeded(name);
  const work = await parse(name, command, args);
  if (!work) return await showHelp(name.split(" "), session);
  await session.checkAccess(command.access, name);
  if (!command.editsConfig) return await work(session);
  return await (await import("./config_audit.ts")).auditingConfig(session, name, () => work(session));
}

async function dispatch(args: string[], session: Session): Promise<number | void> {
  const { environment, terminal } = session;
  const [first = "help", ...rest] = args;
  if (["help", "--help", "-h"].includes(first)) return await showHelp(rest, session);
  if (["version", "--version", "-V", "-v"].includes(first)) {
    dropUnneeded("version");
    return terminal.print(`hail ${VERSION}`);
  }
  if (first === "human") return await (await import("./human/main.ts")).run(session, rest);
  const internal = INTERNAL.get(first);
  if (internal) {
    dropUnneeded(first);
    return await (await internal()).run(session, rest);
  }

  const isCommand = COMMANDS.has(first) && !isShadowed(first, environment);
  if (!isCommand && RESERVED_COMMANDS.includes(first)) {
    throw new HailError("usage", `this version of hail has no "${first}" command. See: hail help`);
  }
  if (isCommand) return await runCommand(first, COMMANDS.get(first)!, rest, session);
  try {
    return await runCommand("ask", COMMANDS.get("ask")!, args, session);
  } catch (error) {
    throw error instanceof UnknownAgent
      ? await (await import("./likely_command.ts")).withLikelyCommand(error)
      : error;
  }
}

/** In a folder that has been deleted, only the commands that need it should fail. */
function workingFolder({ PWD }: Variables): string {
  try {
    return Deno.cwd();
  } catch {
    return PWD ?? "/(deleted)";
  }
}

/** Runs the command line, and returns the exit code. */
export async function main(args: string[], variables: Variables): Promise<number> {
  // No stack is ever shown, and each file that turns out not to exist would pay for one.
  Error.stackTraceLimit = 0;
  const environment = environmentOf(variables, workingFolder(variables), SYSTEM_CLOCK);
  const session = new Session(environment, new Terminal(environment.variables), [...COMMANDS.keys()]);
  try {
    return await dispatch(ownArguments(args), session) ?? 0;
  } catch (error) {
    const { kind, message: said } = asHailError(error);
    const message = withSandboxHint(said, variables);
    session.terminal.remark(message);
    if (error instanceof CallError && error.partial) {
      session.terminal.remark(
        error.isRecorded
          ? `the reply so far is kept: hail thread ${error.thread}`
          : `the reply so far:\n${error.partial}`,
      );
    }
    if (error instanceof CallError && ["temporary", "interrupted"].includes(kind)) {
      session.terminal.remark(`to carry on, ask again with --thread ${error.thread}`);
    }
    const code = EXIT_CODES[kind];
    // On stderr, since scripts count on an empty stdout after a failure.
    if (args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json")) {
      const mission = error instanceof CallError ? error.mission : undefined;
      session.terminal.writeError(`${jsonLine({ ok: false, error: message, kind, code, mission })}\n`);
    }
    return code;
  } finally {
    await session.close();
  }
}
