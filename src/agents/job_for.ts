import type { Agent } from "../config/agent.ts";
import { type ArgumentTemplate, PLACEHOLDER, placeholdersIn, settingsOf } from "../config/preset.ts";
import { HailError } from "../errors.ts";
import type { Job } from "../runner/job.ts";
import { SH } from "../runner/local_shell.ts";
import { RUNTIME_ASSIGNMENTS, selfCommand } from "../runner/self.ts";
import { countBytes } from "../text/characters.ts";
import { shellPath, shellQuote } from "../text/shell_quote.ts";
import { hasFixedSession } from "./native_session.ts";

/** Linux refuses a single argument of 128 KiB, its closing NUL included. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

/** What a caller may change about an agent for one call. */
export interface Overrides {
  readonly model?: string;
  readonly cwd?: string;
  readonly timeoutSeconds?: number;
}

export interface Invocation extends Overrides {
  readonly prompt: string;
  readonly isAdvice: boolean;
  /** The program's session to resume, or the name for a new one where hail chooses it. */
  readonly session?: { readonly id: string; readonly isNew: boolean };
  readonly variables: Readonly<Record<string, string>>;
  readonly secretVariables: readonly string[];
}

type Settings = ReadonlyMap<string, string>;

/** One pass, so that braces inside a value stay text. */
function fill(template: string, settings: Settings): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => settings.get(name) ?? whole);
}

function fillArguments(templates: readonly ArgumentTemplate[], settings: Settings): string[] {
  return templates
    .filter((template) => placeholdersIn([template]).every((name) => settings.has(name)))
    .flat()
    .map((template) => fill(template, settings));
}

function checkOverrides(agent: Agent, { model, cwd }: Overrides): void {
  if (agent.forcedCommand && (model !== undefined || cwd !== undefined)) {
    throw new HailError(
      "usage",
      `${agent.name} has a pinned key, so its server chooses the model and the folder. Leave out --model and --cwd.`,
    );
  }
  if (model !== undefined && !settingsOf(agent.preset).includes("model")) {
    throw new HailError("usage", `the ${agent.preset.name} preset takes no model. Leave out --model.`);
  }
  if (model !== undefined && !/^[^\s-]/.test(model)) {
    throw new HailError("usage", `"${model}" is not a model's name. Give one, as in --model sonnet.`);
  }
}

/** The command with which an adviser starts hail's MCP server, on the machine where it runs. */
function hailServerCommand({ sandbox, host }: Agent): string[] {
  if (sandbox) return ["false"];
  if (host) return ["env", SH, "-c", "PATH=$PATH:$HOME/.local/bin exec hail mcp"];
  return ["env", ...RUNTIME_ASSIGNMENTS, ...selfCommand(), "mcp"];
}

function settingsFor(agent: Agent, { prompt, isAdvice, model }: Invocation): Settings {
  const settings = new Map(agent.settings).set("message", prompt).set(
    "hail_mcp",
    JSON.stringify(hailServerCommand(agent)),
  );
  if (model !== undefined) settings.set("model", model);
  for (const [placeholder, standIn] of isAdvice ? agent.preset.advice.replace : []) {
    const value = settings.get(standIn);
    if (value !== undefined) settings.set(placeholder, value);
  }
  return settings;
}

