import { isObject, type JsonObject, listAt, parseJson, parseObject, stringAt } from "./text/json.ts";
import { maskedExcerpt } from "./text/mask_secrets.ts";
import { plainText } from "./text/plain_text.ts";
import { shellCommand, shellWords } from "./text/shell_quote.ts";
import { toolName } from "./tool_name.ts";

const LINE_CHARACTERS = 160;
/** Read past the line's end, so that a secret which the end would cut is still seen whole. */
const READ_UNITS = 9000;

export const PATH_KEYS = ["file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path"];
const OTHER_KEYS = ["url", "description", "skill"];
const SHELL_WRAPPER = /^(?:\S*\/)?(?:ba|z|da)?sh -l?c (.+)/s;
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)/gm;
/** A field with a string for its value, whose end may be missing. */
const STRING_FIELD = /"(\w+)":\s*"((?:[^"\\]|\\u[\da-f]{4}|\\[^u])*)/gi;

const isString = (value: unknown): value is string => typeof value === "string";

/** The fields of a tool's input. Of one that was cut, and is no longer JSON, the strings that are left. */
function fieldsOf(input: string): JsonObject {
  return parseObject(input) ?? Object.fromEntries(
    [...input.slice(0, READ_UNITS).matchAll(STRING_FIELD)].reverse()
      .map(([, key, text]) => [key, parseJson(`"${text}"`).value]),
  );
}

/** Matches the folder's own path. Another machine's folder may start with `~`, for a home that is not known here. */
function folderPattern(folder: string): string {
  const path = folder.replace(/[\\/]+$/, "");
  return /^~(?:\/|$)/.test(path)
    ? `(?:/root|/(?:home|Users)/[^/]+)${RegExp.escape(path.slice(1))}`
    : RegExp.escape(path);
}

/** `text` with each path in the folder made relative to it. */
function relative(text: string, folder: string | undefined): string {
  if (!folder || folder === "/") return text;
  const pattern = folderPattern(folder);
  return text.replace(new RegExp(`^cd (["']?)${pattern}/?\\1 && `), "")
    .replace(new RegExp(`(?<![^\\s"'=\`])${pattern}[\\\\/](?=[\\w.@-])`, "g"), "")
    .replace(new RegExp(`(?<!\\S)${pattern}/?$`), ".");
}

function commandOf({ command: given, cmd }: JsonObject): string | undefined {
  const command = Array.isArray(given) ? shellCommand(given.filter(isString)) : given ?? cmd;
  if (typeof command !== "string") return undefined;
  const [, script] = SHELL_WRAPPER.exec(command.slice(0, READ_UNITS)) ?? [];
  if (script === undefined) return command;
  const words = shellWords(script);
  // A script that was cut has lost its closing quote.
  return words === undefined ? script.replace(/^["']/, "") : words.length === 1 ? words[0] : command;
}

function patchedFiles(fields: JsonObject): string[] {
  const patch = stringAt(fields, "patchText") ?? stringAt(fields, "patch") ?? stringAt(fields, "input") ?? "";
  return [
    ...isObject(fields.changes) ? Object.keys(fields.changes) : [],
    ...listAt(fields, "changes").flatMap((change) => stringAt(change, "path") ?? []),
    ...[...patch.matchAll(PATCHED_FILE)].map(([, path]) => path!),
  ];
}

/** What the tool is used on. For a tool that is not known, the texts that it is given. */
function subjectOf(fields: JsonObject): string {
  const first = (keys: string[]): string | undefined =>
    keys.map((key) => stringAt(fields, key)).find(Boolean);
  const [sought, path] = [first(["pattern", "query"]), first(PATH_KEYS)];
  return commandOf(fields) || patchedFiles(fields).join(", ") ||
    (sought && path ? `${sought} in ${path}` : sought ?? path ?? first(OTHER_KEYS)) ||
    stringAt(listAt(fields, "questions")[0], "question") ||
    Object.values(fields).filter(isString).slice(0, 3).join(" ");
}

function firstLine(text: string): string {
  const [line, ...others] = plainText(text.slice(0, READ_UNITS)).trim().split("\n", 2);
  return others.length > 0 ? `${line} …` : line!;
}

/**
 * A tool call as one short line that is safe to show, such as "Edit src/cart.ts". `input` is that of a masked event,
 * and `folder` is the call's.
 */
export function stepLine(tool: string, input: string, folder?: string): string {
  const name = relative(firstLine(toolName(tool)), folder).replace(/^mcp__(.+?)__/, "$1.");
  const subject = relative(firstLine(subjectOf(fieldsOf(input))), folder);
  // Over ACP the name is a title, which may already say what the tool is used on.
  const isNamed = name === subject || (/[\s`]/.test(name) && name.includes(subject.replace(/ …$/, "")));
  return maskedExcerpt(isNamed ? name : `${name} ${subject}`, LINE_CHARACTERS);
}
