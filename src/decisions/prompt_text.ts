// A permission prompt as the person reads it. Nothing that the tool would do is left out.

import type { PermissionPrompt } from "../agents/permissions.ts";
import { stepLine } from "../base/step_line.ts";
import { type JsonObject, parseObject } from "../base/text/json.ts";
import { lineDiff } from "../base/text/line_diff.ts";
import { visibleQuotation, visibleText } from "../base/text/quoting.ts";
import { toolName } from "../base/tool_name.ts";

/** More lines than this may push the prompt's start off the screen. */
const SCREEN_LINES = 20;

/** Each text as it is, since a command is hard to read as JSON. */
function fieldLines(input: JsonObject): string[] {
  return Object.entries(input).map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    if (!text.includes("\n")) return `${name}: ${text}`;
    return `${name}:\n  ${text.replace(/\n$/, "").replaceAll("\n", "\n  ")}`;
  });
}

function readable({ tool, details }: PermissionPrompt, folder: string): string {
  const given = parseObject(details);
  if (!given) return details;
  const isImplied = ([name, value]: [string, unknown]): boolean =>
    (name === "cwd" && value === folder) || (name === "replace_all" && value === false);
  const input = Object.fromEntries(Object.entries(given).filter((field) => !isImplied(field)));
  const { old_string: before, new_string: after, ...others } = input;
  const isEdit = tool === "Edit" && typeof before === "string" && typeof after === "string";
  return (isEdit ? [...fieldLines(others), ...lineDiff(before, after)] : fieldLines(input)).join("\n");
}

/**
 * The quoted input for the journal and the phone. That of other tools than the shell and the editors stays JSON, where
 * masking can tell a secret by its key.
 */
export function storedQuotation(prompt: PermissionPrompt, folder: string): string {
  const isText = /^(?:Bash|Edit|Write)$/.test(toolName(prompt.tool));
  return visibleQuotation(isText ? readable(prompt, folder) : prompt.details);
}

/** What "for the rest of this call" covers. As in the programs' own interfaces, the tools that edit files are one. */
export function scopeOf({ tool }: PermissionPrompt): string {
  const name = toolName(tool);
  return /^(?:Edit|Write|NotebookEdit)$/.test(name) ? "all edits" : name;
}

/** For the terminal: the prompt's heading and its quoted input, which `style` may colour. */
export function promptText(
  prompt: PermissionPrompt,
  { agent, host, folder }: { agent: string; host?: string; folder: string },
  style: (quotation: string) => string,
): string {
  const where = `${host ? `on ${host} ` : ""}in ${visibleText(folder)}`;
  const quotation = visibleQuotation(readable(prompt, folder));
  const isLong = quotation.split("\n", SCREEN_LINES + 1).length > SCREEN_LINES;
  const reminder = isLong ? `\nThat is all of: ${stepLine(prompt.tool, prompt.details, folder)}` : "";
  return `${agent} wants to use ${visibleText(toolName(prompt.tool))}, ${where}:\n${
    style(quotation)
  }${reminder}`;
}
