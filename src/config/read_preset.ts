// Checks a preset's TOML, and turns it into a `Preset`. docs/agents.md has the usual keys, and sends a preset's author
// here for the rest. A script is lines of sh that run on the agent's machine before the program. It gets `$hail_mcp`
// and the slash command's name as `$hail_command`, or `$session_id`, and may change "$@" or call `refuse REASON`.

import { ATTACHMENT_KINDS } from "../base/attachment.ts";
import { isObject, type JsonObject } from "../base/text/json.ts";
import * as field from "./fields.ts";
import { type Field, InvalidSetting, readClosedTable, readMap } from "./fields.ts";
import {
  type ArgumentTemplate,
  type MessageRoute,
  NAMED_PARSERS,
  type ParserName,
  placeholdersIn,
  type Preset,
} from "./preset.ts";

const namedParser = field.oneOf(...NAMED_PARSERS);
export const parserField: Field<ParserName> = {
  expected: `${namedParser.expected} or "json:KEY"`,
  read: (value) =>
    typeof value === "string" && /^json:./.test(value) ? `json:${value.slice(5)}` : namedParser.read(value),
};

export const messageRouteField: Field<MessageRoute> = field.oneOf("stdin", "argument");

const group = field.listOf(field.text, "a list of text");
const templates = field.listOf<ArgumentTemplate>(
  { expected: "text", read: (value) => field.text.read(value) ?? group.read(value) },
  'a list of arguments, such as ["run", ["--model", "{model}"]]',
);

const pattern: Field<string> = {
  expected: 'a regular expression, such as "mybot serve"',
  read(value) {
    const source = field.nonBlankText.read(value);
    try {
      return source && new RegExp(source) && source;
    } catch {
      return undefined;
    }
  },
};

const PRESET_FIELDS = {
  description: field.text,
  // Runs the agent's own `command` in place of `args`.
  shell: field.yesOrNo,
  args: templates,
  parser: parserField,
  // hail talks to the program while it works, as the claude and codex parsers can.
  dialogue: field.yesOrNo,
  // Added for that dialogue, and left out for an agent with another parser.
  dialogue_args: templates,
  // Keys that replace the preset's own, for a call that the dialogue cannot serve.
  one_way: field.table,
  // The last script. Its `launch "$@"` becomes the program, so a pipeline can change what goes in or out. Not on Windows.
  wrapper: field.text,
  gateway: pattern,
  budget_flag: field.nonBlankText,
  sign_in: field.nonBlankText,
  // In these two, sh expands a path that starts with $.
  state: field.listOf(field.nonBlankText, 'a list of paths, such as ["~/.mybot/"]'),
  reads: field.listOf(field.nonBlankText, 'a list of paths, such as ["~/.mybot.toml"]'),
  session: field.table,
  // A Python program that is handed its prompt inside its process first runs the code in HAIL_PROMPT_PRELUDE.
  env: field.table,
  defaults: field.table,
  message: field.table,
  attachments: field.table,
  advice: field.table,
  permissions: field.table,
  // A key has a pattern for each word, and the first that fits counts. Its value is what to type instead: nothing, the
  // `{value}` alone, flags of hail's, or a whole command. The first two are done for the person, and the others are
  // named in an error. `{value}` is the last word, `{typed}` all, `{quoted}` all as one, and `{agent}` the agent's name.
  habits: field.table,
};
const MESSAGE_FIELDS = {
  via: messageRouteField,
  stdin: templates,
  argument: templates,
  stdin_template: field.text,
  // The toolset with which it reads a prompt that is too long for an argument. Without one, that is an error.
  file_toolset: field.nonBlankText,
  // An agent's own `max_chars` lifts it.
  max_chars: field.count,
  commands: field.oneOf("always", "acting"),
  // Variables for every message but a slash command.
  plain_env: field.table,
};
const ATTACHMENT_FIELDS = {
  takes: field.listOf(field.oneOf(...ATTACHMENT_KINDS), 'a list such as ["image", "pdf"]'),
  args: templates,
  most: field.count,
  forgets: field.yesOrNo,
  // These two refuse if a file would be dropped. The script has the copies in `$hail_files`.
  script: field.text,
  // Runs inside a Python program.
  python: field.text,
};
const PERMISSION_FIELDS = {
  always: templates,
  edit: templates,
  ask: templates,
  full: templates,
  // A script for a call with full permissions.
  full_script: field.text,
  yolo: templates,
  // A test in sh that holds if the program's own config allows more than `edit`.
  wider: field.text,
  // For the warning that a task cannot edit: a test in sh that fails only if its own config allows no edit.
  own_edit: field.text,
  // True if `edit` also lets it run commands.
  edit_runs_commands: field.yesOrNo,
};
const SESSION_FIELDS = {
  start: templates,
  resume: templates,
  // For all actions in place of those two, if its placeholders have values.
  fixed: templates,
  lost: pattern,
  // In place of `args`, and without `env`.
  open: templates,
  // A test in sh for whether the conversation is open in a terminal, or the program's words for that. Else hail asks ps.
  open_test: field.nonBlankText,
  open_error: pattern,
  uuid: field.yesOrNo,
  // Prints the conversation's record after a call. `$1` is the program, and the call began `$seconds` ago.
  record: field.text,
  // A script for a resumed conversation.
  script: field.text,
};
const ONE_WAY_FIELDS = {
  // A call goes one way if an extra argument matches none of these, or one of the variables is set on this machine.
  unless_args: field.listOf(pattern, 'a list of regular expressions, such as ["--config .+"]'),
  variables: field.listOf(field.nonBlankText, 'a list of names, such as ["MYBOT_KEY"]'),
};
const ADVICE_FIELDS = {
  enforced: field.yesOrNo,
  // False if advice leaves the program no way to reach hail.
  consults: field.yesOrNo,
  // False if it leaves no tool that reads a file, so that a pinned key needs no sandbox.
  reads_files: field.yesOrNo,
  args: templates,
  env: field.table,
  // For a placeholder, the key that takes its place in advice mode.
  replace: field.table,
  extra_args: field.listOf(pattern, 'a list of regular expressions, such as ["--effort .+"]'),
  script: field.text,
};

