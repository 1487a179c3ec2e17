import type { AttachmentKind } from "../base/attachment.ts";

/** One argument, or a group of them that is left out unless all its placeholders have a value. */
export type ArgumentTemplate = string | readonly string[];
export type MessageRoute = "stdin" | "argument";

export const NAMED_PARSERS = [
  "text",
  "hermes",
  "claude",
  "codex",
  "gemini",
  "opencode",
  "copilot",
  "pi",
  "openclaw",
  "agy",
  "goose",
  "ollama",
  "acp",
] as const;
export type ParserName = (typeof NAMED_PARSERS)[number] | `json:${string}`;

/** How to run one agent program and read its reply. */
export interface Preset {
  readonly name: string;
  readonly description: string;
  /** True where the agent's own `command` runs in a shell, in place of `args`. */
  readonly isShell: boolean;
  readonly args: readonly ArgumentTemplate[];
  readonly env: ReadonlyMap<string, string>;
  readonly defaults: ReadonlyMap<string, string>;
  readonly parser: ParserName;
  /** True where `args` start the program in a two-way protocol, in which hail talks to it while it works. */
  readonly isDialogue: boolean;
  /** For a program that also works one-way: what opens the dialogue. Left out under another parser than the preset's. */
  readonly dialogueArgs: readonly ArgumentTemplate[];
  /** The table `[one_way]`: the same program without the dialogue, for the calls that the dialogue cannot serve. */
  readonly oneWay?: {
    readonly preset: Preset;
    /** Patterns for the extra arguments that the dialogue's command line takes, each a flag with its value. */
    readonly dialogueArguments: readonly string[];
    /** Variables that the program reads only without the dialogue. */
    readonly variables: readonly string[];
  };
  /** Lines of sh that start the program themselves, to change what goes in or add to what comes out. */
  readonly wrapper?: string;
  /** Matches the command line of a server that outlives calls and may carry on with their work. */
  readonly gateway?: string;
  /** The flag with which the program stops once a call has cost so many dollars. */
  readonly budgetFlag?: string;
  /** The command with which a person signs in to the program. */
  readonly signIn?: string;
  /** What the program must be able to write in a sandbox. */
  readonly state: readonly string[];
  /** What else it must be able to read there, to sign in. */
  readonly reads: readonly string[];
  /** The table `[habits]`: for what people type after the program's own name, what to type after hail's. */
  readonly habits: ReadonlyMap<string, string>;
  /** The table `[session]`, which says how to start and resume a conversation. */
  readonly session: {
    /** Arguments that start a conversation under a `{session_id}` of hail's choosing. */
    readonly start: readonly ArgumentTemplate[];
    readonly resume: readonly ArgumentTemplate[];
    /** Used for all actions in place of the two above, where its placeholders have values. */
    readonly fixed: readonly ArgumentTemplate[];
    /** Matches the program's words when the conversation to resume is gone. */
    readonly lost?: string;
    /** In place of `args`: those that continue the conversation in the program's own terminal interface. */
    readonly open: readonly ArgumentTemplate[];
    /** A test in sh that holds while the conversation is open there. */
    readonly open_test?: string;
    /** Matches the words of a program that itself refuses to resume such a conversation. */
    readonly open_error?: string;
    readonly script?: string;
    /** True where the name for a new conversation must be a UUID. */
    readonly uuid?: boolean;
    /** Lines of sh that print, after a call, the program's own record of `$session_id`, for its reader. */
    readonly record?: string;
  };
  readonly message: {
    readonly via: MessageRoute;
    readonly args: Partial<Record<MessageRoute, readonly ArgumentTemplate[]>>;
    readonly stdinTemplate: string;
    /** Present where a prompt too long for an argument can go in a file, which these tools read. */
    readonly fileToolset?: string;
    /** The longest prompt that the program takes. */
    readonly maxChars?: number;
    /** When the program may be given a slash command, which it reads only at the very start of a prompt. */
    readonly commands?: "always" | "acting";
    /** Variables for every message but a slash command. */
    readonly plainEnv: ReadonlyMap<string, string>;
  };
  /** The table `[attachments]`, which says how images and PDFs reach the program. */
  readonly attachments: {
    readonly takes: readonly AttachmentKind[];
    /** Given for each `{file}`. A program in a dialogue gets the files there, and these only once. */
    readonly args: readonly ArgumentTemplate[];
    readonly most?: number;
    /** True where a resumed conversation no longer has the files of its earlier turns. */
    readonly isForgotten: boolean;
    /** These two refuse the call if the program would drop a file. The second runs inside a Python program. */
    readonly script?: string;
    readonly python?: string;
  };
  /** Arguments for the modes that are not read-only. */
  readonly permissions: Readonly<Record<"always" | "edit" | "ask" | "yolo", readonly ArgumentTemplate[]>> & {
    /** A test in sh that holds where the user's own config already allows more than `edit`. */
    readonly wider?: string;
    /** A test in sh, run in the working folder, that fails only where the user's own config allows no edit. */
    readonly own_edit?: string;
    /** True where `edit` also lets it run commands, such as the tests. */
    readonly edit_runs_commands?: boolean;
    readonly full?: readonly ArgumentTemplate[];
    readonly full_script?: string;
  };
  readonly advice: {
    readonly isEnforced: boolean;
    /** False where advice mode leaves the agent no way to reach hail. */
    readonly consults: boolean;
    /** False where advice mode leaves the agent no tool that reads a file. */
    readonly readsFiles: boolean;
    readonly script?: string;
    readonly args: readonly ArgumentTemplate[];
    readonly env: ReadonlyMap<string, string>;
    /** For a placeholder, the setting that takes its place in advice mode. */
    readonly replace: ReadonlyMap<string, string>;
    /** Patterns for the extra arguments that cannot open advice mode, each a flag with its value. */
    readonly extraArguments?: readonly string[];
  };
}

export const PLACEHOLDER = /\{([a-z_][a-z0-9_]*)\}/g;

/** Placeholders that hail fills for each call. */
export const CALL_PLACEHOLDERS: readonly string[] = ["message", "hail_mcp", "hail_seconds"];

export function placeholdersIn(templates: Iterable<ArgumentTemplate>): string[] {
  return [...templates].flat().flatMap((word) => Array.from(word.matchAll(PLACEHOLDER), (at) => at[1]!));
}

/** Many agents share a preset, and every ask reads them all. */
const settingNames = new WeakMap<Preset, readonly string[]>();

/** The settings that an agent with this preset can fill. */
export function settingsOf(preset: Preset): readonly string[] {
  if (!settingNames.has(preset)) settingNames.set(preset, findSettings(preset));
  return settingNames.get(preset)!;
}

function findSettings({ isShell, args, env, message, session, advice, permissions }: Preset): string[] {
  if (isShell) return [];
  const { always, edit, ask, full = [], yolo } = permissions;
  const lists = [args, ...Object.values(message.args), session.fixed, advice.args];
  const templates = [...lists, always, edit, ask, full, yolo].flat();
  const names = placeholdersIn([...templates, ...env.values(), ...advice.env.values()]);
  const all = new Set(["bin", ...names, ...advice.replace.values()]);
  return [...all].filter((name) => !CALL_PLACEHOLDERS.includes(name));
}
