import {
  type ArrayNode,
  type ElementNode,
  evaluate,
  type MemberNode,
  type Node,
  type ObjectNode,
  parse,
  type Token,
  tokenize,
  type ValueNode,
} from "@humanwhocodes/momoa";
import { parseObject, valueAt } from "../../../base/text/json.ts";
import { appended, type Format, Malformed, nested, type ValuePath } from "./format.ts";

/** JSON5 takes in plain JSON, and the comments that Gemini CLI and OpenCode allow. */
const OPTIONS = { mode: "json5" } as const;

type Container = ObjectNode | ArrayNode;
type Item = MemberNode | ElementNode;

const startOf = ({ loc }: Pick<Node, "loc">): number => loc.start.offset;
const endOf = ({ loc }: Pick<Node, "loc">): number => loc.end.offset;
const isComment = ({ type }: Token): boolean => type.endsWith("Comment");
const itemsOf = (node: Container): Item[] => node.type === "Object" ? node.members : node.elements;

function withRoot(text: string): string {
  return tokenize(text, OPTIONS).every(isComment) ? appended(text, "{}\n") : text;
}

function itemAt(node: Container, key: string | number): Item | undefined {
  if (node.type === "Array") return node.elements[Number(key)];
  return node.members.findLast(({ name }) => (name.type === "String" ? name.value : name.name) === key);
}

/** Follows `at` as far as it exists. `rest` starts with the key to add to or take from the container. */
function descend(node: ValueNode, at: ValuePath): { container: Container; rest: ValuePath } {
  if (node.type !== "Object" && node.type !== "Array") throw new Error("not a container");
  const item = at.length > 1 ? itemAt(node, at[0]!) : undefined;
  return item && item.value.type !== "Null"
    ? descend(item.value, at.slice(1))
    : { container: node, rest: at };
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))![0];
}

function commaAfter(tokens: readonly Token[], item: Item): Token | undefined {
  const next = tokens.find((token) => startOf(token) >= endOf(item) && !isComment(token));
  return next?.type === "Comma" ? next : undefined;
}

function put(text: string, at: ValuePath, value: unknown): string {
  const { container, rest: [key, ...inner] } = descend(parse(text, OPTIONS).body, at);
  const tokens = tokenize(text, OPTIONS);
  const last = itemsOf(container).at(-1);
  const isInline = last !== undefined && container.loc.start.line === container.loc.end.line;
  const step = /^[ \t]+(?=["'\w])/m.exec(text)?.[0] ?? "  ";
  const outer = indentAt(text, startOf(container));
  const lineStart = `\n${last ? indentAt(text, startOf(last)) : outer + step}`;
  const json = JSON.stringify(nested(inner, value), null, isInline ? "" : step).replaceAll("\n", lineStart);
  const old = itemAt(container, key!)?.value;
  if (old) return text.slice(0, startOf(old)) + json + text.slice(endOf(old));
  const item = `${isInline ? " " : lineStart}${typeof key === "string" ? `"${key}": ` : ""}${json}`;

  // After any comment on the last item, which must stay with it.
  const end = endOf(tokens.findLast((token) => endOf(token) < endOf(container))!);
  const tail = text.slice(end);
  if (!last) return text.slice(0, end) + item + (/^\s*\n/.test(tail) ? "" : `\n${outer}`) + tail;
  if (commaAfter(tokens, last)) return `${text.slice(0, end)}${item},${tail}`;
  return `${text.slice(0, endOf(last))},${text.slice(endOf(last), end)}${item}${tail}`;
}

function remove(text: string, at: ValuePath): string {
  const { container, rest: [key] } = descend(parse(text, OPTIONS).body, at);
  const tokens = tokenize(text, OPTIONS);
  const items = itemsOf(container);
  const item = itemAt(container, key!)!;
  const before = items[items.indexOf(item) - 1];
  const comma = commaAfter(tokens, item) ?? (before && commaAfter(tokens, before));
  const previous = tokens.findLast((token) => endOf(token) <= startOf(item))!;
  // A line comment must keep its line end, unless another follows the item.
  const needsLineEnd = previous.type === "LineComment" && !/^,?[ \t]*\n/.test(text.slice(endOf(item)));
  const cuts = [[needsLineEnd ? startOf(item) : endOf(previous), endOf(item)] as const];
  if (comma) cuts.push([startOf(comma), endOf(comma)]);
  const result = cuts.sort(([a], [b]) => b - a)
    .reduce((left, [from, to]) => left.slice(0, from) + left.slice(to), text);
  const inside = startOf(container) + 1;
  return result.slice(0, inside) + result.slice(inside).replace(/^\s+(?=[}\]])/, "");
}

export const JSON_FORMAT: Format = {
  name: "JSON",
  parse(text) {
    try {
      return parseObject(text) ?? evaluate(parse(withRoot(text), OPTIONS));
    } catch (error) {
      throw new Malformed(Number(valueAt(error, "line") ?? 1));
    }
  },
  hasComments: (text) => !parseObject(text) && tokenize(text, OPTIONS).some(isComment),
  edits: [(text, at, value) => value === undefined ? remove(text, at) : put(withRoot(text), at, value)],
};
