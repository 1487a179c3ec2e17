import { HailError } from "../base/errors.ts";
import type { CommandSpec } from "./catalog/command.ts";
import { EXTRA_ARGS, type KnownFlag, type KnownFlags, knownFlags } from "./known_flags.ts";
import { nearMiss, unknownFlag } from "./unknown_flag.ts";

const FLAG = /^(--?[A-Za-z][\w-]*)(?:=([^]*))?$/;

interface GivenFlag {
  readonly spelling: string;
  /** The value in `--name=value` or `-n5`. */
  readonly attached?: string;
}

export interface SortedArguments {
  readonly flags: string[];
  readonly words: string[];
  readonly warnings: string[];
}

function asFlag(arg = ""): GivenFlag | undefined {
  const [, spelling, attached] = FLAG.exec(arg.replace(/^(-[a-z])(?=\d+$)/, "$1=")) ?? [];
  return spelling === undefined ? undefined : { spelling, attached };
}

/**
 * Whether the message that starts `args` was typed as bare words. The shell has removed any quotes, so that takes a
 * first word with no space in it, and a second one that cannot be a flag's value.
 */
function isBareMessage(args: readonly string[], known: KnownFlags): boolean {
  return !/\s/.test(args[0]!) && args.slice(1).some((arg, i) => {
    const before = asFlag(args[i]);
    const mayBeValue = before && before.attached === undefined &&
      (known.get(before.spelling)?.takesValue ?? true);
    return !asFlag(arg) && !mayBeValue;
  });
}

/** Whether no word of the message follows the flag and its value, as when flags are added to the end of a line. */
function isTrailing({ attached }: GivenFlag, takesValue: boolean, following: readonly string[]): boolean {
  const next = following[takesValue && attached === undefined ? 1 : 0];
  return next === undefined || asFlag(next) !== undefined;
}

/** The flag as the parser reads it. `next` is its value, if it takes one and has none attached. */
function forParser(
  { name, takesValue }: KnownFlag,
  { spelling, attached }: GivenFlag,
  next: string | undefined,
  known: KnownFlags,
): string[] {
  if (!takesValue) {
    if (attached === undefined) return [name];
    throw new HailError("usage", `${spelling} takes no value.`);
  }
  const value = attached ?? next;
  if (!value || (attached === undefined && known.has(value) && name !== EXTRA_ARGS)) {
    throw new HailError("usage", `${spelling} needs a value, as in ${spelling} VALUE.`);
  }
  // The parser reads a value that starts with a dash only when attached, and one with a newline only apart.
  return value.startsWith("-") ? [`${name}=${value}`] : [name, value];
}

/**
 * Parts a command's flags from its words, which the parser alone would take for flags if they start with a dash.
 * A long flag counts wherever it stands before `--`, and the last repeat wins. In a message of bare words, short and
 * unknown flags are text. Anywhere else, an unknown flag is a `usage` error.
 */
export function sortArguments(all: readonly string[], command: CommandSpec): SortedArguments {
  const known = knownFlags(command);
  const end = all.includes("--") ? all.indexOf("--") : all.length;
  const args = all.slice(0, end);
  // The synopsis has a <placeholder> for each word before the message.
  const messageStart = command.takesMessage ? command.synopsis.split("<").length - 1 : undefined;
  const flags = new Map<unknown, string[]>();
  const words: string[] = [];
  const warnings: string[] = [];
  let isAmongBareWords = false;
  for (let i = 0; i < args.length; i++) {
    const arg = args[i]!;
    const given = asFlag(arg);
    if (!given) {
      if (words.length === messageStart) isAmongBareWords = isBareMessage(args.slice(i), known);
      words.push(arg);
      continue;
    }
    const { spelling, attached } = given;
    const flag = known.get(spelling);
    if (flag && (!isAmongBareWords || spelling === flag.name)) {
      const next = flag.takesValue && attached === undefined ? args[++i] : undefined;
      flags.set(flag.mayRepeat ? i : flag.name, forParser(flag, given, next, known));
      continue;
    }
    if (!isAmongBareWords) throw unknownFlag(spelling, known, command);
    const meant = flag ?? nearMiss(spelling, known);
    if (meant && isTrailing(given, meant.takesValue, args.slice(i + 1))) {
      // As text, `--read-only` or `--dry` would run an agent in the very way that the caller meant to prevent.
      if (!flag) throw unknownFlag(spelling, known, command);
      warnings.push(`${spelling} is taken as a word of the message. For the flag, write ${flag.name}.`);
    }
    words.push(arg);
  }
  return {
    flags: flags.get("--help") ?? [...flags.values()].flat(),
    words: [...words, ...all.slice(end + 1)],
    warnings,
  };
}
