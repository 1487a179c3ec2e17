import { isDeepStrictEqual } from "node:util";
import { configError } from "../../../base/errors.ts";
import { isObject, type JsonObject } from "../../../base/text/json.ts";

/** The keys and list positions that lead to a value. */
export type ValuePath = readonly (string | number)[];

/** Puts `value` at the address, or with undefined takes out what is there. May throw, or get it wrong. */
export type Edit = (text: string, at: ValuePath, value: unknown) => string;

/** A language of config files, read and edited as text so that comments and layout stay. */
export interface Format {
  readonly name: string;
  /** Throws a `Malformed`. */
  parse(text: string): unknown;
  hasComments(text: string): boolean;
  /** The ways to make a change. The one that keeps most of the layout is first. */
  readonly edits: readonly Edit[];
}

/** Holds only the line's number, because a parser's own message quotes the line, which may be a secret. */
export class Malformed extends Error {
  constructor(readonly line: number) {
    super(`line ${line}`);
  }
}

function childOf(container: unknown, key: string | number): unknown {
  if (typeof key === "number") return Array.isArray(container) ? container[key] : undefined;
  return isObject(container) && Object.hasOwn(container, key) ? container[key] : undefined;
}

export function lookUp(content: unknown, at: ValuePath): unknown {
  return at.reduce(childOf, content);
}

/** `value` inside a table for each key of `at`. */
export function nested(at: ValuePath, value: unknown): unknown {
  return at.reduceRight((inner, key) => typeof key === "number" ? [inner] : { [key]: inner }, value);
}

export function withValue(content: unknown, [key, ...rest]: ValuePath, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(childOf(content, key), rest, value);
  if (typeof key === "number") {
    return (Array.isArray(content) ? content : []).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  }
  const { [key]: _, ...others } = isObject(content) ? content : {};
  return child === undefined ? others : { ...others, [key]: child };
}

export function isSame(a: unknown, b: unknown): boolean {
  // The copies have one prototype, which the parsers' own tables do not.
  return isDeepStrictEqual(structuredClone(a), structuredClone(b));
}

/** Whether `whole` has every value of `part`, and perhaps more keys. */
export function contains(whole: unknown, part: unknown): boolean {
  if (!isObject(part)) return isSame(whole, part);
  return isObject(whole) && Object.entries(part).every(([key, value]) => contains(whole[key], value));
}

/** Throws a `config` error that gives the line. */
export function parseSettings(format: Format, path: string, text: string): JsonObject {
  try {
    const content = format.parse(text) ?? {};
    if (isObject(content)) return content;
    throw new Malformed(1);
  } catch (cause) {
    const line = cause instanceof Malformed ? `:${cause.line}` : "";
    throw configError(`${path}${line}: these are not valid ${format.name} settings. Correct them.`);
  }
}

/** Makes an `Edit`, and returns only text that reads back as the old content with just that change. */
export function edited(format: Format, path: string, text: string, at: ValuePath, value: unknown): string {
  const expected = withValue(parseSettings(format, path, text), at, value);
  for (const edit of format.edits) {
    try {
      const result = edit(text, at, value);
      if (isSame(parseSettings(format, path, result), expected)) return result;
    } catch {
      // This layout needs one of the next ways.
    }
  }
  throw configError(
    `hail cannot safely edit ${at.join(".")} in ${path} as it is laid out. Make the change by hand.`,
  );
}

/** `addition` on lines of its own after `text`. */
export function appended(text: string, addition: string, gap = ""): string {
  return text === "" ? addition : `${text}${text.endsWith("\n") ? "" : "\n"}${gap}${addition}`;
}
