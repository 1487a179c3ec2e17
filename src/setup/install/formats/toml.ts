import { parse, stringify, TomlError } from "smol-toml";
import type { JsonObject } from "../../../base/text/json.ts";
import { entriesOf, isWithin, patched } from "../../../config/toml_layout.ts";
import { appended, type Format, Malformed, nested, type ValuePath, withValue } from "./format.ts";

function parseTables(text: string): JsonObject {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    throw error instanceof TomlError ? new Malformed(error.line) : error;
  }
}

/** Takes out the table's own lines, with the blank line above each header. Comment lines stay. */
function remove(text: string, at: ValuePath): string {
  const own = entriesOf(text).filter((entry) => isWithin(entry.at, at.map(String)));
  const isOwn = (line: number): boolean =>
    own.some((entry) => entry.firstLine <= line && line <= entry.lastLine);
  const isKept = (line: string, i: number): boolean => !isOwn(i + 1) && !(line === "\n" && isOwn(i + 2));
  return text.split(/(?<=\n)/).filter(isKept).join("");
}

export const TOML_FORMAT: Format = {
  name: "TOML",
  parse: parseTables,
  hasComments: (text) => text.includes("#"),
  edits: [
    (text, at, value) =>
      value === undefined
        ? remove(text, at)
        : appended(remove(text, at), `${stringify(nested(at, value)).trim()}\n`, "\n"),
    // For inline tables.
    (text, at, value) => patched(text, withValue(parseTables(text), at, value) as JsonObject),
  ],
};
