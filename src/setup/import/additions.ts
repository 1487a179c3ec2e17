import { HailError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";

export type Warn = (message: string) => void;

/** The same for an id with and without quotes. */
export function spelling(value: unknown): string {
  return JSON.stringify(value, (_, part) => typeof part === "object" ? part : String(part ?? ""));
}

/** What an import adds to one file, where a key that is already set stays. */
export class Additions {
  /** What was done, or would be, a line for each table. */
  readonly lines: string[] = [];

  constructor(private readonly path: string, private readonly isDryRun: boolean, readonly warn: Warn) {}

  /** The table with the imported keys that it lacked. `name` is empty for the top of the file. */
  merge(name: string, imported: JsonObject, existing: JsonObject): JsonObject {
    const keys = Object.keys(imported);
    const added = keys.filter((key) => !Object.hasOwn(existing, key));
    const differs = (key: string): boolean => spelling(existing[key]) !== spelling(imported[key]);
    const kept = keys.filter((key) => !added.includes(key) && differs(key));
    const table = name ? `[${name}]` : this.path;
    if (kept.length > 0) this.warn(`${table} keeps its own ${kept.join(", ")}.`);
    const place = name ? `${table} in ${this.path}` : table;
    const change = `${this.isDryRun ? "would add" : "added"} to ${place}: ${added.join(", ")}`;
    this.lines.push(added.length > 0 ? change : `${table} needs no change`);
    return { ...existing, ...Object.fromEntries(added.map((key) => [key, imported[key]])) };
  }
}

/** Says that the failure left everything as it was. */
export function notImported(source: string, error: unknown): unknown {
  return error instanceof HailError
    ? new HailError(error.kind, `nothing was imported from ${source}: ${error.message}`, { cause: error })
    : error;
}
