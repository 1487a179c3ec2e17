import type { JsonObject } from "../base/text/json.ts";
import {
  count,
  type Field,
  InvalidSetting,
  listOf,
  nonBlankText,
  oneOf,
  readClosedTable,
  readMap,
  scalar,
  table,
  text,
  yesOrNo,
} from "./fields.ts";

/** One argument, or a group of them that is left out unless all its placeholders have a value. */
export type ArgumentTemplate = string | readonly string[];
export type MessageRoute = "stdin" | "argument";

const NAMED_PARSERS = [
  "text",
  "hermes",
  "claude",
  "codex",
  "gemini",
  "opencode",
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
  readonly session: {
    /** Arguments that start a session under a `{session_id}` of hail's choosing. */
    readonly start: readonly ArgumentTemplate[];
    readonly resume: readonly ArgumentTemplate[];
    /** Used for all actions in place of the two above, where its placeholders have values. */
    readonly fixed: readonly ArgumentTemplate[];
    /** Matches the program's words when the session to resume is gone. */
    readonly lost?: string;
    readonly script?: string;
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
  };
  /** Arguments for the modes that are not read-only. */
  readonly permissions: Readonly<Record<"always" | "edit" | "ask" | "yolo", readonly ArgumentTemplate[]>> & {
    /** A test in sh that holds where the user's own config already allows more than `edit`. */
    readonly wider?: string;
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
export const CALL_PLACEHOLDERS: readonly string[] = ["message", "hail_mcp"];

export const parserField: Field<ParserName> = {
  expected: `${oneOf(...NAMED_PARSERS).expected} or "json:KEY"`,
  read: (value) =>
    typeof value === "string" && /^json:./.test(value)
      ? `json:${value.slice(5)}`
      : oneOf(...NAMED_PARSERS).read(value),
};

export const messageRouteField: Field<MessageRoute> = oneOf("stdin", "argument");

const group = listOf(text, "a list of text");
const templates = listOf<ArgumentTemplate>(
  { expected: "text", read: (value) => text.read(value) ?? group.read(value) },
  'a list of arguments, such as ["run", ["--model", "{model}"]]',
);

const pattern: Field<string> = {
  expected: 'a regular expression, such as "mybot serve"',
  read(value) {
    const source = nonBlankText.read(value);
    try {
      return source && new RegExp(source) && source;
    } catch {
      return undefined;
    }
  },
};

const PRESET_FIELDS = {
  description: text,
  shell: yesOrNo,
  args: templates,
  parser: parserField,
  gateway: pattern,
  budget_flag: nonBlankText,
  sign_in: nonBlankText,
  state: listOf(nonBlankText, 'a list of paths, such as ["~/.mybot/"]'),
  reads: listOf(nonBlankText, 'a list of paths, such as ["~/.mybot.toml"]'),
  session: table,
  env: table,
  defaults: table,
  message: table,
  advice: table,
  permissions: table,
};
const MESSAGE_FIELDS = {
  via: messageRouteField,
  stdin: templates,
  argument: templates,
  stdin_template: text,
  file_toolset: nonBlankText,
  max_chars: count,
  commands: oneOf("always", "acting"),
};
const PERMISSION_FIELDS = {
  always: templates,
  edit: templates,
  ask: templates,
  full: templates,
  full_script: text,
  yolo: templates,
  wider: text,
};
const SESSION_FIELDS = { start: templates, resume: templates, fixed: templates, lost: pattern, script: text };
const ADVICE_FIELDS = {
  enforced: yesOrNo,
  consults: yesOrNo,
  reads_files: yesOrNo,
  args: templates,
  env: table,
  replace: table,
  extra_args: listOf(pattern, 'a list of regular expressions, such as ["--effort .+"]'),
  script: text,
};

export function placeholdersIn(templates: Iterable<ArgumentTemplate>): string[] {
  return [...templates].flat().flatMap((word) =>
    Array.from(word.matchAll(PLACEHOLDER), (match) => match[1]!)
  );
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
  const templates = [
    ...args,
    ...Object.values(message.args).flat(),
    ...session.fixed,
    ...advice.args,
    ...permissions.always,
    ...permissions.edit,
    ...permissions.ask,
    ...permissions.full ?? [],
    ...permissions.yolo,
  ];
  const names = placeholdersIn([...templates, ...env.values(), ...advice.env.values()]);
  return [...new Set(["bin", ...names, ...advice.replace.values()])].filter((name) =>
    !CALL_PLACEHOLDERS.includes(name)
  );
}

function readVariables(value: JsonObject | undefined, at: string[]): Map<string, string> {
  const variables = readMap(value, scalar, at);
  const invalid = [...variables.keys()].find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (invalid === undefined) return variables;
  throw new InvalidSetting([...at, invalid], "is not a variable name. Use letters, digits and _.");
}

function readMessage(value: JsonObject | undefined, args: readonly ArgumentTemplate[]): Preset["message"] {
  const message = readClosedTable(value ?? {}, MESSAGE_FIELDS, ["message"]);
  const takesMessage = (words: readonly ArgumentTemplate[]): boolean =>
    placeholdersIn(words).includes("message");
  const stdinTemplate = message.stdin_template ?? "{message}";
  const { file_toolset: fileToolset, commands, max_chars: maxChars } = message;
  if (takesMessage(args)) {
    return { via: "argument", args: { argument: [] }, stdinTemplate, fileToolset, commands, maxChars };
  }

  const via = message.via ?? (message.argument && !message.stdin ? "argument" : "stdin");
  if ((message.argument || via === "argument") && !takesMessage(message.argument ?? [])) {
    throw new InvalidSetting(["message", "argument"], 'must hold {message}, as in ["--prompt={message}"].');
  }
  if (!/\{message(_json)?\}/.test(stdinTemplate)) {
    throw new InvalidSetting(["message", "stdin_template"], "must hold {message} or {message_json}.");
  }
  const stdin = message.stdin ?? (via === "stdin" ? [] : undefined);
  return {
    via,
    args: { ...(stdin && { stdin }), ...(message.argument && { argument: message.argument }) },
    stdinTemplate,
    fileToolset,
    commands,
    maxChars,
  };
}

export function readPreset(name: string, root: JsonObject): Preset {
  const preset = readClosedTable(root, PRESET_FIELDS, []);
  const advice = readClosedTable(preset.advice ?? {}, ADVICE_FIELDS, ["advice"]);
  const session = readClosedTable(preset.session ?? {}, SESSION_FIELDS, ["session"]);
  return {
    name,
    description: preset.description ?? "",
    isShell: preset.shell ?? false,
    args: preset.args ?? [],
    env: readVariables(preset.env, ["env"]),
    defaults: new Map([["bin", name], ...readMap(preset.defaults, scalar, ["defaults"])]),
    parser: preset.parser ?? "text",
    gateway: preset.gateway,
    budgetFlag: preset.budget_flag,
    signIn: preset.sign_in,
    state: preset.state ?? [],
    reads: preset.reads ?? [],
    session: { start: [], resume: [], fixed: [], ...session },
    permissions: {
      always: [],
      edit: [],
      ask: [],
      yolo: [],
      ...readClosedTable(preset.permissions ?? {}, PERMISSION_FIELDS, ["permissions"]),
    },
    message: readMessage(preset.message, preset.args ?? []),
    advice: {
      isEnforced: advice.enforced ?? false,
      consults: advice.consults ?? true,
      readsFiles: advice.reads_files ?? true,
      script: advice.script,
      args: advice.args ?? [],
      env: readVariables(advice.env, ["advice", "env"]),
      replace: readMap(advice.replace, nonBlankText, ["advice", "replace"]),
      extraArguments: advice.extra_args,
    },
  };
}
