// Fills a preset's templates, to give the arguments, variables, input and script of one call.

import { shellPath, shellQuote } from "../base/text/shell_quote.ts";
import type { Agent } from "../config/agent.ts";
import { type ArgumentTemplate, PLACEHOLDER, placeholdersIn } from "../config/preset.ts";
import { type Job, JOB_FILES } from "../runner/job.ts";
import { SH } from "../runner/local_shell.ts";
import { RUNTIME_ASSIGNMENTS, selfCommand } from "../runner/self.ts";
import { hasFixedConversation } from "./conversations.ts";
import type { Invocation } from "./invocation.ts";
import { refuseIfOpen } from "./open_in_terminal.ts";

type Settings = ReadonlyMap<string, string>;
export type AgentCommand = Pick<
  Job,
  "argv" | "input" | "programWord" | "variables" | "script" | "wrapper" | "files" | "python"
>;

/** Fills placeholders in one pass, so that braces inside a value stay text. */
function fill(template: string, settings: Settings): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => settings.get(name) ?? whole);
}

export function fillArguments(templates: readonly ArgumentTemplate[], settings: Settings): string[] {
  return templates
    .filter((template) => placeholdersIn([template]).every((name) => settings.has(name)))
    .flat()
    .map((template) => fill(template, settings));
}

/** The command with which an adviser starts hail's MCP server, on the machine where it runs. */
function hailServerCommand({ sandbox, host, preset }: Agent): string[] {
  if (sandbox || !preset.advice.consults) return ["false"];
  if (host) return ["env", SH, "-c", "PATH=$PATH:$HOME/.local/bin exec hail mcp"];
  return ["env", ...RUNTIME_ASSIGNMENTS, ...selfCommand(), "mcp"];
}

/** A program's own time limit only stands in for hail's, whose clock stops while the person is being asked. */
const SPARE_SECONDS = 600;

export function settingsFor(
  agent: Agent,
  { prompt, isAdvice, timeoutSeconds, options = {} }: Invocation,
): Settings {
  const settings = new Map(agent.settings).set("message", prompt);
  settings.set("hail_mcp", JSON.stringify(hailServerCommand(agent)));
  settings.set("hail_seconds", String(Math.ceil(timeoutSeconds) + SPARE_SECONDS));
  for (const [name, value] of Object.entries(options)) settings.set(name, value);
  if (isAdvice && options.toolsets) settings.set("advice_toolsets", options.toolsets);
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

function conversationArguments(agent: Agent, call: Invocation, settings: Settings): string[] {
  const { fixed, start, resume } = agent.preset.session;
  if (hasFixedConversation(agent, call.isAdvice)) return fillArguments(fixed, settings);
  if (!call.conversation) return [];
  const { id, isNew } = call.conversation;
  return fillArguments(isNew ? start : resume, new Map(settings).set("session_id", id));
}

/** An `execute` gets at least `edit`, so its arguments must not narrow a config that allows more. */
function keepWider({ permissions: { wider, edit } }: Agent["preset"]): string | undefined {
  const words = edit.flat().map(shellQuote).join(" | ");
  return wider && words &&
    `if ${wider.trim()}; then for word; do shift; case $word in ${words}) ;; *) set -- "$@" "$word" ;; esac; done; fi`;
}

/** For a program that takes paths. Some tell a file's type by its name, so the name gets the ending of that type. */
function filesOf({ preset }: Agent, { attachments = [] }: Invocation): Job["files"] {
  if (attachments.length === 0 || preset.isDialogue || preset.attachments.args.length === 0) return undefined;
  return attachments.map(({ name, mediaType, base64 }, i) => {
    const stem = name.replace(/^.*[\\/]|\.\w*$/gs, "").replace(/\W+/g, "-").slice(0, 40);
    return { name: `${i + 1}-${stem}.${mediaType.split("/")[1]}`, base64 };
  });
}

/** Values reach a script as variables, never as its text. */
function scriptOf(agent: Agent, call: Invocation, settings: Settings): string | undefined {
  const { preset } = agent;
  const { isAdvice, conversation, allowances, permissions = agent.permissions, slashCommand = "" } = call;
  const given = `hail_mcp=${shellQuote(settings.get("hail_mcp")!)} hail_command=${shellQuote(slashCommand)}`;
  const steps = [
    conversation?.isNew === false && refuseIfOpen(agent, conversation.id),
    permissions !== "edit" && allowances?.includes("edit") && keepWider(preset),
    allowances?.includes("full") && preset.permissions.full_script,
    conversation?.isNew === false && preset.session.script &&
    `session_id=${shellQuote(conversation.id)}\n${preset.session.script}`,
    isAdvice && preset.advice.script && `${given}\n${preset.advice.script}`,
    filesOf(agent, call) && preset.attachments.script,
  ];
  return steps.filter(Boolean).join("\n") || undefined;
}

/** Extra arguments go before the preset's first flag, so that one that takes many values ends there, and hail's own come last. */
export function withExtraArguments(
  words: readonly string[],
  args: readonly ArgumentTemplate[],
  extra: readonly string[] = [],
): string[] {
  const subcommands = args.findIndex((arg) => typeof arg !== "string" || arg.startsWith("-"));
  return words.toSpliced(subcommands < 0 ? args.length : subcommands, 0, ...extra);
}

export function commandOf(agent: Agent, call: Invocation): AgentCommand {
  const { args, env, message, attachments, advice, permissions } = agent.preset;
  const settings = settingsFor(agent, call);
  const presetVariables = [
    ...env,
    ...(call.slashCommand ? [] : message.plainEnv),
    ...(call.isAdvice ? advice.env : []),
  ];
  const variables = {
    ...Object.fromEntries(presetVariables.map(([name, template]) => [name, fill(template, settings)])),
    ...call.variables,
  };
  if (agent.command !== undefined) {
    const command = (call.isAdvice && agent.adviceCommand) || agent.command;
    return { argv: argvOf(command), input: call.prompt, programWord: firstWord(command), variables };
  }
  const program = settings.get("bin")!;
  const allowed = (call.allowances ?? []).flatMap((name) => permissions[name] ?? []);
  const dialogueArgs = agent.parser === agent.preset.parser ? agent.preset.dialogueArgs : [];
  const templates = [
    ...args,
    ...dialogueArgs,
    ...(call.isAdvice ? advice.args : [...permissions.always, ...allowed]),
  ];
  const input = agent.messageVia === "argument"
    ? ""
    : fill(message.stdinTemplate, new Map(settings).set("message_json", JSON.stringify(call.prompt)));
  const files = filesOf(agent, call);
  const onceArguments = call.attachments?.length ? fillArguments(attachments.args, settings) : [];
  const fileArguments = files?.flatMap(({ name }) =>
    fillArguments(attachments.args, new Map(settings).set("file", `${JOB_FILES}/${name}`))
  );
  return {
    ...files && { files, python: attachments.python },
    argv: [
      program,
      ...withExtraArguments(fillArguments(templates, settings), args, call.extraArguments),
      ...conversationArguments(agent, call, settings),
      ...fileArguments ?? onceArguments,
      ...fillArguments(message.args[agent.messageVia]!, settings),
    ],
    script: scriptOf(agent, call, settings),
    wrapper: agent.preset.wrapper,
    input,
    programWord: shellPath(program),
    variables,
  };
}
