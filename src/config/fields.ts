// Typed reading of TOML tables. Written by hand because loading a schema library would add a quarter of an
// empty program's start-up time to every ask.

import { excerpt } from "../base/text/characters.ts";
import { isObject, type JsonObject } from "../base/text/json.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { withoutBotTokens } from "../base/text/mask_secrets.ts";
import { parseDuration } from "../base/text/times.ts";

export type KeyPath = readonly string[];

/** Something wrong at a key. `problem` continues a sentence that starts with the key. */
export interface Finding {
  readonly at: KeyPath;
  readonly problem: string;
}

export class InvalidSetting extends Error implements Finding {
  constructor(readonly at: KeyPath, readonly problem: string) {
    super(`${at.join(".")} ${problem}`);
  }
}

export interface Field<T> {
  /** Continues "must be …", with an example where one helps. */
  readonly expected: string;
  /** The checked value, or undefined if `value` will not do. */
  readonly read: (value: unknown) => T | undefined;
  /** The TOML value that a person means by `text` on a command line. Absent where that is the text itself. */
  readonly fromText?: (text: string) => unknown;
}

export type Fields = Readonly<Record<string, Field<unknown>>>;
export type Values<F extends Fields> = { readonly [K in keyof F]?: F[K] extends Field<infer T> ? T : never };

export const text: Field<string> = {
  expected: "text in quotes",
  read: (value) => typeof value === "string" && !value.includes("\0") ? value : undefined,
};

export const nonBlankText: Field<string> = {
  expected: "text in quotes, and not blank",
  read: (value) => text.read(value)?.trim() || undefined,
};

export const rootedPath: Field<string> = {
  expected: "a path that starts with / or ~/",
  read: (value) => /^~?\/.*/.exec(text.read(value) ?? "")?.[0],
};

/** Text, or a number or boolean that stands for its spelling. */
export const scalar: Field<string> = {
  expected: "text or a number",
  read: (value) => typeof value === "object" ? undefined : text.read(String(value)),
};

export const yesOrNo: Field<boolean> = {
  expected: "true or false, without quotes",
  read: (value) => typeof value === "boolean" ? value : undefined,
  fromText: (word) => word === "true" || word === "false" ? word === "true" : word,
};

export const integer: Field<number> = {
  expected: "a whole number, without quotes",
  read: (value) => typeof value === "number" && Number.isInteger(value) ? value : undefined,
  fromText: (word) => /^-?\d+$/.test(word) ? Number(word) : word,
};

export const count: Field<number> = {
  ...integer,
  expected: "a whole number above 0, without quotes",
  read: (value) => (integer.read(value) ?? 0) > 0 ? Number(value) : undefined,
};

/** In seconds. */
export const durationOrZero: Field<number> = {
  expected: 'a length of time, such as 90 (seconds), "90s", "1h30m", "1d" or "2w"',
  read: (value) => typeof value === "object" ? undefined : parseDuration(String(value).trim()),
  fromText: integer.fromText,
};

export const duration: Field<number> = {
  ...durationOrZero,
  expected: `${durationOrZero.expected}, and not 0`,
  read: (value) => durationOrZero.read(value) || undefined,
};

export const amount: Field<number> = {
  expected: "a number of US dollars above 0, without quotes, such as 2.50",
  read: (value) => typeof value === "number" && value > 0 && Number.isFinite(value) ? value : undefined,
  fromText: (word) => /^\d*\.?\d+$/.test(word) ? Number(word) : word,
};

export const table: Field<JsonObject> = {
  expected: "a table, such as [agents.NAME] or [policy]",
  read: (value) => isObject(value) ? value : undefined,
};

export function oneOf<const T extends string>(...choices: T[]): Field<T> {
  return {
    expected: `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`,
    read: (value) => choices.find((choice) => choice === value),
  };
}

export function listOf<T>(item: Field<T>, expected: string): Field<readonly T[]> {
  return {
    expected,
    read(value) {
      const items = Array.isArray(value) ? value.map(item.read) : [undefined];
      return items.every((read): read is T => read !== undefined) ? items : undefined;
    },
    fromText: (words) => words.split(",").map((word) => word.trim()).filter(Boolean),
  };
}

function describe(value: unknown): string {
  if (isObject(value)) return "a table";
  if (Array.isArray(value) && value.some(isObject)) return "a list of tables, as [[double brackets]] make";
  if (Array.isArray(value)) return excerpt(`[${value.map(describe).join(", ")}]`, 60);
  return typeof value === "string" ? JSON.stringify(excerpt(withoutBotTokens(value), 60)) : String(value);
}

/** Throws `InvalidSetting` if `value` does not fit. */
export function readField<T>(value: unknown, field: Field<T>, at: KeyPath): T {
  const read = field.read(value);
  if (read !== undefined) return read;
  throw new InvalidSetting(at, `is ${describe(value)}. It must be ${field.expected}.`);
}

/** Reads the keys that `fields` names, and lists the others. */
export function readTable<F extends Fields>(
  value: unknown,
  fields: F,
  at: KeyPath,
): { values: Values<F>; others: [key: string, value: unknown][] } {
  const values: Record<string, unknown> = {};
  const others: [string, unknown][] = [];
  for (const [key, entry] of Object.entries(readField(value, table, at))) {
    if (Object.hasOwn(fields, key)) values[key] = readField(entry, fields[key]!, [...at, key]);
    else others.push([key, entry]);
  }
  return { values: values as Values<F>, others };
}

/** Reads a table whose keys the user chooses and whose values are all of one kind. */
export function readMap<T>(value: JsonObject | undefined, field: Field<T>, at: KeyPath): Map<string, T> {
  const entries = Object.entries(value ?? {});
  return new Map(entries.map(([key, entry]) => [key, readField(entry, field, [...at, key])]));
}

/** Continues a sentence that starts with `key`: it is none of `known`, and this is what to write. */
export function unknownKey(key: string, known: readonly string[]): string {
  return `is not a known setting.${didYouMean(key, known) || ` Known here: ${known.join(", ")}.`}`;
}

/** Like `readTable`, for tables where ignoring a misspelt key would silently lift a guard. */
export function readClosedTable<F extends Fields>(value: unknown, fields: F, at: KeyPath): Values<F> {
  const { values, others: [other] } = readTable(value, fields, at);
  if (other) throw new InvalidSetting([...at, other[0]], unknownKey(other[0], Object.keys(fields)));
  return values;
}
