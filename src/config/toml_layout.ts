import { parseDocument, patch } from "@decimalturn/toml-patch";
import type { JsonObject } from "../base/text/json.ts";
import type { KeyPath } from "./fields.ts";

type Block = ReturnType<typeof parseDocument>["cst"][number];

/** A table's header, or a key with its value, and the lines that it takes up, counted from 1. */
export interface TomlEntry {
  readonly at: KeyPath;
  readonly firstLine: number;
  readonly lastLine: number;
}

function* entriesIn(blocks: readonly Block[], parent: KeyPath): Generator<TomlEntry> {
  for (const block of blocks) {
    if ("items" in block) {
      const at = block.key.item.value;
      yield { at, firstLine: block.key.loc.start.line, lastLine: block.key.loc.end.line };
      yield* entriesIn(block.items, at);
    } else if ("key" in block) {
      const at = [...parent, ...block.key.value];
      yield { at, firstLine: block.loc.start.line, lastLine: block.value.loc.end.line };
      if (String(block.value.type) !== "InlineTable" || !("items" in block.value)) continue;
      yield* entriesIn(block.value.items.map((entry) => entry.item as Block).filter(Boolean), at);
    }
  }
}

export function entriesOf(text: string): TomlEntry[] {
  return [...entriesIn(parseDocument(text).cst, [])];
}

function sharedLength(a: KeyPath, b: KeyPath): number {
  const firstDifference = a.findIndex((key, i) => key !== b[i]);
  return firstDifference < 0 ? a.length : firstDifference;
}

export function isWithin(path: KeyPath, table: KeyPath): boolean {
  return sharedLength(table, path) === table.length;
}

/** The line of each key, or for a missing key that of its table. */
export function linesOf(text: string, paths: readonly KeyPath[]): number[] {
  const entries = entriesOf(text);
  return paths.map((path) => {
    const longest = entries.reduce((most, { at }) => Math.max(most, sharedLength(path, at)), 0);
    return entries.find(({ at }) => longest > 0 && sharedLength(path, at) === longest)?.firstLine ?? 1;
  });
}

/** `text`, changed as little as it takes to hold `content`. */
export function patched(text: string, content: JsonObject): string {
  return patch(text, content);
}
