// People type after `hail codex` what they would type after `codex`. A preset's `[habits]` say what hail makes of that.

import { usageError } from "../base/errors.ts";
import { shellCommand, shellQuote } from "../base/text/shell_quote.ts";
import type { Preset } from "../config/preset.ts";
import type { CliContext } from "./context.ts";
import { HAIL_DIALECT } from "./dialect.ts";
import { stdinBesideMessage } from "./message_input.ts";
import { beforeDashes, type KnownFlags, plainWords, type ScannedArguments } from "./parse.ts";

/** A longer argument stands in an error as three dots. */
const LONGEST_SHOWN = 200;
/** With these, a lone word such as "review" has something to be about. */
const SUBJECT_FLAGS = ["--context", "--thread", "--continue"];

interface TypedHabit {
  readonly typed: readonly string[];
  /** As the preset has it. */
  readonly instead: string;
  /** The arguments after it. */
  readonly rest: readonly string[];
}

/** `-` and `--` are not flags. */
const flagIn = (arg: string, known: KnownFlags) => HAIL_DIALECT.flagsIn(arg, known)[0];
const isStrayFlag = (arg: string, known: KnownFlags): boolean =>
  HAIL_DIALECT.flagsIn(arg, known).some(({ spelling }) => !known.has(spelling));
const isDropped = ({ instead }: TypedHabit): boolean => instead === "" || instead === "{value}";
const isWholeCommand = (habit: TypedHabit): boolean => !isDropped(habit) && !habit.instead.startsWith("-");

/** How many arguments the first one makes up with its value, if it is a flag of hail's that takes one. */
function widthOfFirst([arg = ""]: readonly string[], known: KnownFlags): number {
  const flag = flagIn(arg, known);
  return flag && flag.attached === undefined && known.get(flag.spelling)?.value ? 2 : 1;
}

/** The habits that `args` begin with, in the preset's order. */
function habitsAt(args: readonly string[], { habits }: Preset, known: KnownFlags): TypedHabit[] {
  const [first = "", ...others] = args;
  const flag = flagIn(first, known);
  if (!flag && /\s/.test(first)) return [];
  const words = flag?.attached === undefined ? args : [flag.spelling, flag.attached, ...others];
  return [...habits].flatMap(([key, instead]) => {
    const patterns = key.split(" ");
    const isTyped = patterns.every((pattern, i) => new RegExp(`^(?:${pattern})$`).test(words[i] ?? ""));
    return isTyped
      ? { typed: words.slice(0, patterns.length), instead, rest: words.slice(patterns.length) }
      : [];
  });
}

/** Whether words such as "run" are the program's subcommand, and not the start of a message without quotes. */
function isSubcommand(habit: TypedHabit, preset: Preset, known: KnownFlags): boolean {
  const { typed, rest } = habit;
  const words = plainWords(beforeDashes(rest), known, HAIL_DIALECT);
  if (isWholeCommand(habit)) return words.length === 0 && !rest.includes("--");
  if (words.length === 0 || (words.length === 1 && /\s|^-$/.test(words[0]!))) return true;
  // A long flag of hail's may stand inside a message, so only a short one or the program's own tells the two apart.
  if (typed.some((word) => flagIn(word, known)) || (/^-\w$/.test(rest[0]!) && known.has(rest[0]!))) {
    return true;
  }
  const next = habitAt(rest, preset, known, true);
  return next !== undefined && (!isWholeCommand(next) || rest.some((arg) => isStrayFlag(arg, known)));
}

function habitAt(
  args: readonly string[],
  preset: Preset,
  known: KnownFlags,
  mayBeSubcommand: boolean,
): TypedHabit | undefined {
  return habitsAt(args, preset, known).find((habit) =>
    flagIn(habit.typed[0]!, known) || (mayBeSubcommand && isSubcommand(habit, preset, known))
  );
}

