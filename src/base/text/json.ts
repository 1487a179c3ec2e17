export type JsonObject = Readonly<Record<string, unknown>>;

export const MAX_DEPTH = 200;
const MAX_FAILED_PARSES = 1000;
const OUTSIDE_STRINGS = new Set(" \t\r\n,:+-.0123456789Etruefalsn");

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** The value that `keys` lead to, or undefined where the way ends early. */
export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((at, key) => isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined, value);
}

export function stringAt(value: unknown, ...keys: string[]): string | undefined {
  const found = valueAt(value, ...keys);
  return typeof found === "string" ? found : undefined;
}

/** A whole number that is not negative. */
export function countAt(value: unknown, ...keys: string[]): number | undefined {
  const found = valueAt(value, ...keys);
  return typeof found === "number" && Number.isSafeInteger(found) && found >= 0 ? found : undefined;
}

export function listAt(value: unknown, ...keys: string[]): readonly unknown[] {
  const found = valueAt(value, ...keys);
  return Array.isArray(found) ? found : [];
}

/** Most texts, however long, have too few brackets to be worth a scan. */
function hasManyBrackets(text: string): boolean {
  let count = 0;
  for (const bracket of "{[") {
    for (let at = -1; count <= MAX_DEPTH && (at = text.indexOf(bracket, at + 1)) >= 0;) count++;
  }
  return count > MAX_DEPTH;
}

/**
 * The value, or a `problem` that continues a sentence about the text. Depth is checked first, because whatever
 * walks a deep value overflows the stack, and even parsing one takes many times its size.
 */
export function parseJson(text: string): { value?: unknown; problem?: string } {
  if (hasManyBrackets(text) && scanBrackets(text, 0).isTooDeep) {
    return { problem: `is nested over ${MAX_DEPTH} levels deep` };
  }
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    // The rest of the message quotes the text, which may hold a secret.
    const { message } = error as SyntaxError;
    const [, line] = /\(line (\d+) column \d+\)$/.exec(message) ?? [];
    const [, token] = /^Unexpected token ('[!-~]')/.exec(message) ?? [];
    const detail = line ? ` at line ${line}` : token ? ` at an unexpected ${token}` : "";
    return { problem: text.trim() === "" ? "is empty" : `is not valid JSON${detail}` };
  }
}

export function parseObject(text: string): JsonObject | undefined {
  const { value } = parseJson(text);
  return isObject(value) ? value : undefined;
}

/** Follows the brackets from `start` to their close, or to the first thing that JSON cannot hold. */
function scanBrackets(text: string, start: number): { end: number; isClosed: boolean; isTooDeep?: boolean } {
  let depth = 0;
  let isInString = false;
  for (let i = start; i < text.length; i++) {
    const character = text[i]!;
    if (isInString) {
      if (character === "\n") return { end: i, isClosed: false };
      if (character === "\\") i++;
      else if (character === '"') isInString = false;
    } else if (character === '"') isInString = true;
    else if (character === "{" || character === "[") {
      if (++depth > MAX_DEPTH) return { end: i, isClosed: false, isTooDeep: true };
    } else if (character === "}" || character === "]") {
      if (--depth === 0) return { end: i + 1, isClosed: true };
    } else if (!OUTSIDE_STRINGS.has(character)) return { end: i, isClosed: false };
  }
  return { end: text.length, isClosed: false };
}

/** The JSON objects that stand among other text, from the left, found in linear time. */
export function* objectsIn(text: string): Generator<JsonObject> {
  const opening = /\{\s*"/g;
  // A false start may hide a real object, so it is scanned again, but only while this allowance lasts.
  let rescanAllowance = 2 * text.length;
  let failedParses = 0;
  for (let match; failedParses < MAX_FAILED_PARSES && (match = opening.exec(text));) {
    const { end, isClosed } = scanBrackets(text, match.index);
    const object = isClosed ? parseObject(text.slice(match.index, end)) : undefined;
    if (object) yield object;
    else {
      if (isClosed) failedParses++;
      rescanAllowance -= end - match.index;
    }
    opening.lastIndex = object || rescanAllowance < 0 ? end : match.index + 1;
  }
}

/** For output, which leaves an empty list out. */
export function orAbsent<Item>(list: readonly Item[]): readonly Item[] | undefined {
  return list.length > 0 ? list : undefined;
}

/** TypeScript does not know these yet. */
const RAW = JSON as typeof JSON & { rawJSON(text: string): unknown; isRawJSON(value: unknown): boolean };

/** The value of valid JSON, for output. A number that JavaScript would round is written out with its own digits. */
export function exactValue(json: string): unknown {
  return JSON.parse(
    json,
    (_, value: unknown, { source }: { source?: string } = {}) =>
      typeof value === "number" && source !== undefined && source !== String(value)
        ? RAW.rawJSON(source)
        : value,
  );
}

/** Whether `value` is such a number, which only `JSON.stringify` can write. */
export function isExactNumber(value: unknown): boolean {
  return RAW.isRawJSON(value);
}
