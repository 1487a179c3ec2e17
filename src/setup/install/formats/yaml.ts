import type { Document, Pair, YAMLMap } from "yaml";
import { isMap, isNode, isScalar, parseDocument, stringify } from "yaml";
import { appended, type Format, lookUp, Malformed, nested, type ValuePath } from "./format.ts";

/** As Python reads it, where a repeated key wins, and `yes` or `on` must be quoted to be text. */
const DIALECT = { version: "1.1", uniqueKeys: false, logLevel: "silent" } as const;
const STYLE = { lineWidth: 0 } as const;

function documentOf(text: string): Document {
  const document = parseDocument(text, DIALECT);
  const [error] = document.errors;
  if (error) throw new Malformed(error.linePos?.[0].line ?? 1);
  return document;
}

function pairAt(map: YAMLMap, key: string | number | undefined): Pair | undefined {
  return map.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
}

/** Follows `at` as far as it exists. `rest` starts with the key to add to or take from the map. */
function descend(node: unknown, at: ValuePath): { map: YAMLMap; rest: ValuePath } {
  if (!isMap(node) || node.flow) throw new Error("not a block of keys");
  const pair = at.length > 1 ? pairAt(node, at[0]) : undefined;
  return pair ? descend(pair.value, at.slice(1)) : { map: node, rest: at };
}

/** The whole lines that a key and its value take up, and the key's indentation. */
function linesOf(text: string, { key, value }: Pair): { start: number; end: number; indent: string } {
  if (!isNode(key) || !isNode(value)) throw new Error("not a plain key");
  const start = text.lastIndexOf("\n", key.range![0]) + 1;
  const end = text.indexOf("\n", value.range![1] - 1) + 1 || text.length;
  return { start, end, indent: text.slice(start, key.range![0]) };
}

function editLines(text: string, at: ValuePath, value: unknown): string {
  const document = documentOf(text);
  const block = (keys: ValuePath): string => stringify(nested(keys, value), { ...DIALECT, ...STYLE });
  if (lookUp(document.toJS(), at.slice(0, 1)) === undefined) return appended(text, block(at));
  const { map, rest } = descend(document.contents, at);
  const old = pairAt(map, rest[0]);
  const { start, end, indent } = linesOf(text, old ?? map.items.at(-1)!);
  const lines = value === undefined ? "" : block(rest).replace(/^(?=.)/gm, indent);
  return appended(text.slice(0, old ? start : end), lines) + text.slice(end);
}

/** For braces and empty keys. It keeps the comments, but may change the layout. */
function rewrite(text: string, at: ValuePath, value: unknown): string {
  const document = documentOf(text);
  const parent = at.slice(0, -1);
  const container = document.getIn(parent, true);
  if (value === undefined) document.deleteIn(at);
  else if (isMap(container)) document.setIn(at, document.createNode(value));
  else {
    const map = document.createNode(nested(at.slice(-1), value));
    if (isNode(container)) map.commentBefore = container.comment;
    document.setIn(parent, map);
  }
  return document.toString(STYLE);
}

export const YAML_FORMAT: Format = {
  name: "YAML",
  parse: (text) => documentOf(text).toJS(),
  hasComments: (text) => /(^|\s)#/.test(text),
  edits: [editLines, rewrite],
};