/** `args` with each habit in one piece. A message that may have had no quotes ends the search, as in `mkdir -p`. */
function partedByHabits(args: readonly string[], preset: Preset, known: KnownFlags): (string | TypedHabit)[] {
  const parts: (string | TypedHabit)[] = [];
  let [hasAgent, hasMessage] = [false, false];
  let rest = args;
  while (rest.length > 0 && rest[0] !== "--") {
    const habit = hasAgent && habitAt(rest, preset, known, !hasMessage);
    if (habit) {
      parts.push(habit);
      rest = habit.rest;
      continue;
    }
    if (!flagIn(rest[0]!, known)) {
      if (hasAgent && !hasMessage && !/\s/.test(rest[0]!)) break;
      [hasAgent, hasMessage] = [true, hasAgent];
    }
    const width = widthOfFirst(rest, known);
    parts.push(...rest.slice(0, width));
    rest = rest.slice(width);
  }
  return [...parts, ...rest];
}

/** What to type in place of the habit, as words of sh. */
function spelled({ typed, instead }: TypedHabit, agent: string): string {
  const values: Record<string, string> = {
    agent: shellQuote(agent),
    value: shellQuote(typed.at(-1)!),
    typed: shellCommand(typed),
    quoted: shellQuote(shellCommand(typed)),
  };
  return instead.replace(/\{(\w+)\}/g, (whole, name: string) => values[name] ?? whole);
}

/** Undefined also where the config is at fault, which the command itself then reports. */
async function presetOf(
  cli: CliContext,
  { given, words: [agent] }: ScannedArguments,
): Promise<Preset | undefined> {
  if (agent === undefined) return undefined;
  const file = given.findLast(({ flag }) => flag?.name === "--config")?.text;
  try {
    // The command opens that file again, and warns then.
    const config = await (file ? Object.assign(cli.withConfig(file), { isQuiet: true }) : cli).config();
    return config.agents.get(agent)?.preset ?? await config.presets.get(agent);
  } catch {
    return undefined;
  }
}

async function hasSubject(cli: CliContext, { given }: ScannedArguments): Promise<boolean> {
  return given.some(({ flag }) => flag && SUBJECT_FLAGS.includes(flag.name)) ||
    (await stdinBesideMessage(cli)).length > 0;
}

/**
 * The arguments of `ask` or `send`, without the habits for what hail does anyway. Any other habit is a `usage` error,
 * which gives the command to type: hail never guesses at a mode, a permission or a thread.
 */
export async function withoutHabits(
  cli: CliContext,
  scanned: ScannedArguments,
  args: readonly string[],
): Promise<readonly string[]> {
  const preset = await presetOf(cli, scanned);
  if (!preset) return args;
  const parts = partedByHabits(args, preset, scanned.known);
  const refused = parts.filter((part) => typeof part !== "string").filter((habit) => !isDropped(habit));
  if (refused.length === 0) {
    return parts.flatMap((part) =>
      typeof part === "string" ? part : part.instead ? part.typed.slice(-1) : []
    );
  }
  const whole = refused.find(isWholeCommand);
  const isOnlyWords = whole && scanned.words.slice(1).join(" ") === whole.typed.join(" ") &&
    scanned.given.every(({ flag }) => flag);
  if (isOnlyWords && await hasSubject(cli, scanned)) return args;

  const agent = scanned.words[0]!;
  const shown = parts.map((part) =>
    typeof part !== "string" ? spelled(part, agent) : part.length > LONGEST_SHOWN ? '"..."' : shellQuote(part)
  );
  const start = scanned.name === "ask" && !cli.commands.has(agent) ? ["hail"] : ["hail", scanned.name];
  const command = whole ? spelled(whole, agent) : [...start, ...shown].filter(Boolean).join(" ");
  throw usageError(
    `"${(whole ?? refused[0]!).typed.join(" ")}" is for ${preset.name} itself, not for hail. ` +
      `To send it as text, put -- before it. Otherwise, type: ${command}`,
  );
}
