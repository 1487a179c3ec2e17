// The flag parser of every command. `scanArguments` parts flags from words and never fails, and `readArguments`
// checks them and gives their values. A `Dialect` holds the little that differs for `hail human`.

import { messageOf, usageError } from "../base/errors.ts";
import { BadValue } from "./command.ts";
import type { CommandSpec, Flag } from "./command_spec.ts";

export interface KnownFlag extends Pick<Flag, "value"> {
  /** The long spelling, with its dashes. */
  readonly name: string;
}

/** A command's flags by each of their spellings, long and short. */
export type KnownFlags = ReadonlyMap<string, KnownFlag>;

export interface SpelledFlag {
  readonly spelling: string;
  /** The value in `--name=value` or `-n5`. */
  readonly attached?: string;
}

export interface GivenFlag extends SpelledFlag {
  /** Absent if the command has no such flag. */
  readonly flag?: KnownFlag;
  /** The value, attached or from the next argument. */
  readonly text?: string;
  /** Only where the flag was taken as a word of the message: the arguments after it. */
  readonly following?: readonly string[];
}

export interface ScannedArguments {
  /** The command's name as it follows `hail`, such as `mission open`. */
  readonly name: string;
  readonly command: CommandSpec;
  readonly known: KnownFlags;
  readonly given: readonly GivenFlag[];
  readonly words: readonly string[];
}

export interface Dialect {
  /** The flags that one argument spells. A word spells none. */
  flagsIn(arg: string, known: KnownFlags): SpelledFlag[];
  /** Throws a `usage` error unless the flag is known and has a value of the right form. May return a warning. */
  checkFlag(given: GivenFlag, scanned: ScannedArguments): string | void | Promise<string | void>;
  extraWord(word: string, scanned: ScannedArguments): string;
  badValue(flagName: string, fault: BadValue): string;
  /** Makes one message of what is missing or will not do. */
  join(complaints: readonly string[], name: string): string;
}

export interface ParsedArguments {
  /** The values, by the keys of the command's flags. */
  readonly flags: Readonly<Record<string, unknown>>;
  readonly words: readonly string[];
  readonly warnings: readonly string[];
}

const HELP: KnownFlag = { name: "--help" };
/** Where to find an id, by the name of the word that takes it. */
const LISTS = new Map([["task", "hail tasks"], ["thread", "hail threads"]]);

/** `--dry-run` for `dryRun`. */
export function longSpelling(key: string): string {
  return `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function knownFlags({ flags = {} }: CommandSpec): KnownFlags {
  const known = new Map([["--help", HELP], ["-h", HELP]]);
  for (const [key, { value, short }] of Object.entries(flags)) {
    const flag = { name: longSpelling(key), value };
    known.set(flag.name, flag);
    if (short) known.set(`-${short}`, flag);
  }
  return known;
}

export function beforeDashes(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

/** The arguments that are no flag, and cannot be a flag's value. */
export function plainWords(args: readonly string[], known: KnownFlags, dialect: Dialect): string[] {
  return args.filter((arg, i) => {
    const [before] = dialect.flagsIn(args[i - 1] ?? "", known);
    const mayBeValue = before && before.attached === undefined &&
      (!known.has(before.spelling) || known.get(before.spelling)!.value !== undefined);
    return dialect.flagsIn(arg, known).length === 0 && !mayBeValue;
  });
}

/**
 * Whether the message that starts `args` was typed as bare words. The shell has removed any quotes, so that takes a
 * first word with no space in it, and a second one that cannot be a flag's value.
 */
function isBareMessage(args: readonly string[], known: KnownFlags, dialect: Dialect): boolean {
  return !/\s/.test(args[0]!) && plainWords(args, known, dialect).length > 1;
}

/** A long flag counts wherever it stands before `--`. In a message of bare words, short and unknown flags are text. */
export function scanArguments(
  name: string,
  command: CommandSpec,
  args: readonly string[],
  dialect: Dialect,
): ScannedArguments {
  const known = knownFlags(command);
  // The synopsis has a <placeholder> for each word before the message.
  const messageStart = command.takesMessage ? command.synopsis.split("<").length - 1 : undefined;
  const given: GivenFlag[] = [];
  const words: string[] = [];
  let isAmongBareWords = false;
  let i = 0;
  for (; i < args.length && args[i] !== "--"; i++) {
    const arg = args[i]!;
    const spelledFlags = dialect.flagsIn(arg, known);
    if (spelledFlags.length === 0) {
      if (words.length === messageStart) {
        isAmongBareWords = isBareMessage(beforeDashes(args.slice(i)), known, dialect);
      }
      words.push(arg);
    }
    for (const spelled of spelledFlags) {
      const flag = known.get(spelled.spelling);
      if (isAmongBareWords && spelled.spelling !== flag?.name) {
        given.push({ ...spelled, flag, following: beforeDashes(args.slice(i + 1)) });
        words.push(arg);
      } else given.push({ ...spelled, flag, text: spelled.attached ?? (flag?.value && args[++i]) });
    }
  }
  return { name, command, known, given, words: [...words, ...args.slice(i + 1)] };
}

/** One text for each time that the flag with this long spelling was given. */
function textsOf({ given }: ScannedArguments, name: string): string[] {
  const repeats = given.filter(({ flag, following }) => flag?.name === name && !following);
  return repeats.map(({ text }) => text ?? "true");
}

export function asksForHelp(scanned: ScannedArguments): boolean {
  return textsOf(scanned, HELP.name).includes("true");
}

/** Resolves to nothing if the arguments ask for help. Throws a `usage` error. */
export async function readArguments(
  scanned: ScannedArguments,
  dialect: Dialect,
): Promise<ParsedArguments | undefined> {
  const { name, command, given, words } = scanned;
  const warnings: string[] = [];
  for (const flag of given) {
    const warning = await dialect.checkFlag(flag, scanned);
    if (warning) warnings.push(warning);
  }
  if (asksForHelp(scanned)) return;

  const { names = [], least = 0, most = 0 } = command.words ?? {};
  if (words.length > most) throw usageError(dialect.extraWord(words[most]!, scanned));
  const complaints = names.slice(words.length, least).map((missing) => {
    const list = LISTS.get(missing.name);
    const usage = `hail ${command.synopsis.replace(/^\S+/, name)}`;
    return `the ${missing.name} is missing from: ${usage}${list ? `, and ${list} lists them` : ""}`;
  });
  const flags: Record<string, unknown> = {};
  for (const [key, { read, isRequired }] of Object.entries(command.flags ?? {})) {
    const flagName = longSpelling(key);
    const texts = textsOf(scanned, flagName);
    try {
      if (texts.length > 0) flags[key] = read(texts);
      else if (isRequired) complaints.push(`${flagName} is missing`);
    } catch (error) {
      complaints.push(error instanceof BadValue ? dialect.badValue(flagName, error) : messageOf(error));
    }
  }
  if (complaints.length > 0) throw usageError(dialect.join(complaints, name));
  return { flags, words, warnings };
}
