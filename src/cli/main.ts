import { asHailError, EXIT_CODES, usageError } from "../base/errors.ts";
import { valueAt } from "../base/text/json.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { RELAY_COMMAND } from "../calls/hosts/relayed_commands.ts";
import { CallError } from "../calls/ask.ts";
import { UnknownAgent } from "../calls/find_agent.ts";
import { uncheckedSettings } from "../config/agents_file.ts";
import { type Environment, environmentOf, type Variables } from "../config/environment.ts";
import { agentNameProblem } from "../config/names.ts";
import { ownArguments, VERSION } from "../runner/self.ts";
import { SYSTEM_CLOCK } from "../runner/system_clock.ts";
import { withoutHabits } from "./agent_habits.ts";
import type { Command } from "./command.ts";
import { askCommand } from "./commands/ask.ts";
import { CliContext, type Host } from "./context.ts";
import { HAIL_DIALECT } from "./dialect.ts";
import { COMMANDS } from "./index.ts";
import { asksForHelp, type ParsedArguments, readArguments, scanArguments } from "./parse.ts";
import { runCommand, showHelp } from "./run_command.ts";
import { withSandboxHint } from "./sandbox_hint.ts";
import { showChanges } from "./show_changes.ts";
import { jsonLine, Terminal } from "./terminal.ts";

const HELP_WORDS = ["help", "--help", "-h"];

/** An agent's name wins over a command that is not reserved, so that a new command never breaks a config. */
function isShadowed(command: string, environment: Environment): boolean {
  if (agentNameProblem(command)) return false;
  return valueAt(uncheckedSettings(environment), "agents", command) !== undefined;
}

async function run(cli: CliContext, name: string, command: Command, args: string[]): Promise<number | void> {
  const [verb, ...rest] = args;
  const { verbs, readsOwnArguments } = command;
  if (verbs && verb !== undefined && !readsOwnArguments) {
    if (Object.hasOwn(verbs, verb)) return await run(cli, `${name} ${verb}`, await verbs[verb]!(), rest);
    if (HELP_WORDS.includes(verb)) return await showHelp(cli, [name, ...rest]);
    if (!verb.startsWith("-")) {
      const hint = didYouMean(verb, Object.keys(verbs));
      throw usageError(`hail ${name} has no command "${verb}".${hint} See: hail help ${name}`);
    }
  }
  let scanned = scanArguments(name, command, readsOwnArguments ? [] : args, HAIL_DIALECT);
  const startsSsh = scanned.given.some(({ flag }) => flag?.name === "--on" || flag?.name === "--everywhere");
  cli.keepOnly(
    startsSsh || (command.needs === "files" && cli.mayReplaceDaemon()) ? "programs" : command.needs,
  );
  if (command.takesHabits && !asksForHelp(scanned)) {
    scanned = scanArguments(name, command, await withoutHabits(cli, scanned, args), HAIL_DIALECT);
  }
  const parsed: ParsedArguments | undefined = readsOwnArguments
    ? { flags: {}, words: args, warnings: [] }
    : await readArguments(scanned, HAIL_DIALECT);
  if (!parsed) return await showHelp(cli, name.split(" "));
  await cli.checkAccess(command.access, name);
  const { on, everywhere } = parsed.flags;
  if (on && everywhere) throw usageError("give either --on or --everywhere.");
  if (typeof on === "string" && !command.readsOtherHosts) {
    return await (await import("./hosts/run_on.ts")).runOn(cli, on, scanned);
  }
  return await runCommand(cli, name, command, parsed);
}

async function dispatch(cli: CliContext, args: string[]): Promise<number | void> {
  const [first = "help", ...rest] = args;
  if (HELP_WORDS.includes(first)) return await showHelp(cli, rest);
  if (["version", "--version", "-V", "-v"].includes(first)) {
    cli.keepOnly("files");
    return cli.terminal.print(`hail ${VERSION}`);
  }
  if (first === RELAY_COMMAND) return await runRelayed(cli);
  const named = COMMANDS.get(first);
  if (named && !isShadowed(first, cli.environment)) return await run(cli, first, await named.load(), rest);
  try {
    return await run(cli, "ask", askCommand, args);
  } catch (error) {
    if (!(error instanceof UnknownAgent)) throw error;
    throw await (await import("./help/help.ts")).withLikelyCommand(error, COMMANDS);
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

/** The real process, for `main`. */
export function thisProcess(variables: Variables): Host {
  // Only HAIL_DEBUG shows a stack, and each file that turns out not to exist would pay for one.
  Error.stackTraceLimit = 0;
  const { stdin, stdout, stderr } = Deno;
  return {
    environment: environmentOf(variables, workingFolder(variables), SYSTEM_CLOCK),
    streams: { stdin, stdout, stderr, statStdin: async () => (await import("node:fs")).fstatSync(0) },
    // The built hail cannot get a permission back. Under `deno run -A` on a terminal, Deno would ask the person before it refused.
    drop: (name) => void Deno.permissions.revokeSync({ name }),
  };
}

/** `hail _on`, the far side of --on. The name is a command's even where an agent has it, so no agent is ever asked. */
async function runRelayed(cli: CliContext): Promise<number> {
  const { acceptRequest } = await import("./hosts/far_side.ts");
  const { args, host } = await acceptRequest(cli.host, cli.terminal);
  return await reportingErrors(
    args,
    host,
    async (cli, [name, ...rest]) => await run(cli, name!, await COMMANDS.get(name!)!.load(), rest),
  );
}

/** Runs the command line, and returns the exit code. */
export function main(args: string[], host: Host): Promise<number> {
  return reportingErrors(args, host, dispatch);
}

async function reportingErrors(args: string[], host: Host, work: typeof dispatch): Promise<number> {
  const { variables } = host.environment;
  const cli = new CliContext(host, new Terminal(host.streams, variables), COMMANDS);
  const own = ownArguments(args);
  // No command needs FFI, and `deno run -A` grants it.
  host.drop("ffi");
  try {
    // The stderr of a pinned key goes to its holder, who is not to see into this machine.
    if (own[0] !== "_pinned") await cli.traceErrors();
    return await work(cli, own) ?? 0;
  } catch (error) {
    const reported = asHailError(error);
    const { kind } = reported;
    const message = withSandboxHint(reported, variables);
    cli.terminal.remark(message);
    const call = error instanceof CallError ? error : undefined;
    showChanges(cli.terminal, call?.changes);
    if (call?.partial) {
      const kept = `the reply so far is kept: hail thread ${call.thread}`;
      cli.terminal.remark(call.isRecorded ? kept : `the reply so far:\n${call.partial}`);
    }
    if (call && !call.didNoWork && ["temporary", "interrupted"].includes(kind)) {
      cli.terminal.remark(`to carry on, ask again with --thread ${call.thread}`);
    }
    const code = EXIT_CODES[kind];
    // On stderr, since scripts count on an empty stdout after a failure.
    if (args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json")) {
      const { outcome, thread, mission, changes } = call ?? {};
      const failure = { ok: false, outcome, error: message, kind, code, thread, mission, changes };
      cli.terminal.writeError(`${jsonLine(failure)}\n`);
    }
    return code;
  } finally {
    await cli.close();
  }
}
