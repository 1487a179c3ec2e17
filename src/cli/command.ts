// How a command and its flags are declared. `commands/tasks.ts` has plain examples, and `index.ts` lists them all.

import { DURATION_EXAMPLES, parseDuration } from "../base/text/times.ts";
import type { CommandSpec, Flag, Flags, Loader, Words } from "./command_spec.ts";
import type { CliContext } from "./context.ts";

/** The values of `Declared`, as a handler gets them. */
export type FlagsOf<Declared extends Flags> =
  & { readonly [Key in keyof Declared]?: ReturnType<Declared[Key]["read"]> }
  & {
    readonly [Key in keyof Declared as Declared[Key] extends { isRequired: true } ? Key : never]: ReturnType<
      Declared[Key]["read"]
    >;
  };

export interface Command<Declared extends Flags = Flags> extends CommandSpec {
  readonly flags?: Declared;
  readonly verbs?: Readonly<Record<string, Loader<Command>>>;
  /** Returns the exit code, or nothing for 0. */
  run(cli: CliContext, flags: FlagsOf<Declared>, ...words: string[]): number | void | Promise<number | void>;
}

/** Gives `run` the types of the command's flags. */
export function defineCommand<const Declared extends Flags = Record<never, never>>(
  command: Command<Declared>,
): Command<Declared> {
  return command;
}

/** What a flag's `read` throws. `expected` follows "give", as in "give a whole number". */
export class BadValue extends Error {
  constructor(readonly text: string, readonly expected: string) {
    super(`give ${expected}`);
  }
}

/** A flag whose last repeat wins. `parse` returns nothing for a text that is not what is `expected`. */
export function valueFlag<Value>(
  value: string | undefined,
  brief: string,
  expected: string,
  parse: (text: string) => Value | undefined,
): Flag<Value> {
  const read = (texts: readonly string[]): Value => {
    const parsed = parse(texts.at(-1)!);
    if (parsed === undefined) throw new BadValue(texts.at(-1)!, expected);
    return parsed;
  };
  return { value, brief, read };
}

function parseSwitch(text: string): boolean | undefined {
  if (["1", "t", "true"].includes(text.toLowerCase())) return true;
  if (["0", "f", "false"].includes(text.toLowerCase())) return false;
}

/** The kinds of flag. `value` is what help calls the flag's value. */
export const flag = {
  /** A bare switch has the text "true". Only `hail human` lets it be given another. */
  switch: (brief: string): Flag<boolean> => valueFlag(undefined, brief, "true or false", parseSwitch),
  text: (value: string, brief: string): Flag<string> => valueFlag(value, brief, "a text", String),
  list(value: string, brief: string): Flag<string[]> {
    return { value, brief: `${brief}. May be repeated`, read: (texts) => [...texts] };
  },
  count(value: string, brief: string, lowest = 1): Flag<number> {
    const parse = (text: string): number | undefined =>
      /^\d{1,15}$/.test(text) && Number(text) >= lowest ? Number(text) : undefined;
    return valueFlag(value, brief, `a whole number from ${lowest} up`, parse);
  },
  limit: (brief: string): Flag<number> => ({ ...flag.count("n", brief), short: "n" }),
  seconds: (brief: string): Flag<number> =>
    valueFlag("time", brief, `${DURATION_EXAMPLES}, and not 0`, (text) => parseDuration(text) || undefined),
};

export function oneWord(name: string, brief?: string): Words {
  return { names: [{ name, brief }], least: 1, most: 1 };
}

export function optionalWord(name: string, brief?: string): Words {
  return { names: [{ name, brief }], least: 0, most: 1 };
}

export function manyWords(name: string, brief?: string): Words {
  return { names: [{ name, brief }], least: 0, most: Infinity };
}

export const CONFIG_FLAG = flag.text("file", "Read this agents file in place of the usual one");
export const JSON_FLAG = flag.switch("Print JSON, one object a line");
export const SINCE_FLAG = flag.text("time", "Only from then on, as in 12h, 7d or 2026-11-02");