/** The first word of a shell command, still quoted, or `sh` where only running it could tell. */
function firstWord(command: string): string {
  const word = /(?:[^\s'"\\;&|<>()`#]|\\.|'[^']*'|"(?:[^"\\`(]|\\.)*")+/.source;
  const found = new RegExp(`^(?:\\w+=(?:${word})?\\s+|exec\\s+)*(${word})(?=[\\s;&|<>]|$)`).exec(command);
  // A command that sets its own PATH would not find its program where hail looks.
  return found && !/^\w+=/.test(found[1]!) && !/\bPATH=/.test(found[0]) ? found[1]! : SH;
}

/** A path with plain words after it needs no shell, which would add a process to every call. */
function argvOf(command: string): Job["argv"] {
  const [program = "", ...args] = command.split(" ");
  const isPlain = /^~?\/[\w./-]+$/.test(program) && args.every((word) => /^[\w./=:,@+-]+$/.test(word));
  return isPlain ? [program, ...args] : [SH, "-c", command];
}

function sessionArguments(agent: Agent, { isAdvice, session }: Invocation, settings: Settings): string[] {
  const { fixed, start, resume } = agent.preset.session;
  if (hasFixedSession(agent, isAdvice)) return fillArguments(fixed, settings);
  return session
    ? fillArguments(session.isNew ? start : resume, new Map(settings).set("session_id", session.id))
    : [];
}

/** Values reach a script as variables, never as its text. */
function scriptOf(
  { preset }: Agent,
  { isAdvice, session }: Invocation,
  settings: Settings,
): string | undefined {
  const steps = [
    session?.isNew === false && preset.session.script &&
    `session_id=${shellQuote(session.id)}\n${preset.session.script}`,
    isAdvice && preset.advice.script &&
    `hail_mcp=${shellQuote(settings.get("hail_mcp")!)}\n${preset.advice.script}`,
  ];
  return steps.filter(Boolean).join("\n") || undefined;
}

function commandOf(
  agent: Agent,
  call: Invocation,
): Pick<Job, "argv" | "input" | "programWord" | "variables" | "script"> {
  const { args, env, message, advice } = agent.preset;
  const settings = settingsFor(agent, call);
  const presetVariables = [...env, ...(call.isAdvice ? advice.env : [])];
  const variables = {
    ...Object.fromEntries(presetVariables.map(([name, template]) => [name, fill(template, settings)])),
    ...call.variables,
  };
  if (agent.command !== undefined) {
    const command = (call.isAdvice && agent.adviceCommand) || agent.command;
    return { argv: argvOf(command), input: call.prompt, programWord: firstWord(command), variables };
  }
  const program = settings.get("bin")!;
  const templates = [...args, ...(call.isAdvice ? advice.args : [])];
  const input = agent.messageVia === "argument"
    ? ""
    : fill(message.stdinTemplate, new Map(settings).set("message_json", JSON.stringify(call.prompt)));
  return {
    argv: [
      program,
      ...fillArguments(templates, settings),
      ...sessionArguments(agent, call, settings),
      ...fillArguments(message.args[agent.messageVia]!, settings),
    ],
    script: scriptOf(agent, call, settings),
    input,
    programWord: shellPath(program),
    variables,
  };
}

function checkArgumentSize(agent: Agent, argv: readonly string[]): void {
  const bytes = Math.max(...argv.map(countBytes));
  if (bytes <= MAX_ARGUMENT_BYTES) return;
  const stdinHint = agent.preset.message.args.stdin
    ? ', or set message_via = "stdin" if its version reads stdin'
    : "";
  throw new HailError(
    "usage",
    `${agent.name} takes the message as an argument, and this one is ${bytes} bytes with its header. ` +
      `The system allows ${MAX_ARGUMENT_BYTES} bytes. Shorten it${stdinHint}.`,
  );
}

/** What to run for one call of `agent`. Throws a `usage` error for anything that it cannot honour. */
export function jobFor(agent: Agent, call: Invocation): Job {
  checkOverrides(agent, call);
  const command = commandOf(agent, call);
  if (!agent.forcedCommand) checkArgumentSize(agent, command.argv);
  return {
    ...command,
    ...(agent.forcedCommand && { input: call.prompt }),
    remote: agent.host === undefined
      ? undefined
      : { host: agent.host, isPinned: agent.forcedCommand, reuseConnection: agent.sshReuse },
    secretVariables: call.secretVariables,
    path: agent.path,
    cwd: call.cwd ?? agent.cwd,
    sandbox: call.isAdvice ? agent.sandbox : undefined,
    spare: agent.preset.gateway,
    timeoutSeconds: call.timeoutSeconds ?? agent.timeoutSeconds,
  };
}
