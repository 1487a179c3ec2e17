// Checks a preset's TOML, and turns it into a `Preset`.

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
  shell: field.yesOrNo,
  args: templates,
  parser: parserField,
  dialogue: field.yesOrNo,
  dialogue_args: templates,
  one_way: field.table,
  wrapper: field.text,
  gateway: pattern,
  budget_flag: field.nonBlankText,
  sign_in: field.nonBlankText,
  state: field.listOf(field.nonBlankText, 'a list of paths, such as ["~/.mybot/"]'),
  reads: field.listOf(field.nonBlankText, 'a list of paths, such as ["~/.mybot.toml"]'),
  session: field.table,
  env: field.table,
  defaults: field.table,
  message: field.table,
  attachments: field.table,
  advice: field.table,
  permissions: field.table,
};
const MESSAGE_FIELDS = {
  via: messageRouteField,
  stdin: templates,
  argument: templates,
  stdin_template: field.text,
  file_toolset: field.nonBlankText,
  max_chars: field.count,
  commands: field.oneOf("always", "acting"),
  plain_env: field.table,
};
const ATTACHMENT_FIELDS = {
  takes: field.listOf(field.oneOf(...ATTACHMENT_KINDS), 'a list such as ["image", "pdf"]'),
  args: templates,
  most: field.count,
  forgets: field.yesOrNo,
  script: field.text,
  python: field.text,
};
const PERMISSION_FIELDS = {
  always: templates,
  edit: templates,
  ask: templates,
  full: templates,
  full_script: field.text,
  yolo: templates,
  wider: field.text,
  own_edit: field.text,
  edit_runs_commands: field.yesOrNo,
};
const SESSION_FIELDS = {
  start: templates,
  resume: templates,
  fixed: templates,
  lost: pattern,
  open: templates,
  open_test: field.nonBlankText,
  open_error: pattern,
  uuid: field.yesOrNo,
  record: field.text,
  script: field.text,
};
const ONE_WAY_FIELDS = {
  unless_args: field.listOf(pattern, 'a list of regular expressions, such as ["--config .+"]'),
  variables: field.listOf(field.nonBlankText, 'a list of names, such as ["MYBOT_KEY"]'),
};
const ADVICE_FIELDS = {
  enforced: field.yesOrNo,
  consults: field.yesOrNo,
  reads_files: field.yesOrNo,
  args: templates,
  env: field.table,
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
