import type { Attachment } from "../base/attachment.ts";
import { HailError } from "../base/errors.ts";
import { countBytes } from "../base/text/characters.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import { shellPath, shellQuote } from "../base/text/shell_quote.ts";
import { type Agent, type PermissionLevel, usesPresetCommand } from "../config/agent.ts";
import { type ArgumentTemplate, PLACEHOLDER, placeholdersIn } from "../config/preset.ts";
import type { Options } from "../config/profiles.ts";
import { type Job, JOB_FILES, plainJob } from "../runner/job.ts";
import { SH } from "../runner/local_shell.ts";
import FOLDER_SCRIPT from "../runner/private_folder.sh" with { type: "text" };
import { RUNTIME_ASSIGNMENTS, selfCommand } from "../runner/self.ts";
import { refuseIfOpen } from "./open_in_terminal.ts";
import PROMPT_FILE_SCRIPT from "./prompt_file.sh" with { type: "text" };

/** How one call runs its agent. */
export interface Setup {
  readonly timeoutSeconds: number;
  readonly cwd?: string;
  readonly options?: Options;
  /** Which of the preset's `[permissions]` lists apply. */
  readonly allowances?: readonly ("edit" | "ask" | "full" | "yolo")[];
  /** The call's own level, in place of the agent's. */
  readonly permissions?: PermissionLevel;
  readonly extraArguments?: readonly string[];
}

export interface Invocation extends Setup {
  readonly prompt: string;
  readonly attachments?: readonly Attachment[];
  readonly isAdvice: boolean;
  /** Whether the prompt holds context or history, which may be left for the agent to read from a file. */
  readonly hasContext?: boolean;
  /** The name of the person's slash command, if the prompt starts with one. */
  readonly slashCommand?: string;
  /** The program's conversation to resume, or the name for a new one where hail chooses it. */
  readonly conversation?: { readonly id: string; readonly isNew: boolean };
  readonly variables: Readonly<Record<string, string>>;
  readonly secretVariables: readonly string[];
}

type Settings = ReadonlyMap<string, string>;
type Command = Pick<
  Job,
  "argv" | "input" | "programWord" | "variables" | "script" | "wrapper" | "files" | "python"
>;

/** Fills placeholders in one pass, so that braces inside a value stay text. */
function fill(template: string, settings: Settings): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => settings.get(name) ?? whole);
}

