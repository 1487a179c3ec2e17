// A tool's input and output as the parts that the page draws. An input may be approved by what is shown here, so every
// field of it is in some part, and hidden characters are spelt out.

import { PATH_KEYS } from "../base/step_line.ts";
import { clipStart } from "../base/text/characters.ts";
import { isObject, type JsonObject, parseObject, stringAt, valueAt } from "../base/text/json.ts";
import { lineDiff } from "../base/text/line_diff.ts";
import { plainText } from "../base/text/plain_text.ts";
import { visibleText } from "../base/text/quoting.ts";
import { toolName } from "../base/tool_name.ts";
import { applyPatchParts, diffPart, linesOf } from "./diff_parts.ts";
import type { Part } from "./text_wire.ts";

const LONGEST_OUTPUT = 50_000;
const LONGEST_FIELD = 200;
/** As Claude Code, OpenCode and pi name the two texts of an edit. */
const EDIT_KEYS = [["old_string", "new_string"], ["oldString", "newString"], ["oldText", "newText"]] as const;

/** Parts, and the fields of the input that they show. */
type Shown = { readonly parts: readonly Part[]; readonly keys: readonly string[] } | undefined;
type PathShower = (path: string) => string;

function fieldPart(name: string, value: unknown): Part {
  const text = visibleText(typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const isShort = text.length <= LONGEST_FIELD && !text.includes("\n") && name !== "command";
  const label = visibleText(name);
  return isShort ? { kind: "field", name: label, text } : { kind: "code", label, wraps: true, text };
}

function replacement(edit: unknown): { lines: string[]; keys: readonly string[] } | undefined {
  for (const keys of EDIT_KEYS) {
    const [before, after] = keys.map((key) => stringAt(edit, key));
    if (before !== undefined && after !== undefined) return { lines: lineDiff(before, after), keys };
  }
}

/** One replacement, a list of them in the same file, or the hunks that OpenCode asks about. */
function edited(input: JsonObject, path: string): Shown {
  const one = replacement(input);
  if (one) return { parts: [diffPart(path, one.lines)], keys: one.keys };
  if (typeof input.diff === "string") return { parts: [diffPart(path, linesOf(input.diff))], keys: ["diff"] };
  if (!Array.isArray(input.edits)) return undefined;
  const lines = input.edits.map((edit, i) => {
    const found = replacement(edit);
    if (!found) return undefined;
    const others = Object.entries(edit).filter(([key]) => !found.keys.includes(key));
    const remarks = others.map(([key, value]) => ` ${key}: ${JSON.stringify(value)}`).join("");
    return i > 0 || remarks ? [`@@${remarks}`, ...found.lines] : found.lines;
  });
  if (lines.every((edit) => edit !== undefined)) {
    return { parts: [diffPart(path, lines.flat())], keys: ["edits"] };
  }
}

/** One of Codex's changes. For a file that is added or deleted, its `diff` is the bare content. */
function changePart(change: JsonObject, shownPath: PathShower): Part {
  const how = stringAt(change, "kind") ?? stringAt(change, "kind", "type");
  const target = stringAt(change, "move_path") ?? stringAt(change, "kind", "move_path");
  const [sign, note] = how === "add" ? ["+", "new"] : how === "delete" ? ["-", "deleted"] : ["", undefined];
  const lines = linesOf(stringAt(change, "diff") ?? "").map((line) => sign + line);
  return diffPart(shownPath(String(change.path)), lines, target ? `moved to ${shownPath(target)}` : note);
}

function patched(input: JsonObject, shownPath: PathShower): Shown {
  const { changes } = input;
  if (
    Array.isArray(changes) && changes.length > 0 &&
    changes.every((change) => isObject(change) && stringAt(change, "path"))
  ) {
    return { parts: changes.map((change) => changePart(change, shownPath)), keys: ["changes"] };
  }
  for (const key of ["patchText", "patch", "input", "command"]) {
    const parts = applyPatchParts(stringAt(input, key) ?? "", shownPath);
    if (parts) return { parts, keys: [key] };
  }
}

function changedFiles(name: string, input: JsonObject, shownPath: PathShower): Shown {
  if (name !== "Edit" && name !== "Write") return undefined;
  const pathKey = PATH_KEYS.find((key) => stringAt(input, key));
  if (!pathKey) return patched(input, shownPath);
  const [path, content] = [shownPath(stringAt(input, pathKey)!), stringAt(input, "content")];
  const shown: Shown = name === "Write" && content !== undefined
    ? { parts: [{ kind: "file", path: visibleText(path), text: visibleText(content) }], keys: ["content"] }
    : edited(input, path);
  return shown && { parts: shown.parts, keys: [pathKey, ...shown.keys] };
}

/** `input` is JSON, or else is shown as it is. Paths are shown from `folder`, which is the call's. */
export function toolInputParts(tool: string, input: string, folder?: string): Part[] {
  const fields = parseObject(input);
  const name = toolName(tool);
  if (!fields) {
    // Codex and pi describe an edit that they ask about as a text, with a sign before each line that changes.
    const label = name === "Edit" ? "diff" : "";
    return input.trim() === "" ? [] : [{ kind: "code", label, wraps: true, text: visibleText(input) }];
  }
  const shownPath: PathShower = (path) =>
    folder && path.startsWith(`${folder}/`) && path[folder.length + 1] !== "/"
      ? path.slice(folder.length + 1)
      : path;
  const files = changedFiles(name, fields, shownPath);
  const isImplied = (key: string): boolean =>
    key === "cwd" ? fields.cwd === folder : /^replace_?all$/i.test(key) && valueAt(fields, key) === false;
  const others = Object.entries(fields).filter(([key]) => !files?.keys.includes(key) && !isImplied(key));
  return [...others.map(([key, value]) => fieldPart(key, value)), ...files?.parts ?? []];
}

/** What a tool or a check printed. Of too much the end is kept, since that is where it says why it failed. */
export function outputParts(output: string): Part[] {
  const text = plainText(clipStart(output, LONGEST_OUTPUT)).trimEnd();
  return text === "" ? [] : [{ kind: "output", text }];
}