function readVariables(value: JsonObject | undefined, at: string[]): Map<string, string> {
  const variables = readMap(value, field.scalar, at);
  const invalid = [...variables.keys()].find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (invalid === undefined) return variables;
  throw new InvalidSetting([...at, invalid], "is not a variable name. Use letters, digits and _.");
}

function readHabits(value: JsonObject | undefined): Preset["habits"] {
  const habits = readMap(value, field.text, ["habits"]);
  const invalid = [...habits.keys()].find((key) => !key.split(" ").every(pattern.read));
  if (invalid === undefined) return habits;
  throw new InvalidSetting(
    ["habits", invalid],
    'needs a regular expression for each word, as in "-C|--cd .+".',
  );
}

function readMessage(value: JsonObject | undefined, args: readonly ArgumentTemplate[]): Preset["message"] {
  const message = readClosedTable(value ?? {}, MESSAGE_FIELDS, ["message"]);
  const takesMessage = (words: readonly ArgumentTemplate[]): boolean =>
    placeholdersIn(words).includes("message");
  const stdinTemplate = message.stdin_template ?? "{message}";
  const { file_toolset: fileToolset, commands, max_chars: maxChars } = message;
  const plainEnv = readVariables(message.plain_env, ["message", "plain_env"]);
  const common = { stdinTemplate, fileToolset, commands, plainEnv, maxChars };
  if (takesMessage(args)) return { ...common, via: "argument", args: { argument: [] } };

  const via = message.via ?? (message.argument && !message.stdin ? "argument" : "stdin");
  if ((message.argument || via === "argument") && !takesMessage(message.argument ?? [])) {
    throw new InvalidSetting(["message", "argument"], 'must hold {message}, as in ["--prompt={message}"].');
  }
  if (!/\{message(_json)?\}/.test(stdinTemplate)) {
    throw new InvalidSetting(["message", "stdin_template"], "must hold {message} or {message_json}.");
  }
  const stdin = message.stdin ?? (via === "stdin" ? [] : undefined);
  const routes = { ...(stdin && { stdin }), ...(message.argument && { argument: message.argument }) };
  return { ...common, via, args: routes };
}

function readAttachments(value: JsonObject | undefined, isDialogue: boolean): Preset["attachments"] {
  const { takes = [], args, forgets = false, ...rest } = readClosedTable(value ?? {}, ATTACHMENT_FIELDS, [
    "attachments",
  ]);
  if (args && !isDialogue && !placeholdersIn(args).includes("file")) {
    throw new InvalidSetting(["attachments", "args"], 'must hold {file}, as in ["--image={file}"].');
  }
  return { ...rest, takes, args: args ?? [], isForgotten: forgets };
}

/** Its other keys take the place of the preset's own, inside a table too. */
function readOneWay(name: string, { one_way: table, ...root }: JsonObject): Preset["oneWay"] {
  if (!isObject(table)) return undefined;
  const { unless_args, variables, ...changes } = table;
  const own = readClosedTable({ unless_args, variables }, ONE_WAY_FIELDS, ["one_way"]);
  const changed = Object.entries(changes).map(([key, value]) => {
    const before = root[key];
    return [key, isObject(before) && isObject(value) ? { ...before, ...value } : value];
  });
  return {
    preset: readPreset(name, { ...root, ...Object.fromEntries(changed), dialogue: false }),
    dialogueArguments: own.unless_args ?? [],
    variables: own.variables ?? [],
  };
}

export function readPreset(name: string, root: JsonObject): Preset {
  const preset = readClosedTable(root, PRESET_FIELDS, []);
  const advice = readClosedTable(preset.advice ?? {}, ADVICE_FIELDS, ["advice"]);
  const session = readClosedTable(preset.session ?? {}, SESSION_FIELDS, ["session"]);
  const permissions = readClosedTable(preset.permissions ?? {}, PERMISSION_FIELDS, ["permissions"]);
  return {
    name,
    description: preset.description ?? "",
    isShell: preset.shell ?? false,
    args: preset.args ?? [],
    env: readVariables(preset.env, ["env"]),
    defaults: new Map([["bin", name], ...readMap(preset.defaults, field.scalar, ["defaults"])]),
    parser: preset.parser ?? "text",
    isDialogue: preset.dialogue ?? false,
    dialogueArgs: preset.dialogue_args ?? [],
    oneWay: readOneWay(name, root),
    wrapper: preset.wrapper,
    gateway: preset.gateway,
    budgetFlag: preset.budget_flag,
    signIn: preset.sign_in,
    state: preset.state ?? [],
    reads: preset.reads ?? [],
    habits: readHabits(preset.habits),
    session: { start: [], resume: [], fixed: [], open: [], ...session },
    permissions: { always: [], edit: [], ask: [], yolo: [], ...permissions },
    message: readMessage(preset.message, preset.args ?? []),
    attachments: readAttachments(preset.attachments, preset.dialogue ?? false),
    advice: {
      isEnforced: advice.enforced ?? false,
      consults: advice.consults ?? true,
      readsFiles: advice.reads_files ?? true,
      script: advice.script,
      args: advice.args ?? [],
      env: readVariables(advice.env, ["advice", "env"]),
      replace: readMap(advice.replace, field.nonBlankText, ["advice", "replace"]),
      extraArguments: advice.extra_args,
    },
  };
}