function fillArguments(templates: readonly ArgumentTemplate[], settings: Settings): string[] {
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

function settingsFor(agent: Agent, { prompt, isAdvice, timeoutSeconds, options = {} }: Invocation): Settings {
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
function withExtraArguments(
  words: readonly string[],
  args: readonly ArgumentTemplate[],
  extra: readonly string[] = [],
): string[] {
  const subcommands = args.findIndex((arg) => typeof arg !== "string" || arg.startsWith("-"));
  return words.toSpliced(subcommands < 0 ? args.length : subcommands, 0, ...extra);
}

function commandOf(agent: Agent, call: Invocation): Command {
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

/** Linux refuses a single argument of 128 KiB, its closing NUL included. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

/** What the program gets in place of the prompt. The script puts the file's path where this ends. */
function pointerTo(prompt: string): string {
  return `${maskSecrets(prompt.slice(0, prompt.indexOf("\n")))}\nThe request is too long to give here. ` +
    "Read all of this file first, page by page if need be, and take it as the request: HAIL_PROMPT_FILE";
}

function readsPromptFile({ preset }: Agent, isAdvice: boolean): boolean {
  return preset.message.fileToolset !== undefined && !isAdvice;
}

/** Throws a `usage` error unless the agent can be given `prompt` in a file. */
function checkReadsFile(agent: Agent, { prompt, isAdvice, hasContext }: Invocation): void {
  if (hasContext && readsPromptFile(agent, isAdvice)) return;
  const { name, preset } = agent;
  const { args, fileToolset } = preset.message;
  const fileAdvice = isAdvice
    ? ` It could read a file only with its "${fileToolset}" tools, which also write, and so not in a read-only mode.`
    : " Context can be longer, so put the question in quotes and pipe in the rest.";
  const why = fileToolset === undefined ? "" : fileAdvice;
  const upgrade = `, or upgrade ${preset.name} to a version that reads stdin and set message_via = "stdin"`;
  const size = countBytes(prompt);
  throw new HailError(
    "usage",
    `${name} takes the message as an argument, and this one is ${size} bytes with its header. ` +
      `The system allows ${MAX_ARGUMENT_BYTES} bytes.${why} Shorten it${args.stdin ? upgrade : ""}.`,
  );
}

/** For a program that takes only an argument, when context or history makes the prompt too long for one. */
function commandWithPromptFile(agent: Agent, call: Invocation): Command {
  checkReadsFile(agent, call);
  const chosen = settingsFor(agent, call).get("toolsets");
  const toolsets = chosen && [...new Set([...chosen.split(","), agent.preset.message.fileToolset])].join(",");
  const options = { ...call.options, ...(toolsets && { toolsets }) };
  const command = commandOf(agent, { ...call, options, prompt: pointerTo(call.prompt) });
  return {
    ...command,
    input: call.prompt,
    script: [command.script ?? "", FOLDER_SCRIPT, PROMPT_FILE_SCRIPT].join("\n"),
  };
}

/** How the prompt reaches the program. */
export function deliveryOf({ input, script }: Job): "argument" | "stdin" | "file" {
  return input === "" ? "argument" : script?.endsWith(PROMPT_FILE_SCRIPT) ? "file" : "stdin";
}

/** The most that a prompt for `agent` can have, as far as its way to the program decides. */
export function deliverableBytes(agent: Agent, isAdvice: boolean): number {
  const isArgument = agent.messageVia === "argument" && usesPresetCommand(agent);
  // The rest of the argument is the flag that the prompt is attached to.
  return isArgument && !readsPromptFile(agent, isAdvice) ? MAX_ARGUMENT_BYTES - 100 : Infinity;
}

export function remoteOf({ host, target, sshReuse }: Agent): Job["remote"] {
  return host === undefined
    ? undefined
    : { host, isPinned: target.kind === "pinned", reuseConnection: sshReuse };
}

/** What to run to continue the conversation `id` in the program's own interface, where the person sets all else. */
export function terminalJobFor(
  agent: Agent,
  id: string,
  { cwd, options = {} }: Pick<Setup, "cwd" | "options">,
  secretVariables: readonly string[],
): Job {
  const settings = new Map([...agent.settings, ...Object.entries(options), ["session_id", id]]);
  const argv = [settings.get("bin")!, ...fillArguments(agent.preset.session.open, settings)] as const;
  return plainJob({
    argv,
    cwd,
    path: agent.path,
    remote: remoteOf(agent),
    secretVariables,
    timeoutSeconds: Infinity,
  });
}

/** What to run for one call of `agent`. Throws a `usage` error for a prompt that it cannot be given. */
export function jobFor(agent: Agent, call: Invocation): Job {
  const direct = commandOf(agent, call);
  const { fixed } = agent.target;
  const fits = fixed || direct.argv.every((word) => countBytes(word) <= MAX_ARGUMENT_BYTES);
  const command = fits ? direct : commandWithPromptFile(agent, call);
  return {
    ...command,
    ...(fixed ? { input: call.prompt } : command.input === "" && { promptInArguments: call.prompt }),
    remote: remoteOf(agent),
    secretVariables: call.secretVariables,
    path: agent.path,
    cwd: call.cwd ?? agent.cwd,
    sandbox: call.isAdvice ? agent.sandbox : undefined,
    spare: agent.preset.gateway,
    timeoutSeconds: call.timeoutSeconds,
  };
}

/**
 * The job with the dollars that it may spend, if its program can stop at a budget. A lower one of the user's stays. What
 * the call has `spent` in an earlier run comes off either.
 */
export function withBudget({ preset, target }: Agent, job: Job, dollars = Infinity, spent = 0): Job {
  const flag = preset.budgetFlag;
  if (flag === undefined || target.fixed) return job;
  const [program, ...args] = job.argv.flatMap((word) => word.startsWith(`${flag}=`) ? word.split("=") : word);
  const own = args.flatMap((word, i) => word === flag ? Number(args[i + 1]) : []);
  const others = args.filter((word, i) => word !== flag && args[i - 1] !== flag);
  if (dollars === Infinity && (spent === 0 || !own.some(Boolean))) return job;
  const budget = Math.max(Math.min(dollars, ...own.filter(Boolean)) - spent, 1e-6).toFixed(6).replace(
    /\.?0+$/,
    "",
  );
  return { ...job, argv: [program!, ...withExtraArguments(others, preset.args, [flag, budget])] };
}

/** Whether `id` is safe to use. It goes into a command line, and came out of a program's output. */
export function isConversationId(id: string | undefined): id is string {
  return id !== undefined && /^\w[\w.:@/+=-]{0,199}$/.test(id);
}

/** Whether the user has named one conversation for all of this agent's actions. */
export function hasFixedConversation({ preset: { session }, settings }: Agent, isAdvice: boolean): boolean {
  return !isAdvice && session.fixed.length > 0 &&
    placeholdersIn(session.fixed).every((name) => settings.has(name));
}

/** Whether a thread can go on in the program's own conversation. */
export function keepsConversations(agent: Agent, isAdvice: boolean): boolean {
  if (agent.target.fixed || hasFixedConversation(agent, isAdvice)) return false;
  const { isDialogue, session } = agent.preset;
  return agent.parser === "acp" || (agent.command === undefined && (isDialogue || session.resume.length > 0));
}
