import { DURATION_EXAMPLES, parseDuration } from "../../base/text/times.ts";
import { CHANNEL_POLICIES } from "../../config/human.ts";
import { BadValue, type Command, type FlagsOf, switchFlag, textFlag, valueFlag } from "../command.ts";
import type { Flag, Flags } from "../command_spec.ts";

export const COMMON_FLAGS = {
  configDir: textFlag("folder", "Use the agents.toml in this folder"),
  socket: textFlag("path", "Where a new daemon listens"),
  verbose: { ...switchFlag("Say on stderr what is happening"), short: "v" },
  quiet: { ...switchFlag("Print no warnings"), short: "q" },
};

/** A command of `hail human`, which takes the common flags after its own. */
export function defineVerb<const Own extends Flags = Record<never, never>>(
  verb: Omit<Command<Own & typeof COMMON_FLAGS>, "flags"> & { readonly flags?: Own },
): Command {
  return { ...verb, flags: { ...verb.flags, ...COMMON_FLAGS } };
}

/** Splits at a comma that has no space after it, except inside an item that is in double quotes. */
function splitList(text: string): string[] {
  const items = [...`,${text}`.matchAll(/,(?:"((?:[^"]|"")*)"(?=,\S|$)|((?:[^,]|,(?=\s|$))*))/g)];
  return items.map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain!);
}

function itemsOf(texts: readonly string[]): string[] {
  return texts.flatMap(splitList).map((item) => item.trim()).filter(Boolean);
}

export function commaListFlag(value: string, brief: string): Flag<string[]> {
  return { value, brief, read: itemsOf };
}

/** A list whose items are among `allowed`, in any case. */
export function choicesFlag<const Choice extends string>(
  value: string,
  brief: string,
  allowed: readonly Choice[],
): Flag<Choice[]> {
  const choose = (text: string): Choice => {
    const found = allowed.find((choice) => choice === text.toLowerCase());
    if (found === undefined) throw new BadValue(text, `one of ${allowed.join(", ")}`);
    return found;
  };
  return { value, brief, read: (texts) => itemsOf(texts).flatMap((item) => item.split(/,\s+/)).map(choose) };
}

/** A duration in seconds, which may be 0. */
export function durationFlag(brief: string): Flag<number> {
  return valueFlag("time", brief, DURATION_EXAMPLES, parseDuration);
}

export const CHANNEL_FLAG = choicesFlag(
  "messenger|terminal|auto",
  "Where to ask, in place of your settings",
  CHANNEL_POLICIES,
);

export const OUTPUT_FLAGS = {
  json: switchFlag("The same as --format json"),
  format: { ...choicesFlag("text|json", "The form of the output", ["text", "json"]), short: "o" },
};

export function wantsJson({ json = false, format }: FlagsOf<typeof OUTPUT_FLAGS>): boolean {
  return json || format?.at(-1) === "json";
}
