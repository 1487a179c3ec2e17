import { isObject } from "../base/text/json.ts";

/** JSON on one line with a space after `,` and `:`, which scripts written for hail-agent may match on. */
export function jsonLine(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(jsonLine).join(", ")}]`;
  if (isObject(value)) {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    return `{${fields.map(([key, field]) => `${JSON.stringify(key)}: ${jsonLine(field)}`).join(", ")}}`;
  }
  return terminalSafe(JSON.stringify(value));
}

/** Escapes the controls that JSON allows, since a terminal obeys some and some readers end a line at others. */
export function terminalSafe(json: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(/[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, escape);
}
